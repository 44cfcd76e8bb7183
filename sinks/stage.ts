import { DERIVED_TOPICS, groupName, topicName } from '../proto/topics.ts'
import { clickhouseSettings, withDatabase } from '../runtime/clickhouse.ts'
import { consume } from '../runtime/kafka/consumer.ts'
import { withKafka } from '../runtime/kafka/link.ts'
import { kafkaSettings } from '../runtime/kafka/settings.ts'
import { watchConsumer } from '../runtime/kafka/watch.ts'
import { integer } from '../runtime/parsers.ts'
import { type SettingValues, setting } from '../runtime/settings.ts'
import { runTogether } from '../runtime/shutdown.ts'
import { hoursSettings, keepHoursFresh } from './hours/refresh.ts'
import { PendingInserts } from './pending.ts'
import { refuseNewerSchema } from './schema/ledger.ts'
import { refuseSplitData } from './schema/replicas.ts'

const LINGER_MS = 100

export const sinkSettings = {
  ...kafkaSettings,
  ...clickhouseSettings,
  ...hoursSettings,
  SINK_FLUSH_MS: setting('The longest that a row waits for its insert to fill.', integer(0, 60_000), '400'),
}

export async function runSink(settings: SettingValues<typeof sinkSettings>, signal: AbortSignal): Promise<void> {
  const prefix = settings.TOPIC_PREFIX
  const topics = DERIVED_TOPICS.map((kind) => topicName(prefix, kind))
  const group = groupName(prefix, 'sink')
  const health = watchConsumer(settings, { group, topics }, signal)
  const subscription = { group, topics, lingerMs: LINGER_MS, health }

  await withDatabase(settings, async (database) => {
    health.dependsOn('clickhouse', database.server, (patience) => database.execute('SELECT 1', patience))
    // Wrong credentials show now, not at the first row.
    await database.execute('SELECT 1', { signal }, { waitsFor: () => true })
    await refuseSplitData(database, settings.CLICKHOUSE_CLUSTER, { signal })
    await refuseNewerSchema(database, { signal })
    const insert = (stop: AbortSignal): Promise<void> =>
      withKafka(settings, (link) =>
        consume(settings, subscription, stop, async ({ batches, commit, patience }) => {
          const pending = new PendingInserts(database, link)
          const store = async (): Promise<void> => {
            await pending.flush(patience)
            await commit()
          }
          for await (const fetched of batches()) {
            for (const partition of fetched) await pending.add(partition, patience)
            // The first rows have waited through one fetch, and would have to wait through the next.
            if (pending.isDue(settings.SINK_FLUSH_MS - 2 * LINGER_MS)) await store()
          }
          await store()
        }),
      )
    await runTogether([insert, (stop) => keepHoursFresh(database, settings.HOURS_REFRESH, stop)], signal)
  })
}
