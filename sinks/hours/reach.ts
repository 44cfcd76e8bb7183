import { deviceEvents, taskEvents } from '../../proto/records/tables/events.ts'
import { BEATS } from '../schema/derived.ts'

export const HOUR_S = 3600
export const DAY_S = 24 * HOUR_S
/** A task, an odometer or a counter that is silent for longer is not followed across the silence. */
export const SILENCE_S = DAY_S
/** How far from its own hour a row can change a result. */
export const REACH_S = SILENCE_S + 2 * HOUR_S

/** The most device-days that one statement computes, which bounds its memory. */
const BATCH_DEVICE_DAYS = 4000

/** Times are Unix seconds. */
export interface TouchedHour {
  readonly device_key: string
  readonly hour: number
}

/** Some hours of one day in which a device gained or lost rows of a record. */
export interface Touch {
  readonly record: string
  readonly device_key: string
  readonly hours: readonly number[]
  /** For device events: the will before them, whose meaning they can change. 0 is none. */
  readonly previous_will: number
}

export interface Batch {
  readonly from: number
  readonly until: number
  readonly devices: readonly string[]
}

export function hourSql(seconds: number | string): string {
  return `toDateTime(${seconds}, 'UTC')`
}

export function startOf(unit: number, seconds: number): number {
  return Math.floor(seconds / unit) * unit
}

export function chunks<Item>(items: readonly Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  )
}

/** The first and last time whose hours a touch can change. A session changes every hour up to the present. */
function reachOf({ record, hours, previous_will }: Touch, now: number): [number, number] {
  const [first, last] = [Math.min(...hours), Math.max(...hours)]
  const present = Math.max(now, last)
  if (record === deviceEvents.name || record === BEATS) {
    return [Math.min(first - REACH_S, previous_will || first), present]
  }
  return [record === taskEvents.name ? first - REACH_S : first, Math.min(last + REACH_S, present + DAY_S)]
}

/** Whole days of devices that cover all that the touches can change. Neighbouring days share a batch while it is small. */
export function batchesFor(touches: readonly Touch[], now: number): Batch[] {
  const devicesByDay = new Map<number, Set<string>>()
  for (const touch of touches) {
    const [from, to] = reachOf(touch, now)
    for (let day = startOf(DAY_S, from); day <= to; day += DAY_S) {
      devicesByDay.getOrInsertComputed(day, () => new Set()).add(touch.device_key)
    }
  }
  const batches: Batch[] = []
  for (const [day, devices] of [...devicesByDay].sort(([a], [b]) => a - b)) {
    const last = batches.at(-1)
    const both = last?.until === day ? [...new Set([...last.devices, ...devices])] : undefined
    const until = day + DAY_S
    if (last && both && (both.length * (until - last.from)) / DAY_S <= BATCH_DEVICE_DAYS) {
      batches[batches.length - 1] = { from: last.from, until, devices: both }
    } else batches.push(...chunks([...devices], BATCH_DEVICE_DAYS).map((some) => ({ from: day, until, devices: some })))
  }
  return batches
}
