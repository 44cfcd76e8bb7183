import { MQTT_HEADER } from '../../proto/raw.ts'
import { DERIVED_TOPICS, groupName, type TopicKind } from '../../proto/topics.ts'
import { groupProgress } from '../../runtime/kafka/progress.ts'
import type { Pipeline } from '../support/pipeline.ts'

const TOPICS_READ = { decode: ['raw'], sink: DERIVED_TOPICS } satisfies Record<string, readonly TopicKind[]>
export type Group = keyof typeof TOPICS_READ

/** A group's committed offsets, and the records that still await it, summed over its partitions. */
export async function progressOf(pipeline: Pipeline, group: Group) {
  const topics = TOPICS_READ[group].map((kind) => pipeline.topic(kind))
  const partitions = await groupProgress(pipeline.kafka, groupName(pipeline.prefix, group), topics, pipeline.patience)
  const committed = partitions.reduce((sum, partition) => sum + partition.committed, 0)
  return { committed, lag: partitions.reduce((sum, { end }) => sum + end, 0) - committed }
}

/** How many raw records the broker marked as sent before. */
export async function redeliveries(pipeline: Pipeline) {
  return (await pipeline.records('raw')).filter((record) => record.header(MQTT_HEADER)?.includes('dup=1')).length
}
