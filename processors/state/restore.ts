import { messageOf } from '../../runtime/errors.ts'
import type { KafkaLink } from '../../runtime/kafka/link.ts'
import { PartitionReader } from '../../runtime/kafka/reader.ts'
import { offsetsAt } from '../../runtime/kafka/topics.ts'
import { log } from '../../runtime/log.ts'
import type { Patience } from '../../runtime/outage.ts'
import type { PartitionState, StateTopic } from './partition.ts'
import { partitionsChanged, type StateShapes } from './topics.ts'

/** Each key's last committed value, unless that is a tombstone. */
async function lastValues(
  link: KafkaLink,
  topic: string,
  partition: number,
  patience: Patience,
): Promise<Map<string, Buffer>> {
  const ranges = await link.use(patience, async (session) => {
    const starts = await offsetsAt(session, [{ topic, partition }], 'start')
    const [end] = await offsetsAt(session, [{ topic, partition }], 'end')
    return starts.map((start) => ({ ...start, end: end?.offset ?? 0 }))
  })
  const values = new Map<string, Buffer>()
  for await (const fetched of new PartitionReader(link, ranges).batches(patience)) {
    for (const { records } of fetched) {
      for (const { key, value } of records) {
        if (value === null) values.delete(key ?? '')
        else values.set(key ?? '', value)
      }
    }
  }
  return values
}

/** Fills a partition's state from its topics. Their earlier writer must have been fenced. */
export async function restore(
  link: KafkaLink,
  shapes: StateShapes,
  partition: number,
  state: PartitionState,
  patience: Patience,
): Promise<void> {
  for (const kind of ['device-state', 'task-state'] satisfies StateTopic[]) {
    const topic = shapes[kind].name
    for (const [key, value] of await lastValues(link, topic, partition, patience)) {
      let isOwned = true
      try {
        isOwned = state.restore(kind, key, value.toString())
      } catch (error) {
        log.warn({ topic, partition, key, cause: messageOf(error) }, 'passed over a state record that is not ours')
      }
      if (!isOwned) throw partitionsChanged(`Partition ${partition} of ${topic} holds a device of another partition`)
    }
  }
}
