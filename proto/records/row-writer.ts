import { tableSchema } from './avro.ts'
import { AvroWriter, type RecordEncoder, recordEncoder } from './avro-writer.ts'
import { blockHead, ContainerFormat } from './container.ts'
import { type AddressValues, addressColumns, type Stamp, stampColumns, type Table } from './table.ts'

// An Avro record is its fields one after the other, so a row is written in three parts.
const writeAddress = recordEncoder(addressColumns)
const writeStamp = recordEncoder(stampColumns)

/** A block's count and size. */
const MOST_BLOCK_HEAD_BYTES = 20

const SLAB_BYTES = 16 * 1024
/** Addresses stand together. In Node.js's pool each could keep alive 8 KB of other things. */
let slab = new AvroWriter(SLAB_BYTES)

/** The same for every row of a topic, so worth keeping. */
export function encodeAddress(address: AddressValues): Buffer {
  if (slab.end > SLAB_BYTES - 512) slab = new AvroWriter(SLAB_BYTES)
  const start = slab.end
  writeAddress(slab, address)
  return slab.bytes.subarray(start, slab.end)
}

const encodings = new Map<Table, { format: ContainerFormat; writeValues: RecordEncoder }>()

function encodingOf(table: Table): { format: ContainerFormat; writeValues: RecordEncoder } {
  const encoding = encodings.get(table) ?? {
    format: ContainerFormat.forSchema(tableSchema(table)),
    writeValues: recordEncoder(table.columns),
  }
  encodings.set(table, encoding)
  return encoding
}

/** Gathers rows of one table into a container. */
export class RowWriter {
  readonly #format: ContainerFormat
  readonly #writeValues: RecordEncoder
  readonly #rows = new AvroWriter()
  /** The rows leave room for what comes before them in a container. */
  readonly #start: number
  #end: number
  #rowCount = 0

  constructor(table: Table) {
    const { format, writeValues } = encodingOf(table)
    this.#format = format
    this.#writeValues = writeValues
    this.#start = this.#end = format.header.length + MOST_BLOCK_HEAD_BYTES
  }

  /** Bytes of rows so far. */
  get size(): number {
    return this.#end - this.#start
  }

  /** Bytes of memory that it holds on to. */
  get capacity(): number {
    return this.#rows.bytes.length
  }

  /** False for a row over `maxBytes`. Throws when a value is not of its column's type. Neither leaves a trace. */
  append(address: Buffer, stamp: Stamp, values: object, maxBytes: number): boolean {
    const rows = this.#rows
    rows.end = this.#end
    rows.raw(address)
    writeStamp(rows, stamp)
    this.#writeValues(rows, values)
    if (rows.end - this.#end > maxBytes) return false
    this.#end = rows.end
    this.#rowCount++
    return true
  }

  /** The container of all rows so far. The writer starts over in the same memory: copy it before the next row. */
  take(): Buffer {
    const rows = this.#rows
    const head = Buffer.concat([this.#format.header, blockHead(this.#rowCount, this.size)])
    rows.end = this.#end
    rows.raw(this.#format.marker)
    const start = this.#start - head.length
    rows.bytes.set(head, start)
    this.#end = this.#start
    this.#rowCount = 0
    return rows.bytes.subarray(start, rows.end)
  }
}
