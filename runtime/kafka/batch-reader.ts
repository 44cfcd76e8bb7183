import { Failure, messageOf } from '../errors.ts'
import { AT, ATTRIBUTE, checksum, MAGIC } from './batch-format.ts'
import { COMPRESSIONS, codecs } from './compression.ts'
import type { AbortedTransaction } from './internals.ts'

class Cursor {
  readonly bytes: Buffer
  at: number

  constructor(bytes: Buffer, at: number) {
    this.bytes = bytes
    this.at = at
  }

  varint(): number {
    let byte = this.bytes[this.at++] ?? 0
    const negative = byte & 1
    let magnitude = (byte & 0x7f) >> 1
    for (let scale = 64; byte & 0x80; scale *= 128) {
      byte = this.bytes[this.at++] ?? 0
      magnitude += (byte & 0x7f) * scale
    }
    return negative ? -magnitude - 1 : magnitude
  }

  slice(): Buffer | null {
    const length = this.varint()
    if (length < 0) return null
    this.at += length
    return this.bytes.subarray(this.at - length, this.at)
  }

  text(): string | null {
    const length = this.varint()
    if (length < 0) return null
    this.at += length
    return this.bytes.toString('utf8', this.at - length, this.at)
  }
}

/** Its value is a view of its whole batch or fetch: copy what must be kept. */
export class KafkaRecord {
  readonly offset: number
  readonly timestamp: number
  readonly key: string | null
  readonly value: Buffer | null
  readonly #bytes: Buffer
  readonly #headersAt: number

  constructor(offset: number, timestamp: number, cursor: Cursor) {
    this.offset = offset
    this.timestamp = timestamp
    this.key = cursor.text()
    this.value = cursor.slice()
    this.#bytes = cursor.bytes
    this.#headersAt = cursor.at
  }

  /** The text of the first header with this ASCII name. */
  header(name: string): string | undefined {
    const cursor = new Cursor(this.#bytes, this.#headersAt)
    for (let left = cursor.varint(); left > 0; left--) {
      const keyLength = cursor.varint()
      let matches = keyLength === name.length
      for (let at = 0; matches && at < keyLength; at++) matches = this.#bytes[cursor.at + at] === name.charCodeAt(at)
      cursor.at += keyLength
      const value = cursor.text()
      if (matches) return value ?? ''
    }
    return undefined
  }

  headers(): [key: string, value: Buffer | null][] {
    const cursor = new Cursor(this.#bytes, this.#headersAt)
    return Array.from({ length: cursor.varint() }, () => [cursor.text() ?? '', cursor.slice()])
  }
}

function readOffset(batch: Buffer, at: number): number {
  return Number(batch.readBigInt64BE(at))
}

/** The offset after the batch. Compaction may have removed the records before it. */
export function offsetAfter(batch: Buffer): number {
  return readOffset(batch, AT.baseOffset) + batch.readInt32BE(AT.lastOffsetDelta) + 1
}

/** The whole batches of a fetch, checked. A broker may cut the last one off. */
export function splitBatches(bytes: Buffer): Buffer[] {
  const batches: Buffer[] = []
  for (let start = 0; start + AT.records <= bytes.length;) {
    const end = start + AT.leaderEpoch + bytes.readInt32BE(start + AT.length)
    if (end > bytes.length) break
    const batch = bytes.subarray(start, end)
    if (batch.length < AT.records || batch[AT.magic] !== MAGIC || batch.readUInt32BE(AT.crc) !== checksum(batch)) {
      throw new Failure(`Kafka sent a damaged record batch at offset ${readOffset(bytes, start)}.`)
    }
    batches.push(batch)
    start = end
  }
  return batches
}

/** Leaves out transaction markers, and the batches of aborted transactions. */
export function committedBatches(batches: Buffer[], aborted: readonly AbortedTransaction[]): Buffer[] {
  const open = new Set(aborted)
  return batches.filter((batch) => {
    const attributes = batch.readInt16BE(AT.attributes)
    if (!(attributes & (ATTRIBUTE.transactional | ATTRIBUTE.control))) return true
    const producerId = batch.readBigInt64BE(AT.producerId)
    const end = offsetAfter(batch)
    const begun = [...open].filter((one) => one.producerId === producerId && one.firstOffset < end)
    if (!(attributes & ATTRIBUTE.control)) return begun.length === 0
    // A producer has one transaction open at a time, so its next marker ends it.
    for (const transaction of begun) open.delete(transaction)
    return false
  })
}

function recordBytes(batch: Buffer): Buffer {
  const compression = COMPRESSIONS[batch.readInt16BE(AT.attributes) & ATTRIBUTE.compression]
  try {
    if (!compression) throw new Error('its compression is unknown')
    return codecs[compression].decompress(batch.subarray(AT.records))
  } catch (error) {
    throw new Failure(
      `The record batch at offset ${readOffset(batch, AT.baseOffset)} cannot be read: ${messageOf(error)}.`,
    )
  }
}

/** The records with offsets in [from, to), read as they are asked for. */
export function* readRecords(batches: readonly Buffer[], from: number, to: number): Generator<KafkaRecord> {
  for (const batch of batches) {
    const baseOffset = readOffset(batch, AT.baseOffset)
    if (baseOffset >= to) return
    // Compaction can leave a header with nothing behind it.
    if (batch.length === AT.records) continue
    const brokerTime = (batch.readInt16BE(AT.attributes) & ATTRIBUTE.logAppendTime) !== 0
    const baseTimestamp = readOffset(batch, brokerTime ? AT.maxTimestamp : AT.baseTimestamp)
    const cursor = new Cursor(recordBytes(batch), 0)
    for (let left = batch.readInt32BE(AT.recordCount); left > 0; left--) {
      const length = cursor.varint()
      const end = cursor.at + length
      cursor.at++ // attributes
      const timestampDelta = cursor.varint()
      const offset = baseOffset + cursor.varint()
      if (offset >= to) return
      if (offset >= from) yield new KafkaRecord(offset, baseTimestamp + (brokerTime ? 0 : timestampDelta), cursor)
      cursor.at = end
    }
  }
}
