import { topicName } from '../proto/topics.ts'
import { clickhouseErrorType, clickhouseSettings, type Database, withDatabase } from '../runtime/clickhouse.ts'
import { type KafkaLink, withKafka } from '../runtime/kafka/link.ts'
import { replicationSettings } from '../runtime/kafka/replication.ts'
import { kafkaSettings } from '../runtime/kafka/settings.ts'
import { createTopics, growTopic, listPartitions } from '../runtime/kafka/topics.ts'
import { log } from '../runtime/log.ts'
import type { Patience } from '../runtime/outage.ts'
import { integer } from '../runtime/parsers.ts'
import { optionalSetting, type SettingValues } from '../runtime/settings.ts'
import { declaredCatalogue, presentCatalogue } from './schema/differences.ts'
import { CREATE_LEDGER, markApplied, readLedger, refuseNewerSchema } from './schema/ledger.ts'
import { allSteps } from './schema/migrations.ts'
import { refuseSplitData } from './schema/replicas.ts'
import { DEFAULT_PARTITIONS, eventPartitions, topicDefinitions } from './schema/topics.ts'

export const migrateSettings = {
  ...kafkaSettings,
  KAFKA_PARTITIONS: optionalSetting(
    `Partitions of new topics (${DEFAULT_PARTITIONS} if left out). A higher number later grows the raw topic.`,
    integer(1, 10_000),
  ),
  ...replicationSettings,
  ...clickhouseSettings,
}
export type MigrateSettings = SettingValues<typeof migrateSettings>

export function createDatabase(name: string): string {
  return `CREATE DATABASE IF NOT EXISTS \`${name}\``
}

async function migrateTopics(link: KafkaLink, settings: MigrateSettings, patience: Patience): Promise<string[]> {
  const { TOPIC_PREFIX: prefix, KAFKA_PARTITIONS: wanted } = settings
  const definitions = topicDefinitions(prefix, wanted ?? DEFAULT_PARTITIONS, await eventPartitions(link, patience))
  const created = await createTopics(link, definitions, patience, settings.KAFKA_REPLICATION_FACTOR)
  if (created.length > 0) log.info({ topics: created }, 'created topics')

  const raw = topicName(prefix, 'raw')
  const present = (await listPartitions(link, raw, patience)).length
  if (wanted !== undefined && wanted < present) {
    log.warn({ topic: raw, partitions: present }, 'KAFKA_PARTITIONS is ignored: Kafka cannot take partitions away')
  } else if (wanted !== undefined && wanted > present) {
    await growTopic(link, raw, wanted, patience)
    log.info({ topic: raw, partitions: wanted }, 'added partitions')
  }
  return created
}

async function migrateTables(database: Database, patience: Patience): Promise<string[]> {
  // A later release has made its own views, and ours would hide its columns.
  if ((await refuseNewerSchema(database, patience)).length > 0) return []
  const present = await presentCatalogue(database, patience)
  const missing = [...declaredCatalogue().keys()].filter((name) => !present.has(name))
  // Running everything again brings back a table that someone dropped.
  const applied = missing.length === 0 ? await readLedger(database, patience) : []
  // That this replica has the database says nothing of the others.
  if (applied.length === 0 && database.cluster) await database.execute(createDatabase(database.name), patience)
  if (applied.length === 0) await database.execute(CREATE_LEDGER, patience)
  for (const step of allSteps()) {
    if (applied.some(({ name }) => name === step.name)) continue
    for (const statement of [...step.statements, markApplied(step)]) await database.execute(statement, patience)
    log.info({ database: database.name, migration: step.name }, 'migrated')
  }
  return missing
}

async function migrateDatabase(settings: MigrateSettings, patience: Patience): Promise<string[]> {
  const outside = (work: (server: Database) => Promise<void>): Promise<void> =>
    withDatabase(settings, work, { enter: false })
  await outside((server) => refuseSplitData(server, settings.CLICKHOUSE_CLUSTER, patience))
  return withDatabase(settings, async (database) => {
    // Asking first spares a user who may not create databases.
    await database.execute('SELECT 1', patience).catch(async (error: unknown) => {
      if (clickhouseErrorType(error) !== 'UNKNOWN_DATABASE') throw error
      await outside((server) => server.execute(createDatabase(database.name), patience))
    })
    return migrateTables(database, patience)
  })
}

/**
 * Creates or upgrades topics and tables, and names those that it created. Safe to repeat, to interrupt, and to run
 * twice at once.
 */
export async function migrate(settings: MigrateSettings, patience: Patience): Promise<string[]> {
  const topics = await withKafka(settings, (link) => migrateTopics(link, settings, patience))
  return [...topics, ...(await migrateDatabase(settings, patience))]
}
