import type { Type } from 'avsc'
import { avroType, recordSchema, tableSchema } from './avro.ts'
import { ContainerFormat } from './container.ts'
import { type AddressValues, addressColumns, type Stamp, stampColumns, type Table } from './table.ts'

// An Avro record is its fields one after the other, so a row is written in three parts.
const addressType = avroType(recordSchema('address', addressColumns))
const stampType = avroType(recordSchema('stamp', stampColumns))

/** The same for every row of a topic, so worth keeping. */
export function encodeAddress(address: AddressValues): Buffer {
  return addressType.toBuffer(address)
}

const encodings = new Map<Table, { format: ContainerFormat; ownType: Type }>()

function encodingOf(table: Table): { format: ContainerFormat; ownType: Type } {
  const encoding = encodings.get(table) ?? {
    format: ContainerFormat.forSchema(tableSchema(table)),
    ownType: avroType(recordSchema(table.name, table.columns)),
  }
  encodings.set(table, encoding)
  return encoding
}

/** Gathers rows of one table into a container. */
export class RowWriter {
  readonly #format: ContainerFormat
  readonly #ownType: Type
  #bytes = Buffer.allocUnsafe(2048)
  #end = 0
  #rowCount = 0

  constructor(table: Table) {
    const { format, ownType } = encodingOf(table)
    this.#format = format
    this.#ownType = ownType
  }

  /** Bytes of rows so far. */
  get size(): number {
    return this.#end
  }

  /** False for a row over `maxBytes`. Throws when a value is not of its column's type. Neither leaves a trace. */
  append(address: Buffer, stamp: Stamp, values: object, maxBytes: number): boolean {
    for (;;) {
      let at = this.#end + address.length
      at = this.#encode(stampType, stamp, at)
      at = this.#encode(this.#ownType, values, at)
      if (at - this.#end > maxBytes) return false
      if (at <= this.#bytes.length) {
        this.#bytes.set(address, this.#end)
        this.#end = at
        this.#rowCount++
        return true
      }
      const larger = Buffer.allocUnsafe(Math.max(at, 2 * this.#bytes.length))
      this.#bytes.copy(larger, 0, 0, this.#end)
      this.#bytes = larger
    }
  }

  /** The container of all rows so far. The writer starts over. */
  take(): Buffer {
    const container = Buffer.concat(
      this.#format.pieces([{ rowCount: this.#rowCount, rows: this.#bytes.subarray(0, this.#end) }]),
    )
    this.#end = this.#rowCount = 0
    return container
  }

  /** Where the value ends, even when that is past the buffer. */
  #encode(type: Type, value: object, at: number): number {
    const end = type.encode(value, this.#bytes, at)
    return end < 0 ? this.#bytes.length - end : end
  }
}
