import type { Table } from '../../proto/records/table.ts'
import { telemetry } from '../../proto/records/tables/telemetry.ts'

const DAY = 'toDate(key_ts)'
const SIX_HOURS = `intDiv(toUnixTimestamp64Milli(key_ts), ${6 * 3600 * 1000})`

/**
 * It leads the storage key: with the device first all parts overlap, and FINAL must read them all whatever the filter.
 * A filter on time reads whole periods, and one on a robot reads a granule of each. So only dense rows get short ones.
 */
export function keyPeriod(table?: Table): string {
  return table === telemetry ? SIX_HOURS : DAY
}

/** What ClickHouse's primary index holds: for a record's table, or else for a replay's marks. */
export function indexedKey(table?: Table): string {
  return `${keyPeriod(table)}, device_key, key_ts`
}
