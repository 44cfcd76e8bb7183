import { question, StageHealth, type StageName } from '../health.ts'
import { gauge } from '../metrics.ts'
import { aborted } from '../shutdown.ts'
import { groupLag } from './lag.ts'
import { partitionsOf } from './leaders.ts'
import { KafkaLink } from './link.ts'
import { expiredRecords } from './reader.ts'
import type { KafkaSettings } from './settings.ts'
import { offsetsAt } from './topics.ts'

const lagMessages = gauge('consumer_lag_messages', "Kafka messages that the stage's group has not finished.", ['stage'])
const lagSeconds = gauge('consumer_lag_seconds', 'The age of the oldest of those messages, or 0.', ['stage'])

/** Questions never wait behind a stage's work, and one that times out does not cut the stage's connections. */
function ownLink(settings: KafkaSettings, signal: AbortSignal): KafkaLink {
  const link = new KafkaLink(settings)
  void aborted(signal).then(() => link.close())
  return link
}

/** A stage that needs the leader of every partition of these topics. */
export function watchStage(
  stage: StageName,
  settings: KafkaSettings,
  topics: readonly string[],
  signal: AbortSignal,
): StageHealth {
  const health = new StageHealth(stage, signal)
  const link = ownLink(settings, signal)
  health.dependsOn('kafka', link.server, (patience) =>
    link.use(patience, async (session) => {
      const cluster = await session.cluster(topics)
      const partitions = topics.flatMap((topic) => partitionsOf(cluster, topic))
      await offsetsAt(session, partitions, 'end')
    }),
  )
  return health
}

/** Its lag comes from the group's committed offsets, so it is right whatever the stage is stuck on. */
export function watchConsumer(
  settings: KafkaSettings,
  { group, topics }: { readonly group: string; readonly topics: readonly string[] },
  signal: AbortSignal,
): StageHealth {
  const stage = group.slice(settings.TOPIC_PREFIX.length + 1) as StageName
  const health = watchStage(stage, settings, topics, signal)
  const link = ownLink(settings, signal)
  const askLag = question((patience) => groupLag(link, group, topics, patience))
  health.measure = async (): Promise<void> => {
    const lag = await askLag().catch(() => undefined)
    if (lag) {
      lagMessages.set({ stage }, lag.messages)
      lagSeconds.set({ stage }, lag.seconds)
    } else {
      // Unknown is neither zero nor the last value.
      lagMessages.remove({ stage })
      lagSeconds.remove({ stage })
    }
  }
  // A rate cannot see a counter rise that appears only then.
  for (const topic of topics) expiredRecords.inc({ topic }, 0)
  return health
}
