import { MAX_ROW_BYTES } from '../../proto/limits.ts'
import { RECEIVED_HEADER } from '../../proto/records/container.ts'
import { RowWriter } from '../../proto/records/row-writer.ts'
import type { Table } from '../../proto/records/table.ts'
import { type DerivedTopic, topicName } from '../../proto/topics.ts'
import { messageOf } from '../../runtime/errors.ts'
import type { KafkaLink } from '../../runtime/kafka/link.ts'
import { partitionFor } from '../../runtime/kafka/partitioner.ts'
import { deliver, Outbox } from '../../runtime/kafka/producer.ts'
import { describeTopic, type TopicShape } from '../../runtime/kafka/topics.ts'
import type { Patience } from '../../runtime/outage.ts'
import { type Rejection, reject } from '../decoder.ts'
import type { StampedRow } from './stamp.ts'

const FULL_CONTAINER_BYTES = 480 * 1024
/** For the container's header and Kafka's framing. */
const FRAMING_BYTES = 16 * 1024
/** Rows can be far larger than their messages, so a batch may have to be sent in parts. */
const FULL_OUTPUT_BYTES = 8 * 1024 * 1024
const MOST_KEPT_BYTES = 8 * 1024 * 1024
const ANY_PARTITION = -1

export type DerivedShapes = Readonly<Record<DerivedTopic, TopicShape>>

export async function describeDerivedTopics(
  link: KafkaLink,
  prefix: string,
  patience: Patience,
): Promise<DerivedShapes> {
  const describe = (kind: DerivedTopic): Promise<TopicShape> => describeTopic(link, topicName(prefix, kind), patience)
  return {
    telemetry: await describe('telemetry'),
    events: await describe('events'),
    'dead-letters': await describe('dead-letters'),
  }
}

/** Rows on their way to the derived topics, as Avro containers. */
export class RowOutput {
  readonly #link: KafkaLink
  readonly #shapes: DerivedShapes
  readonly #writers = new Map<Table, Map<number, RowWriter>>()
  readonly #outboxes = new Map<DerivedTopic, Outbox>()
  /** When the first row of each open container was received. Only live rows have a latency worth telling. */
  readonly #receivedAt: WeakMap<RowWriter, number> | undefined
  #size = 0
  #turn = Math.floor(Math.random() * 1000)

  constructor(link: KafkaLink, shapes: DerivedShapes, { live = false } = {}) {
    this.#link = link
    this.#shapes = shapes
    this.#receivedAt = live ? new WeakMap() : undefined
  }

  /** Time to `flush`. */
  get isFull(): boolean {
    return this.#size >= FULL_OUTPUT_BYTES
  }

  /** Says why, when the row cannot be written. */
  add({ table, route, stamp, values }: StampedRow): Rejection | undefined {
    const shape = this.#shapes[table.topic]
    // The state stage needs all the events of a device in one partition.
    const partition =
      table.topic === 'events' ? partitionFor(Buffer.from(route.address.device_key), shape.partitions) : ANY_PARTITION
    const writer = this.#writer(table, partition)
    const maxBytes = Math.min(MAX_ROW_BYTES, shape.maxBatchBytes - FULL_CONTAINER_BYTES - FRAMING_BYTES)
    const before = writer.size
    try {
      if (!writer.append(route.addressBytes, stamp, values, maxBytes)) {
        return reject('too_large', `a row of ${table.name} takes more than ${maxBytes} bytes`)
      }
    } catch (error) {
      return reject('decoder_failed', `a row of ${table.name} has ${messageOf(error).slice(0, 200)}`)
    }
    if (before === 0) this.#receivedAt?.set(writer, stamp.received_at)
    this.#size += writer.size - before
    if (writer.size >= FULL_CONTAINER_BYTES) this.#seal(table, partition, writer)
    return undefined
  }

  /** Returns once Kafka holds every row that was added. */
  async flush(patience: Patience): Promise<void> {
    let kept = 0
    for (const [table, writers] of this.#writers) {
      for (const [partition, writer] of writers) {
        const wasUsed = writer.size > 0
        if (wasUsed) this.#seal(table, partition, writer)
        // The next batch is likely to be like this one, and fresh memory is slow.
        if (wasUsed && kept + writer.capacity <= MOST_KEPT_BYTES) kept += writer.capacity
        else writers.delete(partition)
      }
    }
    const outboxes = [...this.#outboxes.values()]
    this.#outboxes.clear()
    this.#size = 0
    await deliver(this.#link, outboxes, patience)
  }

  #writer(table: Table, partition: number): RowWriter {
    const known = this.#writers.get(table)?.get(partition)
    if (known) return known
    const writer = new RowWriter(table)
    this.#writers.getOrInsert(table, new Map()).set(partition, writer)
    return writer
  }

  #seal(table: Table, partition: number, writer: RowWriter): void {
    const outbox = this.#outboxes.getOrInsertComputed(table.topic, (topic) => new Outbox(this.#shapes[topic]))
    const target = partition === ANY_PARTITION ? this.#turn++ % outbox.topic.partitions : partition
    const receivedAt = this.#receivedAt?.get(writer)
    const headers = receivedAt ? [{ key: RECEIVED_HEADER, value: `${receivedAt}` }] : []
    outbox.append(target, Date.now(), Buffer.from(table.name), writer.take(), headers)
  }
}
