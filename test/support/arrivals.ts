import { headerStart, MQTT_HEADER } from '../../proto/raw.ts'
import { partitionFor } from '../../runtime/kafka/partitioner.ts'
import { deliver, Outbox } from '../../runtime/kafka/producer.ts'
import { describeTopic } from '../../runtime/kafka/topics.ts'
import type { Message, Pipeline } from './pipeline.ts'

/** A message and when the bridge received it. `retain` makes it a broker's replay. */
export type Arrival = Message & { at: number }

let receipts = 0

/** Stores what a bridge would have at those times, and waits until it is in ClickHouse. */
export async function arrive(pipeline: Pipeline, arrivals: Iterable<Arrival>) {
  const outbox = new Outbox(await describeTopic(pipeline.kafka, pipeline.topic('raw'), pipeline.patience))
  for (const { at, topic, payload, retain = false } of arrivals) {
    const key = Buffer.from(topic)
    const bytes = typeof payload === 'string' || Buffer.isBuffer(payload) ? payload : JSON.stringify(payload)
    const header = { key: MQTT_HEADER, value: `${headerStart({ qos: 1, retain, dup: false }, 'test')}${++receipts}` }
    outbox.append(partitionFor(key, outbox.topic.partitions), at, key, Buffer.from(bytes), [header])
  }
  await deliver(pipeline.kafka, [outbox], pipeline.patience)
  await pipeline.processed()
}
