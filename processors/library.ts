// What `import ... from 'fleetstream'` gives: for programs that consume the topics themselves. Nothing here does I/O.
import type { RawMessage } from '../proto/raw.ts'
import type { IgnoreReason, RejectReason } from '../proto/reasons.ts'
import { ContainerReader } from '../proto/records/container.ts'
import { type Rows, tables } from '../proto/records/index.ts'
import { MessageDecoder } from './decode/message.ts'
import { wholeRow } from './decode/stamp.ts'
import { builtInProtocols } from './protocols.ts'

export { MQTT_HEADER, type RawMessage } from '../proto/raw.ts'
export { IGNORE_REASONS, type IgnoreReason, REJECT_REASONS, type RejectReason } from '../proto/reasons.ts'
export { type RecordSchema, tableSchema } from '../proto/records/avro.ts'
export type { Int64 } from '../proto/records/column.ts'
export { type Rows, tables } from '../proto/records/index.ts'
export type { Table } from '../proto/records/table.ts'

export type TableName = keyof Rows

/** A row and its table. Checking `table` narrows the type of `row`. */
export type TableRow = { [Name in TableName]: { table: Name; row: Rows[Name] } }[TableName]

/** What a message becomes. A rejection's one row is its dead letter. */
export type Decoding = { rows: TableRow[] } & (
  | { kind: 'rows' }
  | { kind: 'ignore'; reason: IgnoreReason }
  | { kind: 'reject'; reason: RejectReason; detail: string }
)

const decoder = new MessageDecoder(builtInProtocols)

/**
 * Decodes a message of a built-in protocol. Given a whole record of the raw topic, it yields the pipeline's own rows,
 * ids included. Secrets are masked first, as in the bridge. Bad input is a returned rejection.
 */
export function decodeMessage(message: Pick<RawMessage, 'topic' | 'payload'> & Partial<RawMessage>): Decoding {
  const { topic, payload, header = '', receivedAt = Date.now(), partition = 0, offset = 0 } = message
  const outcome = decoder.decode({ topic, payload, header, receivedAt, partition, offset })
  const rows = outcome.rows.map((row) => ({ table: row.table.name, row: wholeRow(row) }) as TableRow)
  return { ...outcome, rows }
}

const containers = new ContainerReader()
const tablesByRecord = new Map(tables.map((table) => [`fleetstream.${table.name}`, table]))

/**
 * The rows in one value of the telemetry, events or dead-letters topic. Columns that an older writer lacked get their
 * defaults; a newer writer's tables and columns come through, untyped. Throws when the value is no whole container.
 */
export function readRows(value: Buffer): TableRow[] {
  const { name, fields } = containers.format(value).schema
  const table = name.replace(/^fleetstream\./, '')
  const missing = Object.entries(tablesByRecord.get(name)?.columns ?? {})
    .filter(([column]) => !fields.some((field) => field.name === column))
    .map(([column, { empty }]) => [column, empty])
  const defaults = Object.fromEntries(missing)
  return Array.from(containers.rows(value), (row) => ({ table, row: { ...defaults, ...row } }) as TableRow)
}
