import type { IConnackPacket, MqttClient } from 'mqtt'
import { Failure } from '../runtime/errors.ts'
import { log } from '../runtime/log.ts'
import { subscriptionId } from './copies.ts'
import { overlap } from './filters.ts'

/** Resolves to false when the connection broke first. Fails when the broker grants less than QoS 1. */
function subscribe(client: MqttClient, filter: string, withId: boolean, server: string): Promise<boolean> {
  const properties = withId ? { subscriptionIdentifier: subscriptionId(filter) } : undefined
  return new Promise((resolve, reject) => {
    // QoS 2 would be acknowledged from memory. `rap: false` makes the retain flag mark a replay, and `rh: 1` asks
    // for replays only when the subscription is new.
    client.subscribe(filter, { qos: 1, rap: false, rh: 1, properties }, (error, _grants, answer) => {
      if (answer && answer.granted[0] !== 1) reject(new Failure(`${server} did not grant QoS 1 for ${filter}`))
      else resolve(!error)
    })
  })
}

/** Resolves to false when the connection broke first. What is queued for the filters is still delivered. */
export function unsubscribe(client: MqttClient, filters: readonly string[]): Promise<boolean> {
  return new Promise((resolve) => client.unsubscribe([...filters], (error) => resolve(!error)))
}

/** Subscribes before it unsubscribes, so that a topic which moves to another filter is never left out. */
export async function changeSubscriptions(
  client: MqttClient,
  { properties }: IConnackPacket,
  { wanted, removed }: { wanted: readonly string[]; removed: readonly string[] },
  server: string,
): Promise<boolean> {
  const overlapping = wanted.filter((filter) => wanted.some((other) => other !== filter && overlap(filter, other)))
  const hasIds = client.options.protocolVersion === 5 && properties?.subscriptionIdentifiersAvailable !== false
  if (overlapping.length > 0 && !hasIds) {
    log.warn(
      { filters: overlapping },
      'without MQTT 5, some brokers send a message once for each filter that it matches',
    )
  }
  const requests = wanted.map((filter) => subscribe(client, filter, hasIds && overlapping.includes(filter), server))
  if (!(await Promise.all(requests)).every(Boolean) || !client.connected) return false
  if (removed.length === 0) return true
  if (!(await unsubscribe(client, removed))) return false
  log.info({ filters: removed }, 'unsubscribed')
  return true
}
