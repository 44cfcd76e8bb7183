import { StageHealth, type StageName } from '../health.ts'
import { aborted } from '../shutdown.ts'
import { partitionsOf } from './leaders.ts'
import { KafkaLink } from './link.ts'
import { expiredRecords } from './reader.ts'
import type { KafkaSettings } from './settings.ts'
import { offsetsAt } from './topics.ts'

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

export function watchConsumer(
  settings: KafkaSettings,
  { group, topics }: { readonly group: string; readonly topics: readonly string[] },
  signal: AbortSignal,
): StageHealth {
  const stage = group.slice(settings.TOPIC_PREFIX.length + 1) as StageName
  const health = watchStage(stage, settings, topics, signal)
  // A rate cannot see a counter rise that appears only then.
  for (const topic of topics) expiredRecords.inc({ topic }, 0)
  return health
}
