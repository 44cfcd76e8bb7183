import type { Patience } from '../outage.ts'
import { committedBatches, readRecords, splitBatches } from './batch-reader.ts'
import { errorFromCode, fetch } from './internals.ts'
import { askLeaders } from './leaders.ts'
import type { KafkaLink } from './link.ts'
import { groupProgress } from './progress.ts'
import type { Position } from './topics.ts'

/** A fetch gives its first batch whole, whatever the limit. */
const ONE_BATCH = { maxWaitTime: 0, minBytes: 0, maxBytes: 1 }
const OFFSET_OUT_OF_RANGE = 1

export interface Lag {
  /** Kafka records that the group has not committed. */
  readonly messages: number
  /** The age of the oldest of them. Zero when there is none, however long the fleet has been silent. */
  readonly seconds: number
  /** Records that Kafka deleted before the group read them. */
  readonly missed: number
  /** Records that the group has left behind it. Two readings give a rate. */
  readonly passed: number
}

/** The earliest timestamp of the records at these positions. */
export async function earliestTime(
  link: KafkaLink,
  positions: readonly Position[],
  patience: Patience,
): Promise<number | undefined> {
  const times: number[] = []
  for (const position of positions) {
    const answers = await link.use(patience, async (session) => {
      const all = (await askLeaders(session, [position], (leader, led) => fetch(leader, led, ONE_BATCH))).flat()
      // Retention may have taken the record a moment ago.
      const refused = all.find(({ errorCode }) => errorCode !== 0 && errorCode !== OFFSET_OUT_OF_RANGE)
      if (refused) throw errorFromCode(refused.errorCode)
      return all
    })
    for (const { bytes, aborted } of answers) {
      const [record] = readRecords(committedBatches(splitBatches(bytes), aborted), position.offset, Infinity)
      if (record) times.push(record.timestamp)
    }
  }
  return times.length > 0 ? Math.min(...times) : undefined
}

/** How far a consumer group is behind in these topics. It needs no member to be running. */
export async function groupLag(
  link: KafkaLink,
  groupId: string,
  topics: readonly string[],
  patience: Patience,
): Promise<Lag> {
  const progress = await groupProgress(link, groupId, topics, patience)
  const next = progress.map((one) => ({ ...one, offset: Math.max(one.committed, one.start) }))
  const waiting = next.filter(({ offset, end }) => offset < end)
  const oldest = await earliestTime(link, waiting, patience)
  return {
    messages: waiting.reduce((sum, { offset, end }) => sum + end - offset, 0),
    seconds: oldest === undefined ? 0 : Math.max(Date.now() - oldest, 0) / 1000,
    passed: next.reduce((sum, { offset }) => sum + offset, 0),
    missed: next.reduce((sum, { offset, committed }) => sum + offset - committed, 0),
  }
}

/** The host of each member of a group. One that died stays listed until its session times out. */
export async function groupMembers(link: KafkaLink, groupId: string, patience: Patience): Promise<string[]> {
  const { groups } = await link.use(patience, async (session) => (await session.admin()).describeGroups([groupId]))
  return groups.flatMap(({ members }) => members.map(({ clientHost }) => clientHost.replace(/^\//, '')))
}
