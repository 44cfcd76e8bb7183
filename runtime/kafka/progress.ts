import type { Patience } from '../outage.ts'
import type { TopicPartition } from './internals.ts'
import { partitionKey, partitionsOf } from './leaders.ts'
import type { KafkaLink } from './link.ts'
import { committedOffsets } from './membership.ts'
import { offsetsAt, type Position } from './topics.ts'

export interface GroupProgress extends TopicPartition {
  readonly start: number
  /** The group's next offset: `start` if it has read nothing, and lower if retention has overtaken it. */
  readonly committed: number
  readonly end: number
}

function byPartition(positions: readonly Position[]): Map<string, number> {
  return new Map(positions.map((position) => [partitionKey(position), position.offset]))
}

/** How far a consumer group has come in each partition of these topics. */
export async function groupProgress(
  link: KafkaLink,
  groupId: string,
  topics: readonly string[],
  patience: Patience,
): Promise<GroupProgress[]> {
  return link.use(patience, async (session) => {
    const cluster = await session.cluster(topics)
    const partitions = topics.flatMap((topic) => partitionsOf(cluster, topic))
    const commits = byPartition(
      await committedOffsets(await cluster.findGroupCoordinator({ groupId }), groupId, partitions),
    )
    const starts = byPartition(await offsetsAt(session, partitions, 'start'))
    const ends = byPartition(await offsetsAt(session, partitions, 'end'))
    return partitions.map((partition) => {
      const key = partitionKey(partition)
      const [start = 0, committed = -1, end = 0] = [starts.get(key), commits.get(key), ends.get(key)]
      return { ...partition, start, committed: committed < 0 ? start : committed, end }
    })
  })
}
