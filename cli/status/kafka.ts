import { Notes } from '../../bridge/notes.ts'
import { listBridges, type Presence } from '../../bridge/presence.ts'
import { groupName, STAGE_INPUTS, type StageGroup, TOPIC_KINDS, topicName } from '../../proto/topics.ts'
import { partitionBytes } from '../../runtime/kafka/internals.ts'
import { earliestTime, groupLag, groupMembers } from '../../runtime/kafka/lag.ts'
import { askLeaders, partitionKey } from '../../runtime/kafka/leaders.ts'
import type { KafkaLink } from '../../runtime/kafka/link.ts'
import { listPartitions, listTopics, offsetsAt, type Position } from '../../runtime/kafka/topics.ts'
import type { Patience } from '../../runtime/outage.ts'

export interface StageStatus {
  readonly stage: StageGroup
  readonly members: number
  readonly hosts: readonly string[]
  readonly lag_messages: number
  readonly lag_seconds: number
  readonly missed_messages: number
}

export interface TopicStatus {
  readonly topic: string
  readonly partitions: number
  /** Offsets held. In a compacted topic fewer records are left. */
  readonly messages: number
  /** Of one replica. Null for a user who may not describe the cluster. */
  readonly bytes: number | null
}

export interface KafkaStatus {
  readonly bridges: readonly (Omit<Presence, 'at'> & { readonly seen_at: string })[]
  readonly stages: readonly StageStatus[]
  /** From `complete_from` on, no partition has lost a record to retention. */
  readonly raw: { readonly oldest: string | null; readonly complete_from: string | null }
  readonly topics: readonly TopicStatus[]
}

type Extent = Position & { readonly end: number }

function isoTime(time: number | undefined): string | null {
  return time === undefined ? null : new Date(time).toISOString()
}

async function extentsOf(link: KafkaLink, topic: string, patience: Patience): Promise<Extent[]> {
  const partitions = await listPartitions(link, topic, patience)
  return link.use(patience, async (session) => {
    const starts = await offsetsAt(session, partitions, 'start')
    const ends = new Map((await offsetsAt(session, partitions, 'end')).map((end) => [partitionKey(end), end.offset]))
    return starts.map((start) => ({ ...start, end: ends.get(partitionKey(start)) ?? start.offset }))
  })
}

async function topicStatus(link: KafkaLink, topic: string, patience: Patience): Promise<TopicStatus> {
  const extents = await extentsOf(link, topic, patience)
  const sizes = (await link.use(patience, (session) => askLeaders(session, extents, partitionBytes))).flat()
  return {
    topic,
    partitions: extents.length,
    messages: extents.reduce((sum, { offset, end }) => sum + end - offset, 0),
    bytes: sizes.length > 0 ? sizes.reduce((sum, size) => sum + size) : null,
  }
}

async function rawReach(link: KafkaLink, topic: string, patience: Patience): Promise<KafkaStatus['raw']> {
  const held = (await extentsOf(link, topic, patience)).filter(({ offset, end }) => offset < end)
  const firsts: { time: number; trimmed: boolean }[] = []
  for (const extent of held) {
    const time = await earliestTime(link, [extent], patience)
    if (time !== undefined) firsts.push({ time, trimmed: extent.offset > 0 })
  }
  if (firsts.length === 0) return { oldest: null, complete_from: null }
  const oldest = Math.min(...firsts.map(({ time }) => time))
  const completeFrom = Math.max(...firsts.map(({ time, trimmed }) => (trimmed ? time : oldest)))
  return { oldest: isoTime(oldest), complete_from: isoTime(completeFrom) }
}

async function stageStatus(link: KafkaLink, stage: StageGroup, patience: Patience): Promise<StageStatus> {
  const prefix = link.settings.TOPIC_PREFIX
  const group = groupName(prefix, stage)
  const topics = STAGE_INPUTS[stage].map((kind) => topicName(prefix, kind))
  const { messages, seconds, missed } = await groupLag(link, group, topics, patience)
  const hosts = await groupMembers(link, group, patience)
  return { stage, members: hosts.length, hosts, lag_messages: messages, lag_seconds: seconds, missed_messages: missed }
}

export async function kafkaStatus(link: KafkaLink, patience: Patience): Promise<KafkaStatus> {
  const prefix = link.settings.TOPIC_PREFIX
  const raw = await rawReach(link, topicName(prefix, 'raw'), patience)
  const bridges = await listBridges(new Notes(link), patience)
  const stages: StageStatus[] = []
  for (const stage of Object.keys(STAGE_INPUTS) as StageGroup[]) stages.push(await stageStatus(link, stage, patience))
  const existing = await listTopics(link, patience)
  const topics: TopicStatus[] = []
  for (const topic of TOPIC_KINDS.map((kind) => topicName(prefix, kind))) {
    if (existing.includes(topic)) topics.push(await topicStatus(link, topic, patience))
  }
  return {
    bridges: bridges.map(({ at, ...bridge }) => ({ ...bridge, seen_at: new Date(at).toISOString() })),
    stages,
    raw,
    topics,
  }
}
