import { topicName } from '../../proto/topics.ts'
import { Failure } from '../../runtime/errors.ts'
import type { KafkaLink } from '../../runtime/kafka/link.ts'
import { describeTopic, listPartitions, type TopicShape } from '../../runtime/kafka/topics.ts'
import type { Patience } from '../../runtime/outage.ts'
import type { StateTopic } from './partition.ts'

export type StateShapes = Readonly<Record<StateTopic, TopicShape>>

export function partitionsChanged(finding: string): Failure {
  return new Failure(
    `${finding}. The events, task-state and device-state topics must keep the partition count that they were made with: see "A changed partition count" in docs/state.md.`,
  )
}

/** Fails unless they have as many partitions as the events topic: a device's events and its state must meet. */
export async function describeStateTopics(link: KafkaLink, prefix: string, patience: Patience): Promise<StateShapes> {
  const events = topicName(prefix, 'events')
  const expected = (await listPartitions(link, events, patience)).length
  const describe = async (kind: StateTopic): Promise<TopicShape> => {
    const shape = await describeTopic(link, topicName(prefix, kind), patience)
    if (shape.partitions === expected) return shape
    throw partitionsChanged(`${events} has ${expected} partitions, but ${shape.name} has ${shape.partitions}`)
  }
  return { 'task-state': await describe('task-state'), 'device-state': await describe('device-state') }
}
