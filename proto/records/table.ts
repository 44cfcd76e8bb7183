import type { DerivedTopic } from '../topics.ts'
import { type Column, type Columns, column, type ValuesOf } from './column.ts'

/** The columns that every row takes from its MQTT topic. */
export const addressColumns = {
  device_key: column.label('`protocol/region/tenant/device`. Empty when the topic names no device.'),
  protocol: column.label('The protocol that the topic belongs to, such as `oro` or `orsus`.'),
  region: column.label('Empty where the protocol has none.'),
  tenant_id: column.label('Empty where the protocol has none.'),
  device_id: column.label('Unique only within its protocol, region and tenant.'),
  channel: column.label('The part of the MQTT topic that follows the device.'),
}

/** The columns that say when a row arrived and which other rows are copies of it. */
export const stampColumns = {
  ts: column.steady(column.time('When it happened: `device_ts` if that is plausible, else `received_at`.')),
  device_ts: column.steady(column.nullable(column.time("The robot's own time, if it gave one."))),
  received_at: column.steady(column.time('When the bridge received the message.')),
  event_id: {
    ...column.int64('Hash of the device, the identity of the message and the row within it.'),
    codec: 'NONE',
  },
  raw_partition: column.int32('Partition of the message in the raw topic.'),
  raw_offset: column.steady(column.int64('Offset of the message in that partition.')),
  key_ts: column.steady(column.time('The time in the sort key. Every copy of a row has the same.')),
  version: column.steady(column.int64('Minus the order of arrival, so that the first copy wins.')),
  origin: column.oneOf(
    'origin',
    ['robot', 'cloud', 'will', 'retained', 'retained_by_receipt'],
    "Who published it live, or that it is the broker's replay of a retained message, with or without an identity.",
  ),
}

export type AddressValues = ValuesOf<typeof addressColumns>
export type Stamp = ValuesOf<typeof stampColumns>
export type Origin = Stamp['origin']

/** What data teams query: some rows and columns of a table, de-duplicated. */
export interface View<ColumnName extends string = string> {
  readonly name: string
  readonly about: string
  readonly columns: readonly ColumnName[]
  /** Picks the view's rows from a shared table, by whether a flag is true or a text is not empty. */
  readonly where?: { readonly column: ColumnName; readonly isSet: boolean }
}

/** Rows so many that a view must not read them one by one. They are stored apart from the rest, with a summary. */
export interface Bulk {
  /** The name of a stored column that is 1 on them. */
  readonly flag: string
  /** SQL that picks them. It leads the sort key, so it must give the same for every copy of a row. */
  readonly where: string
  /** A ClickHouse projection, which follows deletions and retention. It sees copies, so it may only keep maxima. */
  readonly summary: { readonly keys: readonly string[]; readonly maxima: Readonly<Record<string, string>> }
}

export interface Table<Own extends Columns = Columns, Name extends string = string> {
  readonly name: Name
  readonly topic: DerivedTopic
  /** Its own columns, which follow the address and the stamp. */
  readonly columns: Own
  /** None for a table whose rows are not kept. */
  readonly views: readonly View[]
  /** ClickHouse data-skipping indexes by name, beside the one on `ts`. */
  readonly indexes: Readonly<Record<string, string>>
  readonly bulk?: Bulk
  /** Columns that ClickHouse works out as it stores a row, each as its SQL definition. They are in no topic. */
  readonly computed?: Readonly<Record<string, string>>
}

export type OwnValues<Declared extends Table> = ValuesOf<Declared['columns']>
/** A whole row, as it stands in a derived topic. */
export type RowOf<Declared extends Table> = AddressValues & Stamp & OwnValues<Declared>

type Declaration<Own extends Columns, Name extends string> = {
  name: Name
  /** Default: `telemetry`. */
  topic?: DerivedTopic
  columns: Own
  indexes?: Record<string, string>
  bulk?: Bulk
  computed?: Record<string, string>
} & ({ about: string } | { views: View<keyof Own & string>[] })

/** Declares a record. With `about` it gets one view of its own name that shows all its columns. */
export function eventTable<Own extends Columns, Name extends string>(
  declaration: Declaration<Own, Name>,
): Table<Own, Name> {
  const { name, topic = 'telemetry', columns, indexes = {}, bulk, computed } = declaration
  const views =
    'views' in declaration ? declaration.views : [{ name, about: declaration.about, columns: Object.keys(columns) }]
  return { name, topic, columns, views, indexes, bulk, computed }
}

export function allColumns(table: Table): Columns {
  return { ...addressColumns, ...stampColumns, ...table.columns }
}

/** Set by ClickHouse, so in no topic. */
export const insertedAt: Column<number> = column.steady(
  column.time('When ClickHouse stored the row. A replay stores it again.'),
)

const { channel: _channel, ...namingColumns } = addressColumns
/** The columns that name a device. */
export const deviceColumns = namingColumns
const { ts, device_ts, received_at, event_id, raw_partition, raw_offset } = stampColumns

/** The columns that every event view shows. */
export const sharedViewColumns: Columns = {
  ...deviceColumns,
  ts,
  device_ts,
  received_at,
  inserted_at: insertedAt,
  event_id,
  raw_partition,
  raw_offset,
}

export function viewShows({ where }: View, row: Record<string, unknown>): boolean {
  return !where || Boolean(row[where.column]) === where.isSet
}

export function ownViewColumns(table: Table, view: View): Columns {
  return Object.fromEntries(Object.entries(table.columns).filter(([name]) => view.columns.includes(name)))
}
