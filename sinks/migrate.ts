import { createHash } from 'node:crypto'
import { tables } from '../proto/records/index.ts'
import { topicName } from '../proto/topics.ts'
import { clickhouseErrorType, clickhouseSettings, type Database, withDatabase } from '../runtime/clickhouse.ts'
import { type KafkaLink, withKafka } from '../runtime/kafka/link.ts'
import { kafkaSettings } from '../runtime/kafka/settings.ts'
import { createTopics, growTopic, listPartitions } from '../runtime/kafka/topics.ts'
import { log } from '../runtime/log.ts'
import type { Patience } from '../runtime/outage.ts'
import { integer } from '../runtime/parsers.ts'
import { optionalSetting, type SettingValues } from '../runtime/settings.ts'
import { readMigrations } from './schema/migrations.ts'
import { storageName } from './schema/storage.ts'
import { DEFAULT_PARTITIONS, topicDefinitions } from './schema/topics.ts'
import { views } from './views/index.ts'
import { createView } from './views/view.ts'

export const migrateSettings = {
  ...kafkaSettings,
  KAFKA_PARTITIONS: optionalSetting(
    `Partitions of new topics (${DEFAULT_PARTITIONS} if left out). A higher number later grows the raw topic.`,
    integer(1, 10_000),
  ),
  ...clickhouseSettings,
}
type MigrateSettings = SettingValues<typeof migrateSettings>

const LEDGER = 'stored_migrations'

async function migrateTopics(link: KafkaLink, settings: MigrateSettings, patience: Patience): Promise<void> {
  const { TOPIC_PREFIX: prefix, KAFKA_PARTITIONS: wanted } = settings
  const created = await createTopics(link, topicDefinitions(prefix, wanted ?? DEFAULT_PARTITIONS), patience)
  if (created.length > 0) log.info({ topics: created }, 'created topics')

  const raw = topicName(prefix, 'raw')
  const present = (await listPartitions(link, raw, patience)).length
  if (wanted === undefined || wanted === present) return
  if (wanted < present) {
    log.warn({ topic: raw, partitions: present }, 'KAFKA_PARTITIONS is ignored: Kafka cannot take partitions away')
    return
  }
  await growTopic(link, raw, wanted, patience)
  log.info({ topic: raw, partitions: wanted }, 'added partitions')
}

async function migrateTables(database: Database, patience: Patience): Promise<void> {
  const names = async (sql: string): Promise<string[]> =>
    (await database.rows<{ name: string }>(sql, patience)).map(({ name }) => name)
  const apply = async (number: number, name: string, statements: readonly string[]): Promise<void> => {
    for (const statement of statements) await database.execute(statement, patience)
    await database.execute(`INSERT INTO ${LEDGER} SELECT {number:UInt32}, {name:String}, now64(6)`, patience, {
      params: { number, name },
    })
    log.info({ database: database.name, migration: name }, 'migrated')
  }

  const existing = await names('SHOW TABLES')
  if (!existing.includes(LEDGER)) {
    await database.execute(
      `CREATE TABLE IF NOT EXISTS ${LEDGER} (number UInt32, name String, applied_at DateTime64(6, 'UTC'))
       ENGINE = ReplacingMergeTree(applied_at) ORDER BY number`,
      patience,
    )
  }
  const applied = await database.rows<{ number: number; name: string }>(`SELECT * FROM ${LEDGER} FINAL`, patience)
  const migrations = readMigrations()
  // The newer release has made its own views, and ours would hide its columns.
  if (applied.some(({ number }) => number > migrations.length)) return

  // Running everything again brings back a table that someone dropped.
  const expected = [...tables.map(({ name }) => storageName(name)), ...views.map(({ name }) => name)]
  const done = new Set(expected.every((name) => existing.includes(name)) ? applied.map(({ name }) => name) : [])
  // Views hold no data, so they are simply made anew when their text has changed.
  const viewStatements = views.map(createView)
  const viewsName = `views-${createHash('sha256').update(viewStatements.join()).digest('hex').slice(0, 16)}`
  for (const { number, name, statements } of [
    ...migrations,
    { number: 0, name: viewsName, statements: viewStatements },
  ]) {
    if (!done.has(name)) await apply(number, name, statements)
  }
}

async function migrateDatabase(settings: MigrateSettings, patience: Patience): Promise<void> {
  await withDatabase(settings, async (database) => {
    // Asking first spares a user who may not create databases.
    await database.execute('SELECT 1', patience).catch(async (error: unknown) => {
      if (clickhouseErrorType(error) !== 'UNKNOWN_DATABASE') throw error
      const create = `CREATE DATABASE IF NOT EXISTS \`${database.name}\``
      await withDatabase(settings, (server) => server.execute(create, patience), { enter: false })
    })
    await migrateTables(database, patience)
  })
}

/** Creates or upgrades topics and tables. Safe to repeat, to interrupt, and to run twice at once. */
export async function migrate(settings: MigrateSettings, patience: Patience): Promise<void> {
  await withKafka(settings, (link) => migrateTopics(link, settings, patience))
  await migrateDatabase(settings, patience)
}
