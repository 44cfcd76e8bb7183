import { distance, type Point } from './warehouse.ts'

const ACCELERATION = 0.5
const TURN_RATE = 0.9
const DRAIN_AT_REST = 1 / (10 * 3600)
const DRAIN_PER_METRE = 1 / 9000
const CHARGE_RATE = 1 / 1800

/** The angle within ±π. */
export function wrapAngle(angle: number): number {
  return angle - 2 * Math.PI * Math.round(angle / (2 * Math.PI))
}

/** Wheels and a battery. It turns on the spot and drives straight. Metres, radians, and one second a step. */
export class Body {
  x: number
  y: number
  yaw = Math.PI / 2
  speed = 0
  turnRate = 0
  /** From 0 to 1. */
  battery: number
  /** Since the last `resetOdometry`. */
  metresDriven = 0
  radiansTurned = 0
  /** The pose at that moment: the origin of the odometry frame. */
  origin = { x: 0, y: 0, yaw: 0 }
  /** The corners still ahead. */
  corners: Point[] = []
  readonly #topSpeed: number

  constructor(start: Point, battery: number, topSpeed: number) {
    this.x = start.x
    this.y = start.y
    this.battery = battery
    this.#topSpeed = topSpeed
  }

  resetOdometry(): void {
    this.metresDriven = 0
    this.radiansTurned = 0
    this.origin = { x: this.x, y: this.y, yaw: this.yaw }
  }

  rest(): void {
    this.speed = 0
    this.turnRate = 0
    this.#drain()
  }

  charge(): void {
    this.rest()
    this.battery = Math.min(1, this.battery + CHARGE_RATE)
  }

  drive(): void {
    const corner = this.corners[0]
    if (!corner) {
      this.rest()
      return
    }
    const turn = wrapAngle(Math.atan2(corner.y - this.y, corner.x - this.x) - this.yaw)
    if (Math.abs(turn) > 1e-6) this.#turn(turn)
    else this.#advance(corner)
    this.#drain()
  }

  #turn(angle: number): void {
    this.speed = 0
    this.turnRate = Math.min(Math.max(angle, -TURN_RATE), TURN_RATE)
    this.yaw = wrapAngle(this.yaw + this.turnRate)
    this.radiansTurned += Math.abs(this.turnRate)
  }

  #advance(corner: Point): void {
    const gap = distance(this, corner)
    const brakingSpeed = Math.sqrt(ACCELERATION * gap)
    this.turnRate = 0
    this.speed = Math.min(this.speed + ACCELERATION, this.#topSpeed, brakingSpeed, gap)
    this.metresDriven += this.speed
    if (gap - this.speed < 1e-6) {
      this.x = corner.x
      this.y = corner.y
      this.corners.shift()
    } else {
      this.x += ((corner.x - this.x) * this.speed) / gap
      this.y += ((corner.y - this.y) * this.speed) / gap
    }
  }

  #drain(): void {
    this.battery = Math.max(0, this.battery - DRAIN_AT_REST - this.speed * DRAIN_PER_METRE)
  }
}
