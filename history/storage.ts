import { tables } from '../proto/records/index.ts'
import type { Table } from '../proto/records/table.ts'
import { indexedKey } from '../sinks/schema/key.ts'
import { readRetention } from '../sinks/schema/retention.ts'
import { storageName } from '../sinks/schema/storage.ts'
import type { Context } from './context.ts'

/** The tables that keep their rows. */
export const keptTables: readonly Table[] = tables.filter(({ views }) => views.length > 0)

/** ClickHouse drops the milliseconds of `received_at` before it adds the retention. */
const TTL_ROUNDING_MS = 1000

/** For each table that exists, how long after `received_at` it is sure to keep a row. */
export async function lifetimes({ database, patience }: Context): Promise<Map<Table, number>> {
  const present = new Set((await database.rows<{ name: string }>('SHOW TABLES', patience)).map(({ name }) => name))
  const retention = [...(await readRetention(database, patience))]
  return new Map(
    retention
      .filter(([{ name }]) => present.has(storageName(name)))
      .map(([table, span]) => [table, span - TTL_ROUNDING_MS]),
  )
}

/** Of the tables that keep rows, those that hold any now. */
export async function filledTables({ database, patience }: Context): Promise<Table[]> {
  // On a cluster, this replica may not have the rows yet.
  if (database.cluster) return [...keptTables]
  const sql = 'SELECT name FROM system.tables WHERE database = currentDatabase() AND total_rows = 0'
  const empty = new Set((await database.rows<{ name: string }>(sql, patience)).map(({ name }) => name))
  return keptTables.filter(({ name }) => !empty.has(storageName(name)))
}

/** These tables as one, with their shared columns. `RECORD` names each row's table. */
export function together(some: readonly Table[]): string {
  return `merge(currentDatabase(), '^(${some.map(({ name }) => storageName(name)).join('|')})$')`
}

export const RECORD = `substring(_table, ${storageName('').length + 1})`

/** Names a row in its table, and so all its copies. */
export const ROW_KEY = 'device_key, key_ts, event_id'

/** Names a raw record. The time tells it from one at the same offset of an earlier topic of the same name. */
export const RAW_RECORD = 'received_at, raw_partition, raw_offset'

/** The rows of these tables at the keys that `source` (`FROM ...`) holds, found through the storage key. */
export function atKeys(some: readonly Table[], source: string): string {
  const hints = [...new Set(some.map(indexedKey))].map((key) => `indexHint((${key}) IN (SELECT ${key} ${source}))`)
  return `${hints.join(' AND ')} AND (${ROW_KEY}) IN (SELECT ${ROW_KEY} ${source})`
}
