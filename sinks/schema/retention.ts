import { tables } from '../../proto/records/index.ts'
import type { Table } from '../../proto/records/table.ts'
import type { Database } from '../../runtime/clickhouse.ts'
import type { Patience } from '../../runtime/outage.ts'
import { storageName } from './storage.ts'

export const FOR_EVER = Number.POSITIVE_INFINITY
/** ClickHouse's TTL arithmetic ends in 2106. */
export const LONGEST_MS = 18_250 * 24 * 3600 * 1000

const TTL = /\bTTL toDateTime\(received_at\) \+ toIntervalSecond\((\d+)\)/

/** How many milliseconds after `received_at` each table keeps a row. */
export async function readRetention(database: Database, patience: Patience): Promise<Map<Table, number>> {
  const sql = 'SELECT name, engine_full FROM system.tables WHERE database = currentDatabase()'
  const found = await database.rows<{ name: string; engine_full: string }>(sql, patience)
  return new Map(
    tables.map((table) => {
      const seconds = TTL.exec(found.find(({ name }) => name === storageName(table.name))?.engine_full ?? '')?.[1]
      return [table, seconds ? 1000 * Number(seconds) : FOR_EVER]
    }),
  )
}

/** By arrival and per row: a robot's clock, which decides the partition, must not make its rows expire. */
export function setRetention(storage: string, milliseconds: number): string {
  return `ALTER TABLE ${storage} MODIFY TTL toDateTime(received_at) + toIntervalSecond(${Math.ceil(milliseconds / 1000)})`
}

/** Statements that can be run again. They do not wait for the deletion, which can take hours. */
export function retentionStatements(storage: string, milliseconds: number): string[] {
  if (milliseconds !== FOR_EVER) return [`${setRetention(storage, milliseconds)} SETTINGS alter_sync = 0`]
  // ClickHouse refuses to remove a TTL that is not there.
  return [
    `${setRetention(storage, LONGEST_MS)} SETTINGS materialize_ttl_after_modify = 0`,
    `ALTER TABLE ${storage} REMOVE TTL`,
  ]
}
