/** The topics that hold decoded rows, without the pipeline's prefix. */
export const DERIVED_TOPICS = ['telemetry', 'events', 'dead-letters'] as const
export type DerivedTopic = (typeof DERIVED_TOPICS)[number]
export const TOPIC_KINDS = ['raw', ...DERIVED_TOPICS, 'task-state', 'device-state', 'bridges'] as const
export type TopicKind = (typeof TOPIC_KINDS)[number]

export function topicName(prefix: string, kind: TopicKind): string {
  return `${prefix}.${kind}`
}

export type StageGroup = 'decode' | 'state' | 'sink'

/** What each stage's consumer group reads. */
export const STAGE_INPUTS: Readonly<Record<StageGroup, readonly TopicKind[]>> = {
  decode: ['raw'],
  state: ['events'],
  sink: DERIVED_TOPICS,
}

export function groupName(prefix: string, stage: StageGroup): string {
  return `${prefix}.${stage}`
}
