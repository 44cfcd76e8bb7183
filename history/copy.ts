import { runState, stateSettings } from '../processors/state/stage.ts'
import { topicName } from '../proto/topics.ts'
import { Failure, UsageError } from '../runtime/errors.ts'
import { listTopics } from '../runtime/kafka/topics.ts'
import type { SettingValues } from '../runtime/settings.ts'
import { runTogether, type Service } from '../runtime/shutdown.ts'
import { migrate, migrateSettings } from '../sinks/migrate.ts'
import { presentCatalogue } from '../sinks/schema/differences.ts'
import { runSink, sinkSettings } from '../sinks/stage.ts'
import { type Context, type Job, withContext } from './context.ts'
import { planRange } from './raw-range.ts'
import { planReplay, type ReplayReport, replayRange } from './replay.ts'
import type { Manner } from './rewrite.ts'
import type { Selection } from './selection.ts'
import { awaitStage } from './stage-progress.ts'

export const copySettings = { ...migrateSettings, ...sinkSettings, ...stateSettings }

export interface Target {
  readonly prefix: string
  readonly database: string
}

/** An earlier copy may be continued: it has its topics, and an empty raw topic. Anything else belongs to someone. */
async function refuseOccupied(context: Context): Promise<void> {
  const { link, database, prefix, patience } = context
  const rawTopic = topicName(prefix, 'raw')
  if (!(await listTopics(link, patience)).includes(rawTopic)) {
    if ((await presentCatalogue(database, patience)).size === 0) return
    throw new Failure(
      `The database ${database.name} holds tables already. Drop it, or choose another with --into-database.`,
    )
  }
  if ((await planRange({ ...context, rawTopic }, {})).spans.some(({ end }) => end > 0)) {
    throw new Failure(`${rawTopic} has records, so ${prefix} is a pipeline of its own. Choose another prefix.`)
  }
}

/** Runs a stage for as long as `work` takes. */
async function beside<Result>(
  stage: Service,
  context: Context,
  work: (context: Context) => Promise<Result>,
): Promise<Result> {
  const results: Result[] = []
  const job: Service = async (signal) =>
    void results.push(await work({ ...context, patience: { ...context.patience, signal } }))
  await runTogether([stage, job], context.patience.signal)
  context.patience.signal.throwIfAborted()
  if (results.length === 0) throw new Failure('A stage of the copy ended before its work was done.')
  return results[0] as Result
}

/** Builds topics, task state and a database of their own from the live raw topic. It needs no other live part. */
export async function replayInto(
  live: SettingValues<typeof copySettings>,
  target: Target,
  job: Job,
  options: Selection & Omit<Manner, 'dryRun'>,
): Promise<ReplayReport> {
  if (target.prefix === live.TOPIC_PREFIX) throw new UsageError('--into must differ from TOPIC_PREFIX.')
  if (target.database === live.CLICKHOUSE_DATABASE) {
    throw new UsageError(
      `The copy cannot go to the live database ${target.database}. Choose another with --into-database.`,
    )
  }
  const settings = { ...live, TOPIC_PREFIX: target.prefix, CLICKHOUSE_DATABASE: target.database }
  const rawTopic = topicName(live.TOPIC_PREFIX, 'raw')

  const build = async (context: Context): Promise<ReplayReport> => {
    const range = await planReplay(context, options)
    await refuseOccupied(context)
    const partitions = live.KAFKA_PARTITIONS ?? range.spans.length
    await migrate({ ...settings, KAFKA_PARTITIONS: partitions }, context.patience)
    const report = await beside(
      (signal) => runSink(settings, signal),
      context,
      (one) => replayRange(one, range, options),
    )
    // Only now: a state stage that has caught up forgets old tasks, and then takes earlier events for history.
    await beside(
      (signal) => runState(settings, signal),
      context,
      (one) => awaitStage(one, 'state'),
    )
    return report
  }
  return withContext(settings, job, (context) => build({ ...context, rawTopic }), { mayLackDatabase: true })
}
