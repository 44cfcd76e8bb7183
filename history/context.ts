import type { Protocol } from '../processors/decoder.ts'
import { topicName } from '../proto/topics.ts'
import { clickhouseErrorType, clickhouseSettings, type Database, withDatabase } from '../runtime/clickhouse.ts'
import { Failure } from '../runtime/errors.ts'
import { type KafkaLink, withKafka } from '../runtime/kafka/link.ts'
import { kafkaSettings } from '../runtime/kafka/settings.ts'
import { briefly, type Patience } from '../runtime/outage.ts'
import type { SettingValues } from '../runtime/settings.ts'

export const historySettings = { ...kafkaSettings, ...clickhouseSettings }
export type HistorySettings = SettingValues<typeof historySettings>

/** Says which step is under way and, where that can be known, how far it has come. */
export type ShowProgress = (step: string, done?: number, total?: number) => void

/** What the caller brings to an audit or a replay. */
export interface Job {
  /** Today's decoders. */
  readonly protocols: readonly Protocol[]
  readonly signal: AbortSignal
  readonly progress?: ShowProgress
}

/** A job at work on the pipeline whose rows it reads or writes. */
export interface Context {
  readonly link: KafkaLink
  readonly database: Database
  readonly prefix: string
  /** The pipeline's own, unless it is a copy of another. */
  readonly rawTopic: string
  readonly protocols: readonly Protocol[]
  readonly patience: Patience
  readonly progress: ShowProgress
}

/** Long work is not thrown away for a server's restart. */
const LONGEST_OUTAGE_MS = 5 * 60_000

export async function withContext<Result>(
  settings: HistorySettings,
  { protocols, signal, progress = (): void => {} }: Job,
  work: (context: Context) => Promise<Result>,
  { mayLackDatabase = false } = {},
): Promise<Result> {
  return withKafka(settings, (link) =>
    withDatabase(settings, async (database) => {
      // A wrong address shows at once.
      await link.use(briefly(signal), (session) => session.cluster())
      await database.execute('SELECT 1', briefly(signal)).catch((error: unknown) => {
        if (clickhouseErrorType(error) !== 'UNKNOWN_DATABASE') throw error
        if (mayLackDatabase) return
        throw new Failure(
          `There is no database ${database.name}. \`fleetstream migrate\` creates it, and \`fleetstream replay\` fills it.`,
        )
      })
      const prefix = settings.TOPIC_PREFIX
      const patience = { signal, giveUpAfterMs: LONGEST_OUTAGE_MS }
      return work({ link, database, prefix, rawTopic: topicName(prefix, 'raw'), protocols, patience, progress })
    }),
  )
}
