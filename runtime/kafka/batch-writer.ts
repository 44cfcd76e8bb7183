import { AT, checksum, MAGIC } from './batch-format.ts'
import { COMPRESSIONS, type Compression, codecs } from './compression.ts'

export interface Header {
  readonly key: string | Buffer
  readonly value: string | Buffer
}

/** The most that a batch of one record adds to its key, value and headers. */
export const RECORD_OVERHEAD_BYTES = AT.records + 32
const HEADER_OVERHEAD_BYTES = 10

/** An upper bound on the size of a batch that holds only this record. */
export function recordSize(key: Buffer, value: Buffer | null, headers: readonly Header[]): number {
  let size = RECORD_OVERHEAD_BYTES + key.length + (value?.length ?? 0)
  // UTF-8 takes at most three bytes for a UTF-16 unit.
  for (const header of headers) size += HEADER_OVERHEAD_BYTES + 3 * (header.key.length + header.value.length)
  return size
}

function zigzag(value: number): number {
  return ((value << 1) ^ (value >> 31)) >>> 0
}

function varintSize(value: number): number {
  return (((31 - Math.clz32(zigzag(value) | 1)) / 7) | 0) + 1
}

function sizeWithLength(length: number): number {
  return varintSize(length) + Math.max(length, 0)
}

function byteLength(value: string | Buffer): number {
  return typeof value === 'string' ? Buffer.byteLength(value) : value.length
}

/** The memory of finished batches. Fresh memory costs page faults, and makes V8 collect its whole heap. */
const spare = { buffers: [] as Buffer[], bytes: 0 }
const MOST_SPARE_BYTES = 8 * 1024 * 1024
const EMPTY = Buffer.alloc(0)

function takeMemory(): Buffer {
  const memory = spare.buffers.pop()
  spare.bytes -= memory?.length ?? 0
  return memory ?? Buffer.allocUnsafe(4096)
}

function returnMemory(memory: Buffer): void {
  if (spare.bytes + memory.length > MOST_SPARE_BYTES) return
  spare.bytes += memory.length
  spare.buffers.push(memory)
}

/** Writes records straight into the bytes of one record batch. */
export class BatchWriter {
  #bytes = takeMemory()
  #end: number = AT.records
  #count = 0
  readonly #baseTimestamp: number
  #maxTimestamp: number

  constructor(baseTimestamp: number) {
    this.#baseTimestamp = this.#maxTimestamp = baseTimestamp
  }

  get size(): number {
    return this.#end
  }

  /** A record's time is written as a 32-bit difference. */
  canHold(timestamp: number): boolean {
    return Math.abs(timestamp - this.#baseTimestamp) < 2 ** 31
  }

  append(timestamp: number, key: Buffer, value: Buffer | null, headers: readonly Header[]): void {
    const timestampDelta = timestamp - this.#baseTimestamp
    let length = 1 + varintSize(timestampDelta) + varintSize(this.#count) + varintSize(headers.length)
    length += sizeWithLength(key.length) + sizeWithLength(value?.length ?? -1)
    for (const header of headers) {
      length += sizeWithLength(byteLength(header.key)) + sizeWithLength(byteLength(header.value))
    }
    this.#reserve(sizeWithLength(length))
    this.#writeVarint(length)
    this.#writeVarint(0) // attributes
    this.#writeVarint(timestampDelta)
    this.#writeVarint(this.#count++)
    this.#writeBytes(key)
    this.#writeBytes(value)
    this.#writeVarint(headers.length)
    for (const header of headers) {
      this.#writeBytes(header.key)
      this.#writeBytes(header.value)
    }
    if (timestamp > this.#maxTimestamp) this.#maxTimestamp = timestamp
  }

  /** Call it once. Records that compression would not shrink stay as they are, so a batch never outgrows `size`. */
  finish(compression: Compression = 'none'): Buffer {
    const plain = this.#bytes.subarray(AT.records, this.#end)
    const packed = codecs[compression].compress(plain)
    const shrank = packed.length < plain.length
    const batch = Buffer.concat([this.#bytes.subarray(0, AT.records), shrank ? packed : plain])
    returnMemory(this.#bytes)
    this.#bytes = EMPTY
    batch.writeBigInt64BE(0n, AT.baseOffset)
    batch.writeInt32BE(batch.length - AT.leaderEpoch, AT.length)
    batch.writeInt32BE(-1, AT.leaderEpoch)
    batch.writeInt8(MAGIC, AT.magic)
    batch.writeInt16BE(shrank ? COMPRESSIONS.indexOf(compression) : 0, AT.attributes)
    batch.writeInt32BE(this.#count - 1, AT.lastOffsetDelta)
    batch.writeBigInt64BE(BigInt(this.#baseTimestamp), AT.baseTimestamp)
    batch.writeBigInt64BE(BigInt(this.#maxTimestamp), AT.maxTimestamp)
    batch.fill(0xff, AT.producerId, AT.recordCount) // no producer id, epoch or sequence
    batch.writeInt32BE(this.#count, AT.recordCount)
    batch.writeUInt32BE(checksum(batch), AT.crc)
    return batch
  }

  #reserve(length: number): void {
    if (this.#end + length <= this.#bytes.length) return
    const larger = Buffer.allocUnsafe(Math.max(this.#end + length, 2 * this.#bytes.length))
    this.#bytes.copy(larger, 0, 0, this.#end)
    this.#bytes = larger
  }

  #writeVarint(value: number): void {
    let rest = zigzag(value)
    for (; rest > 0x7f; rest >>>= 7) this.#bytes[this.#end++] = rest | 0x80
    this.#bytes[this.#end++] = rest
  }

  #writeBytes(value: string | Buffer | null): void {
    const length = value === null ? -1 : byteLength(value)
    this.#writeVarint(length)
    if (value === null) return
    if (typeof value === 'string') this.#bytes.write(value, this.#end)
    else this.#bytes.set(value, this.#end)
    this.#end += length
  }
}
