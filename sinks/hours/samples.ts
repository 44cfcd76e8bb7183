/**
 * SQL on the readings of one device and stream, as arrays of tuples that start with `ts` and the robot's clock in
 * milliseconds, and `seq`.
 */

/** A reading that comes this much earlier or later than its clock says belongs to another run of that clock. */
const CLOCK_SLIP_MS = 60_000

export const milliseconds = (time: string): string => `toUnixTimestamp64Milli(${time})`

/** Aggregates stored rows into an array by `ts`, then arrival. `more` are further fields of each tuple. */
export function samplesByTime(seq: string, more: readonly string[] = [], where = '1'): string {
  const fields = [milliseconds('ts'), milliseconds('ifNull(device_ts, ts)'), seq, ...more]
  const order = `bitShiftLeft(${milliseconds('ts')}, 20) + bitAnd(-version, 0xFFFFF)`
  return `arraySort((sample, place) -> place, groupArrayIf((${fields.join(', ')}), ${where}), groupArrayIf(${order}, ${where}))`
}

/** Maps `expression`, which reads `a` and `b`, over each element `b` and the one before. The first is its own `a`. */
export function overPairs(array: string, expression: string): string {
  return `arrayMap((a, b) -> ${expression}, arrayPopBack(arrayPushFront(${array}, ${array}[1])), ${array})`
}

/** Whether the clock was set between `a` and `b`, or started again. Never so for a plausible clock, which is `ts`. */
export const CLOCK_SLIPPED = `(b.2 < a.2 - ${CLOCK_SLIP_MS} OR b.2 - a.2 > b.1 - a.1 + ${CLOCK_SLIP_MS})`

/** Whether `seq` began again. 2 and then 1 is only disorder. */
export const SEQ_BEGAN_AGAIN = '(b.3 <= 1 AND a.3 > b.3 + 1)'

/** A wrong clock still says in which order readings were made, within one run of it. Their `ts` is only the arrival. */
export function inOrderMade(samples: string): string {
  const runs = `arrayCumSum(${overPairs(samples, `${CLOCK_SLIPPED} OR ${SEQ_BEGAN_AGAIN}`)})`
  return `if(${samples}.1 = ${samples}.2, ${samples},
    arraySort((sample, run, place) -> (run, sample.2, place), ${samples}, ${runs}, arrayEnumerate(${samples})))`
}
