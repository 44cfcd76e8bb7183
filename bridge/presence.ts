import type { MqttClient } from 'mqtt'
import type { Patience } from '../runtime/outage.ts'
import { ignoreAbort, pause } from '../runtime/shutdown.ts'
import { THIS_PROCESS } from './claim.ts'
import type { Notes } from './notes.ts'
import { type BridgeSettings, clientIdOf } from './settings.ts'

const KEY_START = 'presence '
const CHECK_MS = 500
const REFRESH_MS = 10_000
/** Leaves room for clocks that differ. */
const STALE_MS = 3 * REFRESH_MS
const GOODBYE_MS = 2000

/** A bridge's last sign of life. A session whose bridge is stopped or silent still fills at the broker. */
export interface Presence {
  readonly client_id: string
  readonly broker: string
  readonly holder: string
  readonly filters: readonly string[]
  readonly state: 'connected' | 'disconnected' | 'stopped' | 'silent'
  readonly at: number
}

function keyOf(settings: BridgeSettings): string {
  return `${KEY_START}${JSON.stringify(clientIdOf(settings))} ${settings.MQTT_URL.address}`
}

/** Tells `status` of this bridge, which is in no consumer group, until `signal` aborts. */
export async function showPresence(
  settings: BridgeSettings,
  notes: Notes,
  { client, filters }: { client: MqttClient; filters: readonly string[] },
  signal: AbortSignal,
): Promise<void> {
  const facts = { client_id: clientIdOf(settings), broker: settings.MQTT_URL.address, holder: THIS_PROCESS, filters }
  let last: Presence | undefined
  const note = async (state: Presence['state'], patience: Patience): Promise<void> => {
    last = { ...facts, state, at: Date.now() }
    await notes.write(keyOf(settings), last, patience).catch(ignoreAbort)
  }
  for (; !signal.aborted; await pause(CHECK_MS, signal)) {
    const state = client.connected ? 'connected' : 'disconnected'
    if (state !== last?.state || Date.now() - last.at >= REFRESH_MS) await note(state, { signal })
  }
  const goodbye = new AbortController()
  setTimeout(() => goodbye.abort(), GOODBYE_MS).unref()
  await note('stopped', { signal: goodbye.signal })
}

export async function erasePresence(settings: BridgeSettings, notes: Notes, patience: Patience): Promise<void> {
  await notes.write(keyOf(settings), null, patience)
}

/** Every bridge that has run and was not retired. */
export async function listBridges(notes: Notes, patience: Patience): Promise<Presence[]> {
  const all = [...(await notes.read<Presence>(KEY_START, patience)).values()]
  return all.map((one) =>
    one.state !== 'stopped' && Date.now() - one.at > STALE_MS ? { ...one, state: 'silent' } : one,
  )
}
