// Avro's object container: a header that holds the schema, then blocks of rows, each closed by the header's marker.
import { createHash } from 'node:crypto'
import avsc, { type Type } from 'avsc'
import { avroType, type RecordSchema } from './avro.ts'

/** The Kafka header of a container of live rows: its first row's `received_at`, in Unix milliseconds. */
export const RECEIVED_HEADER = 'received_at'

const MAGIC = Buffer.from('Obj\x01')
const MARKER_BYTES = 16
const count = avsc.Type.forSchema('long')
const headerType = avsc.Type.forSchema({
  type: 'record',
  name: 'Header',
  fields: [
    { name: 'magic', type: { type: 'fixed', name: 'Magic', size: MAGIC.length } },
    { name: 'meta', type: { type: 'map', values: 'bytes' } },
    { name: 'marker', type: { type: 'fixed', name: 'Marker', size: MARKER_BYTES } },
  ],
})

/** Encoded rows, one after the other. */
export interface Block {
  readonly rowCount: number
  readonly rows: Buffer
}

export function blockHead(rowCount: number, size: number): Buffer {
  return Buffer.concat([count.toBuffer(rowCount), count.toBuffer(size)])
}

/** The containers that share one header. Their blocks can be joined behind it as they are. */
export class ContainerFormat {
  readonly schema: RecordSchema
  readonly header: Buffer
  #type: Type | undefined

  private constructor(schema: RecordSchema, header: Buffer) {
    this.schema = schema
    this.header = header
  }

  /** The marker derives from the schema, so every writer of a schema makes the same header. */
  static forSchema(schema: RecordSchema): ContainerFormat {
    const json = Buffer.from(JSON.stringify(schema))
    const marker = createHash('sha256').update(json).digest().subarray(0, MARKER_BYTES)
    const meta = { 'avro.schema': json, 'avro.codec': Buffer.from('null') }
    return new ContainerFormat(schema, headerType.toBuffer({ magic: MAGIC, meta, marker }))
  }

  /** Throws when the bytes are no container of records. */
  static of(container: Buffer): ContainerFormat {
    if (!container.subarray(0, MAGIC.length).equals(MAGIC)) throw new Error('not an Avro container')
    const { value, offset } = headerType.decode(container)
    if (offset < 0) throw new Error('a cut-off Avro header')
    const schema: RecordSchema = JSON.parse(value.meta['avro.schema'].toString())
    if (schema.type !== 'record' || !Array.isArray(schema.fields)) throw new Error('not a container of records')
    return new ContainerFormat(schema, Buffer.from(container.subarray(0, offset)))
  }

  get marker(): Buffer {
    return this.header.subarray(-MARKER_BYTES)
  }

  get type(): Type {
    this.#type ??= avroType(this.schema)
    return this.#type
  }

  matches(container: Buffer): boolean {
    return container.length >= this.header.length && this.header.compare(container, 0, this.header.length) === 0
  }

  /** The pieces of one container that holds all these blocks. */
  pieces(blocks: readonly Block[]): Buffer[] {
    const { header, marker } = this
    return [header, ...blocks.flatMap(({ rowCount, rows }) => [blockHead(rowCount, rows.length), rows, marker])]
  }

  /** Throws when the container is cut off. */
  blocks(container: Buffer): Block[] {
    const blocks: Block[] = []
    for (let at = this.header.length; at < container.length;) {
      const rowCount = count.decode(container, at)
      const size = rowCount.offset < 0 ? rowCount : count.decode(container, rowCount.offset)
      at = size.offset + size.value + MARKER_BYTES
      if (!(size.value >= 0 && at <= container.length)) throw new Error('a cut-off Avro block')
      blocks.push({ rowCount: rowCount.value, rows: container.subarray(size.offset, at - MARKER_BYTES) })
    }
    return blocks
  }

  /** Each row, with its bytes as a block of its own. */
  *rows<Row = Record<string, unknown>>({ rowCount, rows }: Block): Generator<{ row: Row; alone: Block }> {
    for (let index = 0, at = 0; index < rowCount; index++) {
      const { value, offset } = this.type.decode(rows, at)
      if (offset < 0) throw new Error('a cut-off Avro row')
      yield { row: value, alone: { rowCount: 1, rows: rows.subarray(at, offset) } }
      at = offset
    }
  }
}

const MOST_FORMATS = 200

/** Reads containers, parsing each distinct header once. */
export class ContainerReader {
  readonly #formats: ContainerFormat[] = []

  format(container: Buffer): ContainerFormat {
    const known = this.#formats.find((format) => format.matches(container))
    if (known) return known
    const format = ContainerFormat.of(container)
    if (this.#formats.push(format) > MOST_FORMATS) this.#formats.shift()
    return format
  }

  /** The rows as they were written: one from an older writer lacks the newer columns. */
  *rows<Row = Record<string, unknown>>(container: Buffer): Generator<Row> {
    const format = this.format(container)
    for (const block of format.blocks(container)) for (const { row } of format.rows<Row>(block)) yield row
  }
}
