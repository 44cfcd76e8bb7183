import kafkajs, { type ConfigEntries } from 'kafkajs'
import type { Patience } from '../outage.ts'
import type { TopicPartition } from './internals.ts'
import { byTopic, partitionsOf, topicsOf } from './leaders.ts'
import { errorType, type KafkaLink, type KafkaSession } from './link.ts'
import { inSyncConfig, withReplicas } from './replication.ts'

/** What a writer must know of a topic. */
export interface TopicShape {
  readonly name: string
  readonly partitions: number
  readonly maxBatchBytes: number
}

export interface Position extends TopicPartition {
  readonly offset: number
}

export async function listPartitions(link: KafkaLink, topic: string, patience: Patience): Promise<TopicPartition[]> {
  return link.use(patience, async (session) => partitionsOf(await session.cluster([topic]), topic))
}

async function configEntries(session: KafkaSession, name: string): Promise<ConfigEntries[]> {
  const resources = [{ type: kafkajs.ConfigResourceTypes.TOPIC, name }]
  const answer = await (await session.admin()).describeConfigs({ resources, includeSynonyms: false })
  return answer.resources[0]?.configEntries ?? []
}

export async function topicConfig(link: KafkaLink, name: string, patience: Patience): Promise<Map<string, string>> {
  const entries = await link.use(patience, (session) => configEntries(session, name))
  return new Map(entries.map(({ configName, configValue }) => [configName, configValue]))
}

function namedValues(config: Readonly<Record<string, string>>): { name: string; value: string }[] {
  return Object.entries(config).map(([name, value]) => ({ name, value }))
}

export async function changeTopicConfig(
  link: KafkaLink,
  name: string,
  changes: Readonly<Record<string, string>>,
  patience: Patience,
): Promise<void> {
  await link.use(patience, async (session) => {
    // The request replaces all of the topic's own settings, so it must repeat those that stay.
    const own = (await configEntries(session, name)).filter(
      (one) => one.configSource === kafkajs.ConfigSource.TOPIC_CONFIG,
    )
    const config = { ...Object.fromEntries(own.map((one) => [one.configName, one.configValue])), ...changes }
    const resources = [{ type: kafkajs.ConfigResourceTypes.TOPIC, name, configEntries: namedValues(config) }]
    await (await session.admin()).alterConfigs({ resources, validateOnly: false })
  })
}

export async function listTopics(link: KafkaLink, patience: Patience): Promise<string[]> {
  return link.use(patience, async (session) => (await session.admin()).listTopics())
}

/** Waits for the topic to exist. */
export async function describeTopic(link: KafkaLink, name: string, patience: Patience): Promise<TopicShape> {
  const partitions = (await listPartitions(link, name, patience)).length
  const config = await topicConfig(link, name, patience)
  return { name, partitions, maxBatchBytes: Number(config.get('max.message.bytes')) }
}

/** Each partition's first offset, the one after its last committed record, or the first at or after a time (-1 if none). */
export async function offsetsAt(
  session: KafkaSession,
  partitions: readonly TopicPartition[],
  where: 'start' | 'end' | number,
): Promise<Position[]> {
  const cluster = await session.cluster(topicsOf(partitions))
  const from = typeof where === 'number' ? { fromTimestamp: where } : { fromBeginning: where === 'start' }
  const topics = await cluster.fetchTopicsOffset(byTopic(partitions).map((topic) => ({ ...topic, ...from })))
  return topics.flatMap(({ topic, partitions: found }) =>
    found.map(({ partition, offset }) => ({ topic, partition, offset: Number(offset) })),
  )
}

export interface TopicDefinition {
  readonly name: string
  readonly partitions: number
  readonly config: Readonly<Record<string, string>>
}

/** Creates those that are missing, as safely replicated as the cluster allows, and returns their names. */
export async function createTopics(
  link: KafkaLink,
  definitions: readonly TopicDefinition[],
  patience: Patience,
  replicas?: number,
): Promise<string[]> {
  return link.use(patience, async (session) => {
    const admin = await session.admin()
    const existing = await admin.listTopics()
    const missing = definitions.filter(({ name }) => !existing.includes(name))
    if (missing.length === 0) return []
    await withReplicas(admin, replicas, (replicationFactor) => {
      const topics = missing.map(({ name, partitions, config }) => ({
        topic: name,
        numPartitions: partitions,
        replicationFactor,
        configEntries: namedValues({ ...inSyncConfig(replicationFactor), ...config }),
      }))
      return admin.createTopics({ topics, waitForLeaders: false })
    })
    return missing.map(({ name }) => name)
  })
}

export async function growTopic(link: KafkaLink, topic: string, count: number, patience: Patience): Promise<void> {
  await link
    .use(patience, async (session) => (await session.admin()).createPartitions({ topicPartitions: [{ topic, count }] }))
    .catch((error: unknown) => {
      // Another migration got there first.
      if (errorType(error) !== 'INVALID_PARTITIONS') throw error
    })
}
