import { log } from '../runtime/log.ts'
import { counter } from '../runtime/metrics.ts'
import { connectMqtt, mqttServerName } from '../runtime/mqtt.ts'
import { pause } from '../runtime/shutdown.ts'
import type { Notes } from './notes.ts'
import { type BridgeSettings, clientIdOf } from './settings.ts'

/** Mosquitto's count since it started, for all its clients. */
const DROPPED_TOPIC = '$SYS/broker/publish/messages/dropped'
const RECONNECT_MS = 2000
const NOTE_MS = 1000

const drops = counter('bridge_broker_dropped_messages', "Messages that the MQTT broker says it dropped, any client's.")

/**
 * Reports each rise of the broker's drop counter, also one while the bridge was away, until `signal` aborts. It has a
 * connection of its own: the session's queue is full just when the counter rises, and a broker may refuse `$SYS`.
 */
export async function watchBrokerDrops(settings: BridgeSettings, notes: Notes, signal: AbortSignal): Promise<void> {
  const key = `drops ${JSON.stringify(clientIdOf(settings))} ${settings.MQTT_URL.address}`
  let known = (await notes.read<{ dropped: number }>(key, { signal })).get(key)?.dropped
  const client = connectMqtt(settings, {
    clientId: `${clientIdOf(settings)}-drops`,
    resubscribe: false,
    reconnectPeriod: RECONNECT_MS,
  })
  const unavailable = (error: Error): void =>
    log.debug({ cause: error.message }, "cannot read the broker's drop counter")
  client.on('error', unavailable)
  client.on('connect', () => client.subscribe(DROPPED_TOPIC, (error) => error && unavailable(error)))
  client.on('message', (_topic, payload, { retain }) => {
    const dropped = Number(payload)
    if (!Number.isSafeInteger(dropped) || dropped < 0) return
    // What was dropped before the first bridge came was not ours. A lower count means that the broker restarted.
    const before = known ?? (retain ? dropped : 0)
    const messages = dropped < before ? dropped : dropped - before
    known = dropped
    if (messages === 0) return
    drops.inc(messages)
    log.error({ messages }, `possible loss: ${mqttServerName(settings)} dropped messages from a full queue`)
  })
  try {
    for (let noted = known; !signal.aborted; await pause(NOTE_MS, signal)) {
      if (known === noted) continue
      noted = known
      await notes.write(key, { dropped: noted }, { signal })
    }
  } finally {
    client.end(true)
  }
}
