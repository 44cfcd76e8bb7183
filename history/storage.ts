import { tables } from '../proto/records/index.ts'
import type { Table } from '../proto/records/table.ts'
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
