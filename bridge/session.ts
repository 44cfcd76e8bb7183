import { ErrorWithReasonCode, type MqttClient } from 'mqtt'
import { Failure, messageOf } from '../runtime/errors.ts'
import { log } from '../runtime/log.ts'
import { connectMqtt, mqttServerName } from '../runtime/mqtt.ts'
import { Outage } from '../runtime/outage.ts'
import type { BridgeSettings } from './settings.ts'

const RECEIVE_WINDOW = 20_000
const NEVER_EXPIRES = 0xffffffff
/** Server unavailable (in 3.1.1 and 5), busy, over quota, or connecting too often. */
const PASSING_REFUSALS = new Set([3, 136, 137, 151, 159])

/** Resumes the broker's session for this client id, or starts one that outlives the connection. */
export function openSession(settings: BridgeSettings): MqttClient {
  return connectMqtt(settings, {
    clientId: settings.MQTT_CLIENT_ID ?? `${settings.TOPIC_PREFIX}-bridge`,
    clean: false,
    resubscribe: false,
    keepalive: 30,
    reconnectPeriod: 500,
    reconnectOnConnackError: true,
    properties: { sessionExpiryInterval: NEVER_EXPIRES, receiveMaximum: RECEIVE_WINDOW },
  })
}

/** Subscribes at every connect, until `signal` aborts. Fails when the broker refuses for good. */
export function keepSubscribed(
  client: MqttClient,
  settings: BridgeSettings,
  filters: readonly string[],
  signal: AbortSignal,
  onSubscribed?: () => void,
): Promise<void> {
  const server = mqttServerName(settings)
  const outage = new Outage(server)
  return new Promise((resolve, reject) => {
    let cause: unknown = 'the connection was closed'
    signal.addEventListener('abort', () => resolve())
    if (signal.aborted) resolve()
    client.on('close', () => signal.aborted || outage.failed(cause))
    client.on('error', (error) => {
      cause = error
      if (error instanceof ErrorWithReasonCode && !PASSING_REFUSALS.has(error.code)) {
        reject(new Failure(`${server} refused the bridge: ${messageOf(error)}`))
      }
    })
    client.on('connect', ({ sessionPresent }) => {
      outage.recovered()
      // QoS 2 would be acknowledged from memory. `rap: false` makes the retain flag mark a replay, and `rh: 1` asks
      // for replays only when the subscription is new.
      client.subscribe([...filters], { qos: 1, rap: false, rh: 1 }, (error, _grants, answer) => {
        const refused = filters.filter((_, index) => answer && answer.granted[index] !== 1)
        if (refused.length > 0) reject(new Failure(`${server} did not grant QoS 1 for ${refused.join(', ')}`))
        else if (!error) {
          log.info({ filters, resumed: sessionPresent }, 'subscribed')
          onSubscribed?.()
        }
      })
    })
  })
}
