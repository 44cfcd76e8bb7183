import type { Column } from '../../proto/records/column.ts'
import { tables } from '../../proto/records/index.ts'
import {
  addressColumns,
  allColumns,
  type Bulk,
  insertedAt,
  stampColumns,
  type Table,
} from '../../proto/records/table.ts'
import { derivedTables, TOUCHED_HOURS, TOUCHES } from './derived.ts'
import { indexedKey } from './key.ts'
import { replayMarksTable } from './replay-marks.ts'

/** Partitions are months within these years, plus one for the rest, so that wild clocks cannot flood them. */
const PARTITIONED_YEARS = { from: 2020, until: 2060 }
export const MOST_PARTITIONS = (PARTITIONED_YEARS.until - PARTITIONED_YEARS.from) * 12 + 1

/** The latest arrival per table, origin, device and channel. It keeps a maximum, so repeated inserts do no harm. */
export const ACTIVITY = 'stored_activity'

/** The table behind a record's views. It may hold copies of a row. */
export function storageName(record: string): string {
  return `stored_${record}`
}

function columnSql(name: string, { sql, codec = 'ZSTD(1)' }: Column, defaultSql = ''): string {
  return `${name} ${sql}${defaultSql} CODEC(${codec})`
}

function createTable(name: string, lines: string[], engine: string): string {
  return `CREATE TABLE IF NOT EXISTS ${name} (\n  ${lines.join(',\n  ')}\n)\nENGINE = ${engine}`
}

const KEEP_PROJECTIONS =
  "SETTINGS deduplicate_merge_projection_mode = 'rebuild', lightweight_mutation_projection_mode = 'rebuild'"

function summaryProjection({ flag, summary }: Bulk): string {
  const keys = [flag, ...summary.keys].join(', ')
  const maxima = Object.values(summary.maxima).map((expression) => `max(${expression})`)
  return `PROJECTION summary (SELECT ${keys}, ${maxima.join(', ')} GROUP BY ${keys})`
}

/** Every copy of a row shares the sort key and the partition, and the first arrival has the highest version. */
function storageTable(table: Table): string {
  const columns = Object.entries(allColumns(table))
  if (table.views.length === 0) {
    const lines = columns.map(([name, { sql }]) => `${name} ${sql}`)
    return createTable(storageName(table.name), lines, 'Null')
  }
  const indexes = {
    by_ts: 'ts TYPE minmax GRANULARITY 1',
    // People filter on the id, and the key holds only `device_key`.
    by_device: 'device_id TYPE minmax GRANULARITY 1',
    // For incremental loads.
    by_insert: 'inserted_at TYPE minmax GRANULARITY 1',
    // A replay finds by it the rows that earlier decoders made of its records, whatever their keys.
    by_raw_record: '(received_at, raw_partition) TYPE minmax GRANULARITY 1',
    ...table.indexes,
  }
  const { bulk } = table
  const lines = [
    ...columns.map(([name, column]) => columnSql(name, column)),
    columnSql('inserted_at', insertedAt, ' DEFAULT now64(3)'),
    ...Object.entries(table.computed ?? {}).map(([name, definition]) => `${name} ${definition}`),
    ...(bulk ? [`${bulk.flag} UInt8 MATERIALIZED ${bulk.where}`] : []),
    ...Object.entries(indexes).map(([name, definition]) => `INDEX ${name} ${definition}`),
    ...(bulk ? [summaryProjection(bulk)] : []),
  ]
  const key = [...(bulk ? [bulk.flag] : []), indexedKey(table)].join(', ')
  const { from, until } = PARTITIONED_YEARS
  const engine = [
    'ReplacingMergeTree(version)',
    `PARTITION BY if(toYear(key_ts) >= ${from} AND toYear(key_ts) < ${until}, toYYYYMM(key_ts), 0)`,
    `PRIMARY KEY (${key})`,
    `ORDER BY (${key}, event_id)`,
    ...(bulk ? [KEEP_PROJECTIONS] : []),
  ]
  return createTable(storageName(table.name), lines, engine.join('\n'))
}

function activityTable(): string {
  const lines = [
    'record LowCardinality(String)',
    `origin ${stampColumns.origin.sql}`,
    `device_key ${addressColumns.device_key.sql}`,
    `channel ${addressColumns.channel.sql}`,
    'arrival SimpleAggregateFunction(max, Int64)',
  ]
  return createTable(ACTIVITY, lines, 'AggregatingMergeTree\nORDER BY (record, origin, device_key, channel)')
}

function activityFeed(table: Table): string {
  const record = 'record' in table.columns ? 'record' : `'${table.name}' AS record`
  return `CREATE MATERIALIZED VIEW IF NOT EXISTS ${ACTIVITY}_from_${table.name} TO ${ACTIVITY} AS
SELECT ${record}, origin, device_key, channel, -min(version) AS arrival
FROM ${storageName(table.name)} GROUP BY record, origin, device_key, channel`
}

function touchFeeds(): string[] {
  return [...TOUCHES].map(
    ([
      { name },
      { record, time },
    ]) => `CREATE MATERIALIZED VIEW IF NOT EXISTS ${TOUCHED_HOURS}_from_${name} TO ${TOUCHED_HOURS} AS
SELECT ${record} AS record, toStartOfHour(${time}) AS hour, device_key, now64(3, 'UTC') AS touched_at
FROM ${storageName(name)} GROUP BY record, hour, device_key`,
  )
}

/** The storage that today's declarations call for. The migrations must add up to it. */
export function declaredStorage(): string[] {
  return [
    activityTable(),
    ...tables.flatMap((table) => [storageTable(table), activityFeed(table)]),
    ...[...derivedTables, replayMarksTable].map(({ name, lines, engine }) => createTable(name, lines, engine)),
    ...touchFeeds(),
  ]
}
