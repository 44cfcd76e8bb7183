import avsc, { type Schema, type Type } from 'avsc'
import type { AvroSchema, Columns, Int64 } from './column.ts'
import { allColumns, type Table } from './table.ts'

export interface RecordSchema {
  readonly type: 'record'
  readonly name: string
  readonly fields: readonly { name: string; type: AvroSchema; default?: unknown }[]
}

export function recordSchema(name: string, columns: Columns): RecordSchema {
  const fields = Object.entries(columns).map(([field, { avro, empty }]) => ({
    name: field,
    type: avro,
    default: Buffer.isBuffer(empty) ? '' : empty,
  }))
  return { type: 'record', name: `fleetstream.${name}`, fields }
}

export function tableSchema(table: Table): RecordSchema {
  return recordSchema(table.name, allColumns(table))
}

const scratch = Buffer.alloc(8)
const scratchView = new DataView(scratch.buffer, scratch.byteOffset, 8)

/** avsc's own long refuses what a double cannot hold. */
const exactLong = avsc.types.LongType.__with({
  isValid: (value: unknown): boolean => typeof value === 'bigint' || Number.isSafeInteger(value),
  toBuffer(value: Int64): Buffer {
    if (typeof value === 'bigint') scratchView.setBigInt64(0, value, true)
    else {
      scratchView.setInt32(0, value | 0, true)
      scratchView.setInt32(4, Math.floor(value / 2 ** 32), true)
    }
    return scratch
  },
  fromBuffer(bytes: Buffer): Int64 {
    const value = bytes.readBigInt64LE()
    return Number.isSafeInteger(Number(value)) ? Number(value) : value
  },
  fromJSON: Number,
  toJSON: Number,
  compare: (a: Int64, b: Int64): number => Number(a > b) - Number(a < b),
})

function isLong(schema: unknown): boolean {
  return schema === 'long' || (schema as { type?: unknown }).type === 'long'
}

/** Its longs are exact: numbers where that is safe, else bigints. */
export function avroType(schema: RecordSchema): Type {
  const typeHook = (part: unknown): Type | undefined => (isLong(part) ? exactLong : undefined)
  return avsc.Type.forSchema(schema as Schema, { wrapUnions: 'never', omitRecordMethods: true, typeHook })
}
