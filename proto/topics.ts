/** The topics that hold decoded rows, without the pipeline's prefix. */
export const DERIVED_TOPICS = ['telemetry', 'events', 'dead-letters'] as const
export type DerivedTopic = (typeof DERIVED_TOPICS)[number]
export type TopicKind = 'raw' | DerivedTopic | 'task-state' | 'device-state'

export function topicName(prefix: string, kind: TopicKind): string {
  return `${prefix}.${kind}`
}

export type StageGroup = 'decode' | 'state' | 'sink'

export function groupName(prefix: string, stage: StageGroup): string {
  return `${prefix}.${stage}`
}
