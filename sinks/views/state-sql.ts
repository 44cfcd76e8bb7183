import type { Columns } from '../../proto/records/column.ts'
import { deviceColumns } from '../../proto/records/table.ts'
import { sqlString } from '../../runtime/clickhouse.ts'

/** ClickHouse pushes a filter below a GROUP BY or across a join only on its keys, so all of these are always keys. */
export const DEVICE = Object.keys(deviceColumns).join(', ')

export function sqlList(words: readonly string[]): string {
  return `(${words.map(sqlString).join(', ')})`
}

/** An arrival is `received_at` in milliseconds, followed by 20 bits of the receipt's counter. 0 is none. */
export function timeOfArrival(arrival: string): string {
  return `fromUnixTimestamp64Milli(bitShiftRight(${arrival}, 20), 'UTC')`
}

/** Null when either time is, or when the end comes first. */
export function millisecondsBetween(start: string, end: string): string {
  return `if(${end} >= ${start}, toUnixTimestamp64Milli(${end}) - toUnixTimestamp64Milli(${start}), NULL)`
}

/** The select list of a view, in the order of its columns. A column with no expression is selected by its name. */
export function selectList<Declared extends Columns>(
  columns: Declared,
  expressions: Partial<Record<keyof Declared, string>>,
): string {
  return Object.keys(columns)
    .map((name) => (expressions[name] ? `${expressions[name]} AS ${name}` : name))
    .join(',\n  ')
}

/** The other columns of a device, from its key. A filter on them is then one on the sort key. */
export const KEY_PARTS = Object.keys(deviceColumns)
  .slice(1)
  .map((name, index) => `toLowCardinality(splitByChar('/', device_key)[${index + 1}]) AS ${name}`)
