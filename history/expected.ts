import type { StampedRow } from '../processors/decode/stamp.ts'
import type { RawMessage } from '../proto/raw.ts'
import type { Int64 } from '../proto/records/column.ts'
import type { Table } from '../proto/records/table.ts'
import type { SentTable } from '../runtime/clickhouse.ts'
import { indexedKey, keyPeriod } from '../sinks/schema/key.ts'

/** Records, or rows, that are looked up at once. It bounds the memory of an audit and of a replay. */
const FULL_BATCH = 100_000
const WORD = 2 ** 32

/** Rows in ClickHouse's RowBinary format. */
class BinaryRows {
  #bytes = Buffer.allocUnsafeSlow(4096)
  #view = new DataView(this.#bytes.buffer)
  #end = 0

  get bytes(): Buffer {
    return this.#bytes.subarray(0, this.#end)
  }

  /** Call before each row. */
  reserve(size: number): void {
    if (this.#end + size <= this.#bytes.length) return
    const larger = Buffer.allocUnsafeSlow(2 * (this.#end + size))
    larger.set(this.bytes)
    this.#bytes = larger
    this.#view = new DataView(larger.buffer)
  }

  int32(value: number): void {
    this.#view.setInt32(this.#end, value, true)
    this.#end += 4
  }

  int64(value: Int64): void {
    if (typeof value === 'bigint') {
      this.#view.setBigInt64(this.#end, value, true)
      this.#end += 8
    } else {
      this.int32(value | 0)
      this.int32(Math.floor(value / WORD))
    }
  }
}

const TIME = "DateTime64(3, 'UTC')"

/** The storage key of an `expected` row. A device travels as its hash, and `devices` gives its name back. */
export const EXPECTED_KEY = 'device, key_ts, event_id'
/** The same for a stored row. */
export const STORED_KEY = 'xxHash64(device_key), key_ts, event_id'

/** The hint picks the granules by the storage key. Within them the id alone is quicker to test. */
export function atExpectedKeys(table?: Table): string {
  return `indexHint((${indexedKey(table)}) IN (
    SELECT ${keyPeriod(table)}, name, key_ts FROM expected JOIN devices ON device = xxHash64(name)))
  AND event_id IN (SELECT event_id FROM expected)`
}

/** A batch of raw records and the rows that they yield, as tables to send with a query. */
export class ExpectedRows {
  readonly #records = new BinaryRows()
  readonly #rows = new Map<Table, BinaryRows>()
  readonly #devices = new Map<bigint, string>()
  #lastDevice: string | undefined
  #rowCount = 0
  /** Per partition, the first and the last offset. */
  readonly stretches: { readonly partition: number; readonly first: number; last: number }[] = []
  recordCount = 0
  earliest = Number.POSITIVE_INFINITY
  latest = Number.NEGATIVE_INFINITY

  get isFull(): boolean {
    return this.recordCount >= FULL_BATCH || this.#rowCount >= 2 * FULL_BATCH
  }

  get tables(): Table[] {
    return [...this.#rows.keys()]
  }

  add({ partition, offset, receivedAt }: RawMessage, rows: readonly StampedRow[]): void {
    const stretch = this.stretches[this.stretches.length - 1]
    if (stretch?.partition === partition) stretch.last = offset
    else this.stretches.push({ partition, first: offset, last: offset })
    this.#records.reserve(20)
    this.#records.int32(partition)
    this.#records.int64(offset)
    this.#records.int64(receivedAt)
    if (receivedAt < this.earliest) this.earliest = receivedAt
    if (receivedAt > this.latest) this.latest = receivedAt
    for (const { table, route, stamp } of rows) {
      if (route.address.device_key !== this.#lastDevice) {
        this.#lastDevice = route.address.device_key
        this.#devices.set(route.deviceHash, this.#lastDevice)
      }
      let binary = this.#rows.get(table)
      if (!binary) {
        binary = new BinaryRows()
        this.#rows.set(table, binary)
      }
      binary.reserve(48)
      binary.int32(this.recordCount)
      binary.int64(route.deviceHash)
      binary.int64(stamp.key_ts)
      binary.int64(stamp.event_id)
      binary.int64(stamp.version)
      binary.int32(partition)
      binary.int64(offset)
    }
    this.#rowCount += rows.length
    this.recordCount++
  }

  /** `records`: where each raw record stands, and when it arrived. */
  records(): SentTable {
    const structure = `raw_partition Int32, raw_offset Int64, received_at ${TIME}`
    return { name: 'records', structure, format: 'RowBinary', data: [this.#records.bytes] }
  }

  /** `expected`: the rows of these tables. `place` numbers their records from 0. */
  rows(tables: readonly Table[] = this.tables): SentTable {
    const structure = `place Int32, device UInt64, key_ts ${TIME}, event_id Int64, version Int64, raw_partition Int32, raw_offset Int64`
    const data = tables.flatMap((table) => this.#rows.get(table)?.bytes ?? [])
    return { name: 'expected', structure, format: 'RowBinary', data }
  }

  /** `devices`: the keys of the batch's devices. */
  devices(): SentTable {
    const lines = [...this.#devices.values()].map((key) => `${JSON.stringify([key])}\n`)
    return {
      name: 'devices',
      structure: 'name String',
      format: 'JSONCompactEachRow',
      data: [Buffer.from(lines.join(''))],
    }
  }
}
