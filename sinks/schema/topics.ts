import { MAX_KAFKA_BATCH_BYTES } from '../../proto/limits.ts'
import { DERIVED_TOPICS, topicName } from '../../proto/topics.ts'
import type { KafkaLink } from '../../runtime/kafka/link.ts'
import { listPartitions, listTopics, type TopicDefinition } from '../../runtime/kafka/topics.ts'
import type { Patience } from '../../runtime/outage.ts'

export const DEFAULT_PARTITIONS = 12
const FOR_EVER = '-1'
const HOUR_MS = 3600 * 1000
/** Decoded rows can be made again from raw. */
const DERIVED_RETENTION_MS = 7 * 24 * HOUR_MS

export const STATE_TOPICS = ['task-state', 'device-state'] as const

/** Kafka compacts only closed segments, and a new owner of a partition reads all that is left. */
const STATE_CONFIG = {
  'cleanup.policy': 'compact',
  'segment.ms': `${HOUR_MS}`,
  'segment.bytes': `${32 * 1024 * 1024}`,
  'delete.retention.ms': `${24 * HOUR_MS}`,
}

/** Undefined while there is no events topic. */
export async function eventPartitions(link: KafkaLink, patience: Patience): Promise<number | undefined> {
  const events = topicName(link.settings.TOPIC_PREFIX, 'events')
  if (!(await listTopics(link, patience)).includes(events)) return undefined
  return (await listPartitions(link, events, patience)).length
}

/** The state topics are partitioned like the events topic, which may exist already. */
export function topicDefinitions(prefix: string, partitions: number, statePartitions = partitions): TopicDefinition[] {
  const log = {
    'cleanup.policy': 'delete',
    'max.message.bytes': `${MAX_KAFKA_BATCH_BYTES}`,
    'message.timestamp.type': 'CreateTime',
    'retention.bytes': FOR_EVER,
  }
  return [
    { name: topicName(prefix, 'raw'), partitions, config: { ...log, 'retention.ms': FOR_EVER } },
    ...DERIVED_TOPICS.map((kind) => ({
      name: topicName(prefix, kind),
      partitions: kind === 'dead-letters' ? 1 : partitions,
      config: { ...log, 'retention.ms': `${DERIVED_RETENTION_MS}` },
    })),
    ...STATE_TOPICS.map((kind) => ({
      name: topicName(prefix, kind),
      partitions: statePartitions,
      config: STATE_CONFIG,
    })),
    // Each bridge reads all of it as it starts, and Kafka compacts only closed segments.
    {
      name: topicName(prefix, 'bridges'),
      partitions: 1,
      config: { 'cleanup.policy': 'compact', 'segment.ms': `${HOUR_MS}` },
    },
  ]
}
