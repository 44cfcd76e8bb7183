import { cycle, type Random } from './random.ts'

/** Metres from the south-west corner. */
export interface Point {
  readonly x: number
  readonly y: number
}

export interface Place extends Point {
  readonly name: string
}

// Every site has this floor: aisles run north between two banks of racks, and three lanes cross them.
export const FLOOR = { width: 60, depth: 36 }
const FIRST_AISLE_X = 4
const AISLE_PITCH = 4
const AISLE_COUNT = 14
const AISLE_HALF_WIDTH = 1.2
const LANE_YS = [4, 18, 32]
const LANE_HALF_WIDTH = 2

const aisleXs = Array.from({ length: AISLE_COUNT }, (_, aisle) => FIRST_AISLE_X + aisle * AISLE_PITCH)
const SHELF_YS = [7, 9, 11, 13, 15, 21, 23, 25, 27, 29]

const shelves: Place[] = aisleXs.flatMap((x, aisle) =>
  SHELF_YS.map((y, bay) => ({ name: `shelf ${String.fromCharCode(65 + aisle)}${bay + 1}`, x, y })),
)
const docks: Place[] = aisleXs
  .filter((_, aisle) => aisle % 3 === 0)
  .map((x, dock) => ({ name: `dock ${dock + 1}`, x, y: 1.5 }))
const chargers: Place[] = aisleXs.map((x, charger) => ({ name: `charger ${charger + 1}`, x, y: 34.5 }))

export const anyShelf = (random: Random): Place => random.pick(shelves)
export const anyDock = (random: Random): Place => random.pick(docks)
export const chargerOf = (robotIndex: number): Place => cycle(chargers, robotIndex)

function nearestAisleX(x: number): number {
  const aisle = Math.round((x - FIRST_AISLE_X) / AISLE_PITCH)
  return FIRST_AISLE_X + Math.min(Math.max(aisle, 0), AISLE_COUNT - 1) * AISLE_PITCH
}

/** Whether a wall or a rack stands there. */
export function isBlocked(x: number, y: number): boolean {
  if (x <= 0 || y <= 0 || x >= FLOOR.width || y >= FLOOR.depth) return true
  if (Math.abs(x - nearestAisleX(x)) <= AISLE_HALF_WIDTH) return false
  const isBetweenLanes = y > Math.min(...LANE_YS) && y < Math.max(...LANE_YS)
  return isBetweenLanes && LANE_YS.every((lane) => Math.abs(y - lane) > LANE_HALF_WIDTH)
}

/** The corners of a way along aisles and lanes. It ends with `to` and leaves out `from`. */
export function route(from: Point, to: Point): Point[] {
  const fromX = nearestAisleX(from.x)
  const toX = nearestAisleX(to.x)
  const detour = (lane: number): number => Math.abs(from.y - lane) + Math.abs(to.y - lane)
  const lane = LANE_YS.reduce((best, next) => (detour(next) < detour(best) ? next : best))
  const crossing = fromX === toX ? [] : [fromX, toX].map((x) => ({ x, y: lane }))
  const corners = [{ x: fromX, y: from.y }, ...crossing, { x: toX, y: to.y }, { x: to.x, y: to.y }]
  return corners.filter((corner, index) => distance(corners[index - 1] ?? from, corner) > 0)
}

export function distance(from: Point, to: Point): number {
  return Math.sqrt((to.x - from.x) ** 2 + (to.y - from.y) ** 2)
}

/** Metres to the first obstacle in a direction, or infinity when there is none within reach. */
export function rangeFrom({ x, y }: Point, angle: number, reach: number): number {
  const dx = Math.cos(angle)
  const dy = Math.sin(angle)
  for (let tenths = 1; tenths <= reach * 10; tenths++) {
    if (isBlocked(x + (dx * tenths) / 10, y + (dy * tenths) / 10)) return tenths / 10
  }
  return Number.POSITIVE_INFINITY
}
