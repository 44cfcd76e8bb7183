import kafkajs, { type Admin } from 'kafkajs'
import { Failure } from '../errors.ts'
import { integer } from '../parsers.ts'
import { optionalSetting } from '../settings.ts'
import { errorType } from './link.ts'

export const SAFE_REPLICAS = 3

export const replicationSettings = {
  KAFKA_REPLICATION_FACTOR: optionalSetting(
    `Copies of each new topic. Default: ${SAFE_REPLICAS}, or fewer when the cluster is set up with fewer brokers`,
    integer(1, 100),
  ),
}

/** Of three copies one may be away, and two still hold whatever was acknowledged. */
export function inSyncConfig(replicas: number): Record<string, string> {
  return { 'min.insync.replicas': replicas >= SAFE_REPLICAS ? '2' : '1' }
}

/**
 * The least number of brokers that the cluster is meant to have. Those that answer may be only the first to start, but
 * no consumer group works until there are as many as the offsets topic wants.
 */
async function intendedBrokers(admin: Admin): Promise<number> {
  const { brokers } = await admin.describeCluster()
  if (brokers.length >= SAFE_REPLICAS) return brokers.length
  if (!brokers[0]) throw new kafkajs.KafkaJSError('no broker is ready')
  const configNames = ['offsets.topic.replication.factor', 'default.replication.factor']
  const resources = [{ type: kafkajs.ConfigResourceTypes.BROKER, name: `${brokers[0].nodeId}`, configNames }]
  const answer = await admin.describeConfigs({ resources, includeSynonyms: false }).catch((error: unknown) => {
    if (errorType(error) !== 'CLUSTER_AUTHORIZATION_FAILED') throw error
    throw new Failure(
      `Kafka shows ${brokers.length} of its brokers, and this user may not ask whether that is all: set KAFKA_REPLICATION_FACTOR.`,
    )
  })
  const factors = answer.resources[0]?.configEntries.map(({ configValue }) => Number(configValue) || 0) ?? []
  return Math.max(brokers.length, ...factors)
}

/**
 * Calls `create` with the most replicas that the cluster takes. Kafka also places replicas on brokers that it knows
 * and that are down, so the safe number is tried first. Brokers that it has yet to meet are waited for.
 */
export async function withReplicas(
  admin: Admin,
  wanted: number | undefined,
  create: (replicas: number) => Promise<unknown>,
): Promise<void> {
  for (let replicas = wanted ?? SAFE_REPLICAS; ; replicas--) {
    try {
      await create(replicas)
      return
    } catch (error) {
      if (errorType(error) !== 'INVALID_REPLICATION_FACTOR') throw error
    }
    if (replicas <= (wanted ?? (await intendedBrokers(admin)))) {
      throw new kafkajs.KafkaJSError(
        `it has too few brokers for ${replicas} copies of a topic; start the others, or set KAFKA_REPLICATION_FACTOR lower`,
      )
    }
  }
}
