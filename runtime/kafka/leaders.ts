import type { Broker, Cluster } from 'kafkajs'
import { errorFromCode, type TopicPartition } from './internals.ts'
import type { KafkaSession } from './link.ts'

const UNKNOWN_TOPIC_OR_PARTITION = 3

export function topicsOf(partitions: readonly TopicPartition[]): string[] {
  return [...new Set(partitions.map(({ topic }) => topic))]
}

export function partitionKey({ topic, partition }: TopicPartition): string {
  return `${topic}/${partition}`
}

export function partitionsOf(cluster: Cluster, topic: string): TopicPartition[] {
  return cluster.findTopicPartitionMetadata(topic).map((_, partition) => ({ topic, partition }))
}

/** The nesting that Kafka's requests want. */
export function byTopic<Item extends TopicPartition>(items: readonly Item[]): { topic: string; partitions: Item[] }[] {
  return topicsOf(items).map((topic) => ({ topic, partitions: items.filter((item) => item.topic === topic) }))
}

/** Asks all the leaders of the items' partitions at once. It fails only after every request has ended. */
export async function askLeaders<Item extends TopicPartition, Answer>(
  session: KafkaSession,
  items: readonly Item[],
  ask: (leader: Broker, items: Item[]) => Promise<Answer>,
): Promise<Answer[]> {
  const cluster = await session.cluster(topicsOf(items))
  const byLeader = new Map<number, Item[]>()
  for (const item of items) {
    const metadata = cluster.findTopicPartitionMetadata(item.topic).find((one) => one.partitionId === item.partition)
    if (!metadata) throw errorFromCode(UNKNOWN_TOPIC_OR_PARTITION)
    const led = byLeader.get(metadata.leader)
    if (led) led.push(item)
    else byLeader.set(metadata.leader, [item])
  }
  const answers = [...byLeader].map(async ([nodeId, led]) =>
    ask(await cluster.findBroker({ nodeId: `${nodeId}` }), led),
  )
  await Promise.allSettled(answers)
  return Promise.all(answers)
}
