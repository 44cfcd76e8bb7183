import { log } from '../log.ts'
import { counter } from '../metrics.ts'
import type { Patience } from '../outage.ts'
import { committedBatches, type KafkaRecord, offsetAfter, readRecords, splitBatches } from './batch-reader.ts'
import { errorFromCode, type FetchedBytes, fetch, type TopicPartition } from './internals.ts'
import { askLeaders, partitionKey } from './leaders.ts'
import type { KafkaLink, KafkaSession } from './link.ts'
import { offsetsAt, type Position } from './topics.ts'

/** Per broker, and compressed: tens of thousands of messages. The first batch comes whole even when it is larger. */
const FETCH_BYTES = 1024 * 1024
const WORTHWHILE_BYTES = FETCH_BYTES / 2
const OFFSET_OUT_OF_RANGE = 1
/** After this long with no record, a fetch waits longer, but only for its first byte. Empty fetches are all idle CPU. */
const QUIET_MS = 2000
const QUIET_WAIT_MS = 500

export const expiredRecords = counter('kafka_expired_records', 'Records that Kafka deleted before they were read.', [
  'topic',
])

export interface Fetched extends TopicPartition {
  /** Committed records only. May be empty; can be walked once. */
  readonly records: Iterable<KafkaRecord>
  readonly nextOffset: number
  /** How many offsets the partition held beyond these. */
  readonly behind: number
}

export interface Range extends Position {
  /** The offset to stop before. Without it the partition is followed for ever. */
  readonly end?: number
}

type Progress = TopicPartition & { offset: number; readonly end: number }

/** Reads given partitions from given offsets, with no consumer group. */
export class PartitionReader {
  readonly #link: KafkaLink
  readonly #lingerMs: number
  /** A partition that was just served moves to the back, so that none starves. */
  readonly #progress = new Map<string, Progress>()
  #behind = true
  #lastRecordAt = performance.now()

  /** When it has caught up, a fetch gathers records for `lingerMs`. */
  constructor(link: KafkaLink, ranges: readonly Range[], lingerMs = 100) {
    this.#link = link
    this.#lingerMs = lingerMs
    for (const { topic, partition, offset, end = Number.POSITIVE_INFINITY } of ranges) {
      this.#progress.set(partitionKey({ topic, partition }), { topic, partition, offset, end })
    }
  }

  /** The next offset of each partition. */
  get positions(): Position[] {
    return [...this.#progress.values()].map(({ topic, partition, offset }) => ({ topic, partition, offset }))
  }

  /** Yields after every fetch, also an empty one, until each range has reached its end. */
  async *batches(patience: Patience): AsyncGenerator<Fetched[]> {
    for (;;) {
      const unfinished = [...this.#progress.values()].filter(({ offset, end }) => offset < end)
      if (unfinished.length === 0) return
      const answers = await this.#link.use(patience, (session) => this.#fetch(session, unfinished))
      const fetched = answers.flatMap((answer) => this.#advance(answer) ?? [])
      this.#behind = fetched.some(({ behind }) => behind > 0)
      if (fetched.length > 0) this.#lastRecordAt = performance.now()
      yield fetched
    }
  }

  async #fetch(session: KafkaSession, partitions: Progress[]): Promise<FetchedBytes[]> {
    const isQuiet = !this.#behind && performance.now() - this.#lastRecordAt > QUIET_MS
    const limits = isQuiet
      ? { maxWaitTime: QUIET_WAIT_MS, minBytes: 1, maxBytes: FETCH_BYTES }
      : { maxWaitTime: this.#behind ? 0 : this.#lingerMs, minBytes: WORTHWHILE_BYTES, maxBytes: FETCH_BYTES }
    const answers = (await askLeaders(session, partitions, (leader, led) => fetch(leader, led, limits))).flat()
    const refused = answers.find(({ errorCode }) => errorCode !== 0 && errorCode !== OFFSET_OUT_OF_RANGE)
    if (refused) throw errorFromCode(refused.errorCode)
    const lost = answers.filter(({ errorCode }) => errorCode === OFFSET_OUT_OF_RANGE)
    if (lost.length > 0) for (const start of await offsetsAt(session, lost, 'start')) this.#restartAt(start)
    return answers
  }

  #restartAt({ topic, partition, offset }: Position): void {
    const progress = this.#progress.get(partitionKey({ topic, partition }))
    if (!progress) return
    const facts = { topic, partition, wanted_offset: progress.offset, earliest_offset: offset }
    if (offset > progress.offset) {
      expiredRecords.inc({ topic }, offset - progress.offset)
      log.error({ ...facts, missed: offset - progress.offset }, 'Kafka deleted records before they were read')
    } else log.warn(facts, 'the partition ends before the wanted offset; reading it from its start')
    progress.offset = offset
  }

  #advance(answer: FetchedBytes): Fetched | undefined {
    const key = partitionKey(answer)
    const progress = this.#progress.get(key)
    const batches = splitBatches(answer.bytes)
    const last = batches.at(-1)
    if (!progress || !last) return undefined
    const records = readRecords(committedBatches(batches, answer.aborted), progress.offset, progress.end)
    progress.offset = Math.min(Math.max(offsetAfter(last), progress.offset), progress.end)
    this.#progress.delete(key)
    this.#progress.set(key, progress)
    const { topic, partition, offset } = progress
    return { topic, partition, records, nextOffset: offset, behind: Math.max(answer.stableOffset - offset, 0) }
  }
}
