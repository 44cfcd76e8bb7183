import type { Table } from '../proto/records/table.ts'
import { deadLetters } from '../proto/records/tables/undecoded.ts'
import type { Context } from './context.ts'
import { EXPECTED_KEY, type ExpectedRows, STORED_KEY } from './expected.ts'
import { MARKED, type Marks } from './marks.ts'
import { RAW_RECORD, RECORD, ROW_KEY, together } from './storage.ts'

/**
 * The id holds the table's name, so this also passes the dead letter of a row that ClickHouse refused. A set of hashes
 * costs a fraction of a set of tuples, and a collision could only spare a row.
 */
export const IS_YIELDED = `farmFingerprint64(${STORED_KEY}, raw_partition, raw_offset)
  IN (SELECT farmFingerprint64(${EXPECTED_KEY}, raw_partition, raw_offset) FROM expected)`

/** So few records may lie far apart, and then their times pick far fewer granules than their span does. */
const FEW_RECORDS = 20_000

/** What an earlier decoder made of the batch's records can have any key, so it is found by position. */
export function storedFor(
  { earliest, latest, stretches, recordCount }: ExpectedRows,
  tables: readonly Table[],
): string {
  const positions = stretches.map(
    ({ partition, first, last }) => `raw_partition = ${partition} AND raw_offset BETWEEN ${first} AND ${last}`,
  )
  const times =
    recordCount <= FEW_RECORDS
      ? 'received_at IN (SELECT received_at FROM records)'
      : `received_at BETWEEN fromUnixTimestamp64Milli(${earliest}) AND fromUnixTimestamp64Milli(${latest})`
  // `identity` keeps ClickHouse from sorting the set for its indexes.
  return `FROM ${together(tables)} PREWHERE ${positions.join(' OR ')}
    WHERE indexHint(${times}) AND identity((${RAW_RECORD})) IN (SELECT ${RAW_RECORD} FROM records)`
}

/** Marks the batch's stale rows, and its other dead letters. */
export async function markStale(marks: Marks, expected: ExpectedRows, tables: readonly Table[]): Promise<void> {
  if (tables.length === 0) return
  await marks.add(
    `SELECT if(${IS_YIELDED}, 'letter', 'stale') AS mark, ${RECORD} AS record, ${MARKED} ${storedFor(expected, tables)}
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
  tables: readonly Table[],
  counts: RowCounts,
): Promise<void> {
  if (tables.length === 0) return
  const sql = `SELECT ${RECORD} AS record, uniqExact(${ROW_KEY}) AS rows ${storedFor(expected, tables)} AND NOT ${IS_YIELDED} GROUP BY record`
  addCounts(counts, await database.rowsGiven([expected.records(), expected.rows()], sql, patience))
}
