import type { MqttClient } from 'mqtt'
import type { ProtocolContract } from '../proto/protocol.ts'
import { topicName } from '../proto/topics.ts'
import { Failure } from '../runtime/errors.ts'
import { withKafka } from '../runtime/kafka/link.ts'
import { describeTopic } from '../runtime/kafka/topics.ts'
import { watchStage } from '../runtime/kafka/watch.ts'
import { log } from '../runtime/log.ts'
import { mqttServerName } from '../runtime/mqtt.ts'
import { aborted, drainDeadline, pause, runTogether, type Service } from '../runtime/shutdown.ts'
import { Backlog } from './backlog.ts'
import { watchBrokerDrops } from './broker-drops.ts'
import { Claim } from './claim.ts'
import { essentialFilters } from './filters.ts'
import { Intake } from './intake.ts'
import { type Notes, withNotes } from './notes.ts'
import { ping } from './ping.ts'
import { erasePresence, showPresence } from './presence.ts'
import { RawRecords } from './raw-records.ts'
import { drained, endSession } from './retire.ts'
import { Session } from './session.ts'
import { type BridgeSettings, clientIdOf } from './settings.ts'

const GOODBYE_MS = 1000

/** Takes the client's messages to Kafka. It must start in the tick that made the client. */
async function forward(client: MqttClient, backlog: Backlog, stop: AbortSignal): Promise<void> {
  const intake = new Intake(client, backlog)
  const patience = { signal: drainDeadline(stop) }
  stop.addEventListener('abort', () => intake.close())
  try {
    await backlog.forward(stop, patience)
    await backlog.send(patience)
    const ended = new AbortController()
    client.end(() => ended.abort())
    await pause(GOODBYE_MS, ended.signal)
    // QoS 0 that came in while the connection closed.
    await backlog.send(patience)
  } finally {
    client.end(true)
    client.stream.destroy()
    if (backlog.bytes > 0) {
      log.warn({ bytes: backlog.bytes }, 'stopping before Kafka has confirmed all: QoS 1 comes again, QoS 0 is lost')
    }
  }
}

/** A bridge that holds the claim to its session, and has not connected yet. */
interface Bridge {
  readonly settings: BridgeSettings
  readonly backlog: Backlog
  readonly notes: Notes
  readonly claim: Claim
  readonly health: ReturnType<typeof watchStage>
}

async function withBridge(
  settings: BridgeSettings,
  protocols: readonly ProtocolContract[],
  signal: AbortSignal,
  work: (bridge: Bridge) => Promise<void>,
): Promise<void> {
  const raw = topicName(settings.TOPIC_PREFIX, 'raw')
  const health = watchStage('bridge', settings, [raw], signal)
  await withKafka(settings, (link) =>
    withNotes(settings, async (notes) => {
      const topic = await describeTopic(link, raw, { signal })
      const claim = new Claim(notes, clientIdOf(settings), settings.MQTT_URL.address)
      await claim.renew({ signal })
      await work({ settings, backlog: new Backlog(link, topic, new RawRecords(protocols)), notes, claim, health })
    }),
  )
}

/** Runs until `signal` aborts or `alongside` ends. That starts once the session has exactly these filters. */
async function serve(
  { settings, backlog, notes, claim, health }: Bridge,
  filters: readonly string[],
  signal: AbortSignal,
  alongside: (client: MqttClient, stop: AbortSignal) => Promise<void>,
): Promise<void> {
  const session = new Session(settings, claim, filters)
  health.dependsOn('mqtt', mqttServerName(settings), (patience) => ping(session.client, backlog, patience.signal))
  const subscribed = new AbortController()
  const services: Service[] = [
    (stop) => forward(session.client, backlog, stop),
    (stop) => session.keep(stop, () => subscribed.abort()),
    (stop) => watchBrokerDrops(settings, notes, stop),
    async (stop) => {
      await Promise.race([aborted(subscribed.signal), aborted(stop)])
      health.working = true
      if (!stop.aborted) await alongside(session.client, stop)
    },
  ]
  await runTogether(services, signal)
}

function filtersOf(settings: BridgeSettings, protocols: readonly ProtocolContract[]): string[] {
  return essentialFilters(settings.MQTT_TOPICS ?? protocols.flatMap((protocol) => protocol.filters))
}

export async function runBridge(
  settings: BridgeSettings,
  protocols: readonly ProtocolContract[],
  signal: AbortSignal,
  onSubscribed?: () => void,
): Promise<void> {
  const filters = filtersOf(settings, protocols)
  await withBridge(settings, protocols, signal, (bridge) =>
    serve(bridge, filters, signal, (client, stop) => {
      onSubscribed?.()
      return showPresence(settings, bridge.notes, { client, filters }, stop)
    }),
  )
}

/** Unsubscribes, stores what the broker still holds, and ends the session. Interrupted, it can be run again. */
export async function retireBridge(
  settings: BridgeSettings,
  protocols: readonly ProtocolContract[],
  signal: AbortSignal,
): Promise<void> {
  await withBridge(settings, protocols, signal, async (bridge) => {
    const { backlog, notes, claim } = bridge
    // The session may be older than our notes of it.
    if (claim.filters.length === 0) await claim.update({ filters: filtersOf(settings, protocols) }, { signal })
    let empty = false
    await serve(bridge, [], signal, async (client, stop) => {
      await drained(client, backlog, stop)
      empty = true
    })
    if (!empty) throw new Failure('Stopped before the session was drained. Run `fleetstream bridge --retire` again.')
    await claim.release({ signal })
    await endSession(settings)
    await erasePresence(settings, notes, { signal })
    log.info({ client_id: clientIdOf(settings) }, 'retired: the session is drained and ended')
  })
}
