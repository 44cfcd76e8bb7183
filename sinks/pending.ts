import { type ContainerFormat, ContainerReader, RECEIVED_HEADER } from '../proto/records/container.ts'
import { deadLetters } from '../proto/records/tables/undecoded.ts'
import type { Database } from '../runtime/clickhouse.ts'
import { messageOf } from '../runtime/errors.ts'
import type { KafkaRecord } from '../runtime/kafka/batch-reader.ts'
import type { KafkaLink } from '../runtime/kafka/link.ts'
import type { Fetched } from '../runtime/kafka/reader.ts'
import { counter, histogram } from '../runtime/metrics.ts'
import type { Patience } from '../runtime/outage.ts'
import { type Insert, insertAll, insertOrIsolate } from './insert.ts'
import { foreignRecordLetter, type Letter, refusedRowLetter, writeLetters } from './refused.ts'

const FULL_BYTES = 32 * 1024 * 1024
/** A compressed fetch can hold any amount of rows, so they may have to be stored before its end. */
const MOST_BYTES = 48 * 1024 * 1024
/** Names from a topic go into SQL. */
const IDENTIFIER = /^[a-z]\w*$/

const inserted = counter('sink_rows', 'Rows that ClickHouse has confirmed, copies included.', ['table'])
const latency = histogram(
  'receive_to_row_seconds',
  'From the bridge to ClickHouse, for the first row of each container of live rows.',
  [0.1, 0.25, 0.5, 0.75, 1, 1.5, 2.5, 5, 10, 30, 60, 300, 1800, 7200],
)

/** Joins the blocks of containers with equal headers into large inserts. No row is decoded. */
export class PendingInserts {
  readonly #database: Database
  readonly #link: KafkaLink
  readonly #reader = new ContainerReader()
  readonly #inserts = new Map<ContainerFormat, Insert>()
  #letters: Letter[] = []
  readonly #receivedAt: number[] = []
  /** Containers wait here. Where they were fetched they would grow old, and make V8 collect its whole heap. */
  readonly #memory = Buffer.allocUnsafeSlow(MOST_BYTES)
  #bytes = 0
  #since: number | undefined

  constructor(database: Database, link: KafkaLink) {
    this.#database = database
    this.#link = link
  }

  async add({ topic, partition, records }: Fetched, patience: Patience): Promise<void> {
    for (const record of records) {
      const since = this.#since ?? Date.now()
      const size = record.value?.length ?? 0
      if (this.#bytes + size > MOST_BYTES) await this.flush(patience)
      // Nothing was committed, so the time runs on.
      this.#since = since
      const room = this.#memory.subarray(this.#bytes, this.#bytes + size)
      this.#bytes += size
      try {
        this.#addContainer(record, room)
        const receivedAt = Number(record.header(RECEIVED_HEADER))
        if (Number.isSafeInteger(receivedAt) && receivedAt > 0) this.#receivedAt.push(receivedAt)
      } catch (error) {
        this.#letters.push(foreignRecordLetter(topic, partition, record, messageOf(error)))
      }
    }
  }

  /** Whether there is no reason left to wait for more rows. */
  isDue(longestWaitMs: number): boolean {
    return this.#since === undefined || this.#bytes >= FULL_BYTES || Date.now() - this.#since >= longestWaitMs
  }

  /** Returns once every row is in ClickHouse or in the dead-letter topic. */
  async flush(patience: Patience): Promise<void> {
    for (const insert of this.#inserts.values()) {
      let rowCount = insert.blocks.reduce((sum, block) => sum + block.rowCount, 0)
      // A dead letter has nowhere else to go.
      if (insert.record === deadLetters.name) await insertAll(this.#database, insert, patience)
      else {
        for (const refused of await insertOrIsolate(this.#database, insert, patience)) {
          this.#letters.push(refusedRowLetter(insert.record, refused))
          rowCount--
        }
      }
      inserted.inc({ table: insert.record }, rowCount)
    }
    const now = Date.now()
    for (const receivedAt of this.#receivedAt.splice(0)) latency.observe(Math.max(now - receivedAt, 0) / 1000)
    await writeLetters(this.#link, this.#letters, patience)
    this.#inserts.clear()
    this.#letters = []
    this.#bytes = 0
    this.#since = undefined
  }

  #addContainer({ key, value }: KafkaRecord, room: Buffer): void {
    if (key === null || value === null) throw new Error('no key or no value')
    const format = this.#reader.format(value)
    const blocks = format.blocks(value.copy(room) === value.length ? room : value)
    const insert = this.#inserts.get(format)
    if (insert) {
      insert.blocks.push(...blocks)
      return
    }
    const names = [key, ...format.schema.fields.map(({ name }) => name)]
    if (format.schema.name !== `fleetstream.${key}` || !names.every((name) => IDENTIFIER.test(name))) {
      throw new Error("not a container of the key's table")
    }
    this.#inserts.set(format, { record: key, format, blocks })
  }
}
