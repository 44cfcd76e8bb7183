import kafkajs, { type Cluster } from 'kafkajs'
import { messageOf } from '../errors.ts'

const DENIED: Readonly<Record<string, string>> = {
  GROUP_AUTHORIZATION_FAILED: 'consumer group',
  TRANSACTIONAL_ID_AUTHORIZATION_FAILED: 'transactional id',
}

/** kafkajs reports every refusal to name a coordinator as "not found", so a missing ACL would pass for an outage. */
export function reportCoordinatorRefusals(cluster: Cluster): Cluster {
  const find = cluster.findGroupCoordinator.bind(cluster)
  cluster.findGroupCoordinator = async (key) => {
    try {
      return await find(key)
    } catch (notFound) {
      if (!messageOf(notFound).includes('Failed to find group coordinator')) throw notFound
      const asked = async (): Promise<unknown> => {
        const broker = await cluster.findControllerBroker()
        return Reflect.get(broker, 'findGroupCoordinator').call(broker, { coordinatorType: 0, ...key })
      }
      const denied = await asked().then(
        () => undefined,
        (error: { type?: string }) => DENIED[error.type ?? ''],
      )
      throw denied
        ? new kafkajs.KafkaJSNonRetriableError(`this user may not use the ${denied} ${key.groupId}`)
        : notFound
    }
  }
  return cluster
}
