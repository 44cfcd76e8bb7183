// Writes Avro's binary encoding, which avsc reads. avsc's own writer takes three times as long with exact longs.
import type { AvroSchema, Columns } from './column.ts'

/** Longer text is written faster by Node.js than by a loop. Up to this length its length takes one byte. */
const SHORT_TEXT = 63
const MOST_VARINT_BYTES = 10
const TWO_TO_32 = 2 ** 32

const bigLong = new BigInt64Array(1)
/** The low and the high half of `bigLong`, on the little-endian machines that Node.js runs on. */
const halves = new Int32Array(bigLong.buffer)

function refuse(type: string): never {
  throw new TypeError(`a value that is no ${type}`)
}

/** A buffer that grows. Each method checks its value, and throws when that is not of its type. */
export class AvroWriter {
  bytes: Buffer
  end = 0
  #view: DataView

  constructor(capacity = 2048) {
    this.bytes = Buffer.allocUnsafeSlow(capacity)
    this.#view = new DataView(this.bytes.buffer)
  }

  raw(bytes: Buffer): void {
    this.#reserve(bytes.length)
    this.bytes.set(bytes, this.end)
    this.end += bytes.length
  }

  boolean(value: unknown): void {
    if (typeof value !== 'boolean') refuse('boolean')
    this.#reserve(1)
    this.bytes[this.end++] = value ? 1 : 0
  }

  int(value: unknown): void {
    if (typeof value !== 'number' || (value | 0) !== value) refuse('32-bit integer')
    this.#varint(value, value >> 31)
  }

  long(value: unknown): void {
    if (typeof value === 'bigint') {
      bigLong[0] = value
      this.#varint(halves[0] ?? 0, halves[1] ?? 0)
    } else if (typeof value === 'number' && Number.isSafeInteger(value)) {
      this.#varint(value | 0, Math.floor(value / TWO_TO_32) | 0)
    } else refuse('integer')
  }

  float(value: unknown): void {
    if (typeof value !== 'number') refuse('number')
    this.#reserve(4)
    this.#view.setFloat32(this.end, value, true)
    this.end += 4
  }

  double(value: unknown): void {
    if (typeof value !== 'number') refuse('number')
    this.#reserve(8)
    this.#view.setFloat64(this.end, value, true)
    this.end += 8
  }

  string(value: unknown): void {
    if (typeof value !== 'string') refuse('text')
    if (value.length <= SHORT_TEXT && this.#shortAscii(value)) return
    const length = Buffer.byteLength(value)
    this.#varint(length, 0)
    this.#reserve(length)
    this.end += this.bytes.write(value, this.end, length, length === value.length ? 'latin1' : 'utf8')
  }

  buffer(value: unknown): void {
    if (!Buffer.isBuffer(value)) refuse('buffer')
    this.#varint(value.length, 0)
    this.raw(value)
  }

  symbol(value: unknown, symbols: readonly unknown[]): void {
    const index = symbols.indexOf(value)
    this.#varint(index < 0 ? refuse(symbols.join(' or ')) : index, 0)
  }

  /** Starts an array's or a map's only block. `int(0)` ends it, or stands for an empty one. */
  items(list: unknown): unknown[] {
    if (!Array.isArray(list)) refuse('list')
    if (list.length > 0) this.#varint(list.length, 0)
    return list
  }

  #shortAscii(text: string): boolean {
    this.#reserve(1 + SHORT_TEXT)
    const { bytes, end } = this
    let seen = 0
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at)
      seen |= code
      bytes[end + 1 + at] = code
    }
    if (seen > 0x7f) return false
    bytes[end] = text.length << 1
    this.end += 1 + text.length
    return true
  }

  /** The zigzag varint of a 64-bit integer, given as two signed halves. */
  #varint(lowHalf: number, highHalf: number): void {
    this.#reserve(MOST_VARINT_BYTES)
    const sign = highHalf >> 31
    let high = ((highHalf << 1) | (lowHalf >>> 31)) ^ sign
    let low = (lowHalf << 1) ^ sign
    let { bytes, end } = this
    while (high !== 0 || low >>> 7 !== 0) {
      bytes[end++] = low | 0x80
      low = (low >>> 7) | (high << 25)
      high >>>= 7
    }
    bytes[end] = low
    this.end = end + 1
  }

  #reserve(length: number): void {
    if (this.end + length > this.bytes.length) this.#grow(length)
  }

  #grow(length: number): void {
    const larger = Buffer.allocUnsafeSlow(Math.max(this.end + length, 2 * this.bytes.length))
    larger.set(this.bytes.subarray(0, this.end))
    this.bytes = larger
    this.#view = new DataView(larger.buffer)
  }
}

/** JavaScript that writes the value of the variable `name` to `writer`. */
function statement(schema: AvroSchema, name: string, constants: unknown[]): string {
  if (typeof schema === 'string') return `writer.${schema === 'bytes' ? 'buffer' : schema}(${name})`
  const inner = (part: unknown, variable: string): string => statement(part as AvroSchema, variable, constants)
  // The only union that columns have is of null and one type.
  if (Array.isArray(schema)) {
    return `if (${name} === null) writer.int(0); else { writer.int(1); ${inner(schema[1], name)} }`
  }
  const item = `${name}Item`
  switch (schema.type) {
    case 'enum':
      return `writer.symbol(${name}, constants[${constants.push(schema.symbols) - 1}])`
    case 'array':
      return `for (const ${item} of writer.items(${name})) { ${inner(schema.items, item)} } writer.int(0)`
    case 'map':
      return `for (const [key, ${item}] of writer.items(Object.entries(${name}))) {
        writer.string(key); ${inner(schema.values, item)} } writer.int(0)`
    default:
      return inner(schema.type, name)
  }
}

export type RecordEncoder = (writer: AvroWriter, record: object) => void

/**
 * Compiles a function for these declared columns, as avsc and protobufjs do for their types: V8 reads a named
 * property several times as fast as a computed one. An error names its column.
 */
export function recordEncoder(columns: Columns): RecordEncoder {
  const constants: unknown[] = []
  const fields = Object.entries(columns).map(
    ([name, { avro }]) => `value = record[column = ${JSON.stringify(name)}]; ${statement(avro, 'value', constants)};`,
  )
  const body = `let column, value
    try { ${fields.join('\n')} } catch (error) { throw new TypeError(error.message + ' in ' + column) }`
  return new Function('constants', `return function encodeRecord(writer, record) { ${body} }`)(constants)
}
