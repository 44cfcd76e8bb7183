import { clusterOf, statementFor } from '../runtime/clickhouse-cluster.ts'
import { inSyncConfig, SAFE_REPLICAS } from '../runtime/kafka/replication.ts'
import { createDatabase, type MigrateSettings } from './migrate.ts'
import { CREATE_LEDGER, markApplied } from './schema/ledger.ts'
import { allSteps } from './schema/migrations.ts'
import { DEFAULT_PARTITIONS, topicDefinitions } from './schema/topics.ts'

/** Shell commands for an administrator of Kafka. */
export function topicScript(settings: MigrateSettings): string {
  const { KAFKA_BROKERS, TOPIC_PREFIX, KAFKA_PARTITIONS, KAFKA_REPLICATION_FACTOR: replicas = SAFE_REPLICAS } = settings
  const commands = topicDefinitions(TOPIC_PREFIX, KAFKA_PARTITIONS ?? DEFAULT_PARTITIONS).map((topic) => {
    const config = Object.entries({ ...inSyncConfig(replicas), ...topic.config })
    return [
      `kafka-topics.sh --bootstrap-server ${KAFKA_BROKERS.join(',')} --create --if-not-exists`,
      `--topic ${topic.name} --partitions ${topic.partitions} --replication-factor ${replicas}`,
      ...config.map(([name, value]) => `--config ${name}=${value}`),
    ].join(' ')
  })
  return commands.join('\n')
}

/** SQL for an administrator of ClickHouse. It brings a database of any earlier release up to date. */
export function sqlScript(settings: MigrateSettings): string {
  const { CLICKHOUSE_DATABASE } = settings
  const steps = allSteps().flatMap((step) => [...step.statements, markApplied(step)])
  const statements = [createDatabase(CLICKHOUSE_DATABASE), `USE \`${CLICKHOUSE_DATABASE}\``, CREATE_LEDGER, ...steps]
  return statements.map((statement) => `${statementFor(clusterOf(settings), statement).trim()};`).join('\n\n')
}
