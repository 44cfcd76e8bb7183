import type { Patience } from '../outage.ts'
import { BatchWriter, type Header, recordSize } from './batch-writer.ts'
import { errorFromCode, produce } from './internals.ts'
import { askLeaders, partitionKey } from './leaders.ts'
import { type KafkaLink, REQUEST_TIMEOUT_MS } from './link.ts'
import type { TopicShape } from './topics.ts'

/** A larger batch holds one record only. */
const FULL_BATCH_BYTES = 1024 * 1024
const NO_HEADERS: readonly Header[] = []

/** Records on their way to one topic, already in Kafka's format. */
export class Outbox {
  readonly topic: TopicShape
  /** Per partition, in order. */
  readonly batches: BatchWriter[][]
  readonly #fullBytes: number
  #size = 0

  constructor(topic: TopicShape) {
    this.topic = topic
    this.batches = Array.from({ length: topic.partitions }, () => [])
    this.#fullBytes = Math.min(FULL_BATCH_BYTES, topic.maxBatchBytes)
  }

  get size(): number {
    return this.#size
  }

  /** The record's `recordSize` must be within the topic's `maxBatchBytes`. */
  append(partition: number, timestamp: number, key: Buffer, value: Buffer | null, headers = NO_HEADERS): void {
    const batches = this.batches[partition]
    if (!batches) throw new RangeError(`${this.topic.name} has no partition ${partition}`)
    let batch = batches[batches.length - 1]
    if (!batch?.canHold(timestamp) || batch.size + recordSize(key, value, headers) > this.#fullBytes) {
      batch = new BatchWriter(timestamp)
      batches.push(batch)
    }
    const before = batch.size
    batch.append(timestamp, key, value, headers)
    this.#size += batch.size - before
  }
}

/**
 * Returns once all in-sync replicas hold every record. A partition gets its next batch only after the last was
 * confirmed, so order is kept. A batch whose answer was lost is sent again, and is then stored twice: kafkajs's
 * idempotent producer can lose data, and every record that we write has an identity.
 */
export async function deliver(link: KafkaLink, outboxes: readonly Outbox[], patience: Patience): Promise<void> {
  const queues = new Map<string, { topic: string; partition: number; unconfirmed: Buffer[] }>()
  for (const { topic, batches } of outboxes) {
    for (const [partition, writers] of batches.entries()) {
      const queue = {
        topic: topic.name,
        partition,
        unconfirmed: writers.map((writer) => writer.finish(link.settings.KAFKA_COMPRESSION)),
      }
      if (writers.length > 0) queues.set(partitionKey(queue), queue)
    }
  }
  for (;;) {
    const next = (): { topic: string; partition: number; bytes: Buffer }[] =>
      [...queues.values()].flatMap(({ topic, partition, unconfirmed: [bytes] }) =>
        bytes ? [{ topic, partition, bytes }] : [],
      )
    if (next().length === 0) return
    await link.use(patience, (session) =>
      askLeaders(session, next(), async (leader, batches) => {
        const results = await produce(leader, batches, REQUEST_TIMEOUT_MS - 2000)
        for (const result of results) if (result.errorCode === 0) queues.get(partitionKey(result))?.unconfirmed.shift()
        const refused = results.find(({ errorCode }) => errorCode !== 0)
        if (refused) throw errorFromCode(refused.errorCode)
      }),
    )
  }
}
