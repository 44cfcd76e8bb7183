import { deadLetters } from '../proto/records/tables/undecoded.ts'
import type { Context } from './context.ts'
import { EXPECTED_KEY, type ExpectedRows, STORED_KEY } from './expected.ts'
import { MARKED, type Marks } from './marks.ts'
import { keptTables, RAW_RECORD, RECORD, ROW_KEY, together } from './storage.ts'

/** The id holds the table's name, so this also passes the dead letter of a row that ClickHouse refused. */
export const IS_YIELDED = `(${STORED_KEY}, raw_partition, raw_offset) IN (SELECT ${EXPECTED_KEY}, raw_partition, raw_offset FROM expected)`

/** What an earlier decoder made of the batch's records can have any key, so it is found by position. */
export function storedFor({ earliest, latest, partitions }: ExpectedRows): string {
  return `FROM ${together(keptTables)}
    WHERE received_at BETWEEN fromUnixTimestamp64Milli(${earliest}) AND fromUnixTimestamp64Milli(${latest})
    AND raw_partition IN (${[...partitions]}) AND (${RAW_RECORD}) IN (SELECT ${RAW_RECORD} FROM records)`
}

/** Marks the batch's stale rows, and its other dead letters. */
export async function markStale(marks: Marks, expected: ExpectedRows): Promise<void> {
  await marks.add(
    `SELECT if(${IS_YIELDED}, 'letter', 'stale') AS mark, ${RECORD} AS record, ${MARKED} ${storedFor(expected)}
     AND (mark = 'stale' OR record = '${deadLetters.name}')`,
    [expected.records(), expected.rows()],
  )
}

export type RowCounts = Record<string, number>

export function addCounts(counts: RowCounts, found: readonly { record: string; rows: number | string }[]): void {
  for (const { record, rows } of found) if (Number(rows) > 0) counts[record] = (counts[record] ?? 0) + Number(rows)
}

/** For a dry run, which writes no marks. */
export async function countStale(
  { database, patience }: Context,
  expected: ExpectedRows,
  counts: RowCounts,
): Promise<void> {
  const sql = `SELECT ${RECORD} AS record, uniqExact(${ROW_KEY}) AS rows ${storedFor(expected)} AND NOT ${IS_YIELDED} GROUP BY record`
  addCounts(counts, await database.rowsGiven([expected.records(), expected.rows()], sql, patience))
}
