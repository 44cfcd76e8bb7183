import kafkajs from 'kafkajs'
import type { Patience } from '../outage.ts'
import type { Coordinator, TopicPartition } from './internals.ts'
import { byTopic, partitionsOf } from './leaders.ts'
import { errorType, type KafkaLink, type KafkaSession } from './link.ts'
import { offsetsAt, type Position } from './topics.ts'

/** A member that is silent for this long loses its partitions. */
const SESSION_TIMEOUT_MS = 12_000
/** Longer than a heartbeat's interval and a drain together. */
const REBALANCE_TIMEOUT_MS = 15_000

const GENERATION_ENDED = new Set(['REBALANCE_IN_PROGRESS', 'ILLEGAL_GENERATION', 'UNKNOWN_MEMBER_ID'])

/** This process's place in a consumer group. */
export class Membership {
  readonly #link: KafkaLink
  readonly #groupId: string
  readonly #topics: string[]
  readonly #coordinators = new WeakMap<KafkaSession, Coordinator>()
  #memberId = ''
  #generationId = -1
  #partitionCount = 0

  constructor(link: KafkaLink, groupId: string, topics: readonly string[]) {
    this.#link = link
    this.#groupId = groupId
    this.#topics = [...topics]
  }

  /** Joins the group's next generation, and returns this member's partitions. */
  async join(patience: Patience): Promise<TopicPartition[]> {
    for (;;) {
      const partitions = await this.#ask(patience, (coordinator, session) => this.#joinOnce(coordinator, session))
      if (partitions) return partitions
    }
  }

  /** False when it is time to join again. */
  async heartbeat(patience: Patience): Promise<boolean> {
    const unchanged = await this.#ask(patience, async (coordinator, session) => {
      await coordinator.heartbeat(this.#credentials())
      return this.#countPartitions(await session.cluster(this.#topics)) === this.#partitionCount
    })
    return unchanged ?? false
  }

  /** Where the group left off, or the start of a partition that it has not read. */
  async committed(partitions: readonly TopicPartition[], patience: Patience): Promise<Position[]> {
    if (partitions.length === 0) return []
    return this.#link.use(patience, async (session) => {
      const positions = await committedOffsets(await this.#coordinator(session), this.#groupId, partitions)
      const unread = positions.filter(({ offset }) => offset < 0)
      const starts = unread.length > 0 ? await offsetsAt(session, unread, 'start') : []
      return [...positions.filter(({ offset }) => offset >= 0), ...starts]
    })
  }

  /** False when the partitions are no longer this member's. */
  async commit(positions: readonly Position[], patience: Patience): Promise<boolean> {
    const topics = byTopic(positions.map((position) => ({ ...position, offset: `${position.offset}` })))
    const done = await this.#ask(patience, (coordinator) =>
      coordinator.offsetCommit({ ...this.#credentials(), topics }),
    )
    return done !== undefined
  }

  /** Saves the others the wait for the session to time out. */
  async leave(patience: Patience): Promise<void> {
    if (this.#memberId !== '') await this.#ask(patience, (coordinator) => coordinator.leaveGroup(this.#credentials()))
  }

  #credentials(): { groupId: string; memberId: string; groupGenerationId: number } {
    return { groupId: this.#groupId, memberId: this.#memberId, groupGenerationId: this.#generationId }
  }

  #countPartitions(cluster: kafkajs.Cluster): number {
    return this.#topics.flatMap((topic) => partitionsOf(cluster, topic)).length
  }

  async #coordinator(session: KafkaSession): Promise<Coordinator> {
    const known = this.#coordinators.get(session)
    if (known) return known
    const cluster = await session.cluster(this.#topics)
    const coordinator = (await cluster.findGroupCoordinator({ groupId: this.#groupId })) as Coordinator
    this.#coordinators.set(session, coordinator)
    return coordinator
  }

  /** Undefined when the generation has ended. */
  async #ask<Answer>(
    patience: Patience,
    request: (coordinator: Coordinator, session: KafkaSession) => Promise<Answer>,
  ): Promise<Answer | undefined> {
    try {
      return await this.#link.use(patience, async (session) => request(await this.#coordinator(session), session))
    } catch (error) {
      if (!GENERATION_ENDED.has(errorType(error) ?? '')) throw error
      if (errorType(error) === 'UNKNOWN_MEMBER_ID') this.#memberId = ''
      return undefined
    }
  }

  async #joinOnce(coordinator: Coordinator, session: KafkaSession): Promise<TopicPartition[]> {
    const cluster = await session.cluster(this.#topics)
    const assigner = kafkajs.PartitionAssigners.roundRobin({
      cluster,
      groupId: this.#groupId,
      logger: session.kafka.logger(),
    })
    const { generationId, memberId, leaderId, members } = await coordinator.joinGroup({
      ...this.#credentials(),
      sessionTimeout: SESSION_TIMEOUT_MS,
      rebalanceTimeout: REBALANCE_TIMEOUT_MS,
      groupProtocols: [assigner.protocol({ topics: this.#topics })],
    })
    this.#memberId = memberId
    this.#generationId = generationId
    this.#partitionCount = this.#countPartitions(cluster)
    const groupAssignment = leaderId === memberId ? await assigner.assign({ members, topics: this.#topics }) : []
    const { memberAssignment } = await coordinator.syncGroup({ ...this.#credentials(), generationId, groupAssignment })
    const assignment = kafkajs.AssignerProtocol.MemberAssignment.decode(memberAssignment)?.assignment ?? {}
    return Object.entries(assignment).flatMap(([topic, numbers]) => numbers.map((partition) => ({ topic, partition })))
  }
}

/** A group's committed offsets: -1 where it has none. */
export async function committedOffsets(
  coordinator: kafkajs.Broker,
  groupId: string,
  partitions: readonly TopicPartition[],
): Promise<Position[]> {
  const topics = byTopic(partitions.map((partition) => ({ ...partition, offset: '' })))
  const { responses } = await coordinator.offsetFetch({ groupId, topics })
  return responses.flatMap(({ topic, partitions: found }) =>
    found.map(({ partition, offset }) => ({ topic, partition, offset: Number(offset) })),
  )
}
