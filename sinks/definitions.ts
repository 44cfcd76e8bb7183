import { clusterOf, statementFor } from '../runtime/clickhouse-cluster.ts'
import { inSyncConfig, SAFE_REPLICAS } from '../runtime/kafka/replication.ts'
import { createDatabase, type MigrateSettings } from './migrate.ts'
import { type RetentionSettings, retentionConfig, topicSpans } from './retention.ts'
import { CREATE_LEDGER, markApplied } from './schema/ledger.ts'
import { allSteps } from './schema/migrations.ts'
import { retentionStatements } from './schema/retention.ts'
import { storageName } from './schema/storage.ts'
import { DEFAULT_PARTITIONS, topicDefinitions } from './schema/topics.ts'

/** Shell commands for an administrator of Kafka. */
export function topicScript(settings: MigrateSettings & RetentionSettings): string {
  const { KAFKA_BROKERS, TOPIC_PREFIX, KAFKA_PARTITIONS, KAFKA_REPLICATION_FACTOR: replicas = SAFE_REPLICAS } = settings
  const server = `--bootstrap-server ${KAFKA_BROKERS.join(',')}`
  const pairs = (config: object): string[] => Object.entries(config).map(([name, value]) => `${name}=${value}`)
  const creations = topicDefinitions(TOPIC_PREFIX, KAFKA_PARTITIONS ?? DEFAULT_PARTITIONS).map((topic) =>
    [
      `kafka-topics.sh ${server} --create --if-not-exists`,
      `--topic ${topic.name} --partitions ${topic.partitions} --replication-factor ${replicas}`,
      ...pairs({ ...inSyncConfig(replicas), ...topic.config }).map((pair) => `--config ${pair}`),
    ].join(' '),
  )
  // Commands of their own, as the topics may exist already.
  const retentions = [...topicSpans(TOPIC_PREFIX, settings)].map(
    ([name, span]) =>
      `kafka-configs.sh ${server} --alter --entity-type topics --entity-name ${name} --add-config ${pairs(retentionConfig(span))}`,
  )
  return [...creations, ...retentions].join('\n')
}

/** SQL for an administrator of ClickHouse. It brings a database of any earlier release up to date. */
export function sqlScript(settings: MigrateSettings & RetentionSettings): string {
  const { CLICKHOUSE_DATABASE, RETENTION_VIEWS } = settings
  const statements = [
    createDatabase(CLICKHOUSE_DATABASE),
    `USE \`${CLICKHOUSE_DATABASE}\``,
    CREATE_LEDGER,
    ...allSteps().flatMap((step) => [...step.statements, markApplied(step)]),
    ...[...(RETENTION_VIEWS ?? [])].flatMap(([{ name }, span]) => retentionStatements(storageName(name), span)),
  ]
  return statements.map((statement) => `${statementFor(clusterOf(settings), statement).trim()};`).join('\n\n')
}
