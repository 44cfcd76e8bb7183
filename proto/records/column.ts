/** A 64-bit integer: a number while that is exact, else a bigint. */
export type Int64 = number | bigint

export type AvroSchema = string | AvroSchema[] | { type: string; [attribute: string]: unknown }

/** One column's meaning and its spelling in Avro and ClickHouse. `Value` is its TypeScript type. */
export interface Column<Value = unknown> {
  readonly about: string
  readonly avro: AvroSchema
  /** The Avro default, which lets rows written before the column existed be read with today's schema. */
  readonly empty: Value
  readonly sql: string
  /** ClickHouse's compression for it, where the table's default does badly. */
  readonly codec?: string
}

export type Columns = Record<string, Column>
export type ValuesOf<Declared extends Columns> = { [Name in keyof Declared]: Declared[Name]['empty'] }

function scalar<Value>(avro: AvroSchema, sql: string, empty: Value): (about: string) => Column<Value> {
  return (about) => ({ about, avro, sql, empty })
}

const LABEL_SQL = 'LowCardinality(String)'

export const column = {
  text: scalar<string>('string', 'String', ''),
  /** Text with few distinct values. */
  label: scalar<string>('string', LABEL_SQL, ''),
  bytes: scalar<Buffer>('bytes', 'String', Buffer.alloc(0)),
  boolean: scalar<boolean>('boolean', 'Bool', false),
  int32: scalar<number>('int', 'Int32', 0),
  int64: scalar<Int64>('long', 'Int64', 0),
  float32: scalar<number>('float', 'Float32', 0),
  float64: scalar<number>('double', 'Float64', 0),
  /** Unix milliseconds, from 1900 to 2299. */
  time: scalar<number>({ type: 'long', logicalType: 'timestamp-millis' }, "DateTime64(3, 'UTC')", 0),

  oneOf<const Symbol extends string>(name: string, symbols: [Symbol, ...Symbol[]], about: string): Column<Symbol> {
    const sql = `Enum8(${symbols.map((symbol, index) => `'${symbol}' = ${index}`).join(', ')})`
    return { about, avro: { type: 'enum', name, symbols }, sql, empty: symbols[0] }
  },
  nullable<Value>(inner: Column<Value>): Column<Value | null> {
    const sql = inner.sql === LABEL_SQL ? 'LowCardinality(Nullable(String))' : `Nullable(${inner.sql})`
    return { ...inner, avro: ['null', inner.avro], sql, empty: null }
  },
  array<Value>(inner: Column<Value>): Column<Value[]> {
    return { ...inner, avro: { type: 'array', items: inner.avro }, sql: `Array(${inner.sql})`, empty: [] }
  },
  /** Build its values with `Object.fromEntries`, which keeps a key named `__proto__`. */
  map<Value>(inner: Column<Value>): Column<Record<string, Value>> {
    return { ...inner, avro: { type: 'map', values: inner.avro }, sql: `Map(String, ${inner.sql})`, empty: {} }
  },
  /** For numbers that differ little from one row of a device to the next. */
  steady<Value>(inner: Column<Value>): Column<Value> {
    return { ...inner, codec: 'Delta, ZSTD(1)' }
  },
}
