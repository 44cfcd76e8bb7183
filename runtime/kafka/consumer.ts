import type { StageHealth } from '../health.ts'
import { log } from '../log.ts'
import type { Patience } from '../outage.ts'
import { childController, drainDeadline, ignoreAbort, pause, runTogether } from '../shutdown.ts'
import { partitionKey } from './leaders.ts'
import { type KafkaLink, withKafka } from './link.ts'
import { Membership } from './membership.ts'
import { type Fetched, PartitionReader } from './reader.ts'
import type { KafkaSettings } from './settings.ts'
import type { Position } from './topics.ts'
import { watchConsumer } from './watch.ts'

const HEARTBEAT_MS = 1000
const LEAVE_TIMEOUT_MS = 2000

/** The partitions that are this member's until the group next changes. */
export interface Assignment {
  /** Where each of them starts. */
  readonly partitions: readonly Position[]
  /** For the work on a batch. It outlasts `batches` by the time to drain. */
  readonly patience: Patience
  /** Yields after every fetch, also an empty one. Ends at a rebalance or at shutdown. */
  batches(): AsyncGenerator<Fetched[]>
  /** Commits all that `batches` has yielded. Dying before this repeats the work; it cannot lose it. */
  commit(): Promise<void>
}

export interface Subscription {
  readonly group: string
  readonly topics: readonly string[]
  /** When it has caught up, a fetch gathers records for this long. */
  readonly lingerMs: number
  /** From `watchConsumer`, for a stage that waits for something else before it consumes. */
  readonly health?: StageHealth
}

type Work = (assignment: Assignment) => Promise<void>

/**
 * Calls `work` anew for each assignment, and again when it returns early, until `signal` aborts. An error ends
 * it: a consumer never idles.
 */
export async function consume(
  settings: KafkaSettings,
  subscription: Subscription,
  signal: AbortSignal,
  work: Work,
): Promise<void> {
  const { group, topics, lingerMs, health = watchConsumer(settings, subscription, signal) } = subscription
  await withKafka(settings, async (groupLink) => {
    const membership = new Membership(groupLink, group, topics)
    try {
      while (!signal.aborted) {
        const partitions = await membership.committed(await membership.join({ signal }), { signal })
        log.info({ group, partitions: partitions.length }, 'assigned partitions')
        await withKafka(settings, (link) => serve(membership, link, partitions, { lingerMs, health }, signal, work))
        health.working = false
      }
    } catch (error) {
      ignoreAbort(error)
    } finally {
      await membership.leave({ signal: AbortSignal.timeout(LEAVE_TIMEOUT_MS) }).catch(() => undefined)
    }
  })
}

async function serve(
  membership: Membership,
  fetchLink: KafkaLink,
  partitions: readonly Position[],
  { lingerMs, health }: { lingerMs: number; health: StageHealth },
  shutdown: AbortSignal,
  work: Work,
): Promise<void> {
  const beat = async (signal: AbortSignal): Promise<void> => {
    const patience = { signal: drainDeadline(signal) }
    do await pause(HEARTBEAT_MS, signal)
    while (!signal.aborted && (await membership.heartbeat(patience)))
  }

  const read = async (stop: AbortSignal): Promise<void> => {
    const revoked = childController(stop)
    const patience = { signal: drainDeadline(revoked.signal) }
    const reader = new PartitionReader(fetchLink, partitions, lingerMs)
    // Empty at first, so that a partition with nothing to read also gets an offset and shows no lag.
    const committed = new Map<string, number>()
    await work({
      partitions,
      patience,
      async *batches(): AsyncGenerator<Fetched[]> {
        health.working = true
        try {
          yield* reader.batches({ signal: revoked.signal })
        } catch (error) {
          ignoreAbort(error)
        }
        // A member with no partitions stands by.
        while (!revoked.signal.aborted) await pause(60_000, revoked.signal)
      },
      async commit(): Promise<void> {
        const moved = reader.positions.filter((position) => committed.get(partitionKey(position)) !== position.offset)
        if (moved.length > 0 && !(await membership.commit(moved, patience))) revoked.abort()
        for (const position of moved) committed.set(partitionKey(position), position.offset)
      },
    })
  }

  await runTogether([beat, read], shutdown)
}
