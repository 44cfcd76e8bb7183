import { tableSchema } from '../proto/records/avro.ts'
import { type Block, ContainerFormat } from '../proto/records/container.ts'
import { tables } from '../proto/records/index.ts'
import { allColumns } from '../proto/records/table.ts'
import { clickhouseErrorType, type Database } from '../runtime/clickhouse.ts'
import { messageOf } from '../runtime/errors.ts'
import type { Patience } from '../runtime/outage.ts'
import { MOST_PARTITIONS, storageName } from './schema/storage.ts'

/** Rows of one table and one schema. */
export interface Insert {
  readonly record: string
  readonly format: ContainerFormat
  readonly blocks: Block[]
}

export interface RefusedRow {
  readonly row: Record<string, unknown>
  readonly cause: string
}

/** The errors that a row's values cause. Any other is waited out: a wrong guess here would set good rows aside. */
const CAUSED_BY_A_ROW = new Set([
  'VIOLATED_CONSTRAINT',
  'FUNCTION_THROW_IF_VALUE_IS_NON_ZERO',
  'VALUE_IS_OUT_OF_RANGE_OF_DATA_TYPE',
  'ARGUMENT_OUT_OF_BOUND',
  'DECIMAL_OVERFLOW',
  'ILLEGAL_DIVISION',
  'CANNOT_CONVERT_TYPE',
  'CANNOT_INSERT_NULL_IN_ORDINARY_COLUMN',
  'CANNOT_PARSE_TEXT',
  'CANNOT_PARSE_NUMBER',
  'CANNOT_PARSE_DATE',
  'CANNOT_PARSE_DATETIME',
  'TOO_LARGE_STRING_SIZE',
  'TOO_LARGE_ARRAY_SIZE',
  'UNKNOWN_ELEMENT_OF_ENUM',
])

const SETTINGS = {
  // The answer must mean that the rows are stored.
  async_insert: 0,
  // A replay inserts the same bytes again on purpose.
  insert_deduplicate: 0,
  // Each of these costs a tenth of an insert. The second would only do early what FINAL and merges do anyway.
  input_format_parallel_parsing: 0,
  optimize_on_insert: 0,
  max_partitions_per_insert_block: `${MOST_PARTITIONS}`,
} as const

/** For longer rows, reading a sent table's multipart body costs ClickHouse more than `plainStructure` saves. */
const SHORT_ROW_BYTES = 512

/**
 * ClickHouse's Avro reader fills a LowCardinality column value by value, which takes a third of an insert. So short
 * rows of today's schema travel as a table with plain strings, and are converted a column at a time.
 */
function plainStructure({ record, format, blocks }: Insert): string | undefined {
  const table = tables.find(({ name }) => name === record)
  const excess = blocks.reduce((sum, { rows, rowCount }) => sum + rows.length - SHORT_ROW_BYTES * rowCount, 0)
  if (!table || excess > 0 || !format.matches(ContainerFormat.forSchema(tableSchema(table)).header)) return undefined
  const columns = Object.entries(allColumns(table))
  return columns.map(([name, { sql }]) => `\`${name}\` ${sql.replace(/^LowCardinality\((.*)\)$/, '$1')}`).join(', ')
}

async function send(database: Database, insert: Insert, patience: Patience, mayRefuse: boolean): Promise<void> {
  const { record, format, blocks } = insert
  // Named, a column that does not exist yet is an error to wait out. Unnamed, it would be skipped in silence.
  const columns = format.schema.fields.map(({ name }) => `\`${name}\``).join(', ')
  const into = `INSERT INTO ${storageName(record)} (${columns})`
  const request = { settings: SETTINGS, waitsFor: (type: string) => !(mayRefuse && CAUSED_BY_A_ROW.has(type)) }
  const [data, structure] = [format.pieces(blocks), plainStructure(insert)]
  if (structure) {
    const sent = { name: 'sent', structure, format: 'Avro', data }
    await database.rowsGiven([sent], `${into} SELECT * FROM sent`, patience, request)
  } else await database.execute(`${into} FORMAT Avro`, patience, { ...request, data })
}

/** Waits until ClickHouse takes every row. */
export async function insertAll(database: Database, insert: Insert, patience: Patience): Promise<void> {
  await send(database, insert, patience, false)
}

/** Stores every row that ClickHouse takes, and finds those that it refuses by halving. */
export async function insertOrIsolate(database: Database, insert: Insert, patience: Patience): Promise<RefusedRow[]> {
  try {
    await send(database, insert, patience, true)
    return []
  } catch (error) {
    if (!CAUSED_BY_A_ROW.has(clickhouseErrorType(error) ?? '')) throw error
    const [first, ...others] = insert.blocks
    const rows = first && others.length === 0 ? [...insert.format.rows(first)] : undefined
    if (rows && rows.length <= 1) return rows.map(({ row }) => ({ row, cause: messageOf((error as Error).cause) }))

    const blocks = rows?.map(({ alone }) => alone) ?? insert.blocks
    const middle = Math.ceil(blocks.length / 2)
    const refused = await insertOrIsolate(database, { ...insert, blocks: blocks.slice(0, middle) }, patience)
    return refused.concat(await insertOrIsolate(database, { ...insert, blocks: blocks.slice(middle) }, patience))
  }
}
