import type { MqttClient } from 'mqtt'
import { Failure, messageOf } from '../runtime/errors.ts'
import { connectMqtt, firstConnection } from '../runtime/mqtt.ts'
import { pause } from '../runtime/shutdown.ts'
import type { Backlog } from './backlog.ts'
import { type BridgeSettings, clientIdOf } from './settings.ts'
import { unsubscribe } from './subscriptions.ts'

/** Mosquitto sends on as it reads an acknowledgement. Other brokers get this long to do so. */
const QUIET_MS = 2000
const NO_SUCH_FILTER = 'fleetstream/retired'

/**
 * Resolves once the broker has nothing more to send: all was acknowledged, and the answer to a later request came
 * with no message before it. Silence alone could be a frozen broker.
 */
export async function drained(client: MqttClient, backlog: Backlog, signal: AbortSignal): Promise<void> {
  for (;;) {
    const connection = client.stream
    let quiet = client.connected && backlog.bytes === 0
    const disturb = (): void => {
      quiet = false
    }
    backlog.once('arrival', disturb)
    await pause(QUIET_MS, signal)
    signal.throwIfAborted()
    const answered = quiet && client.connected && (await unsubscribe(client, [NO_SUCH_FILTER]))
    backlog.off('arrival', disturb)
    if (answered && quiet && client.stream === connection) return
  }
}

/** A clean connection makes the broker forget the session, in either MQTT version. */
export async function endSession(settings: BridgeSettings): Promise<void> {
  const client = connectMqtt(settings, { clientId: clientIdOf(settings), clean: true, reconnectPeriod: 0 })
  try {
    await firstConnection(client, settings)
  } catch (error) {
    throw new Failure(`The session is drained, but not ended: ${messageOf(error)}`)
  } finally {
    await client.endAsync(!client.connected)
  }
}
