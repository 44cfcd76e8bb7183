import type { ProtocolContract } from '../proto/protocol.ts'
import { topicName } from '../proto/topics.ts'
import { withKafka } from '../runtime/kafka/link.ts'
import { describeTopic } from '../runtime/kafka/topics.ts'
import { drainDeadline, pause, runTogether } from '../runtime/shutdown.ts'
import { Backlog } from './backlog.ts'
import { Intake } from './intake.ts'
import { RawRecords } from './raw-records.ts'
import { keepSubscribed, openSession } from './session.ts'
import type { BridgeSettings } from './settings.ts'

const GOODBYE_MS = 1000

export async function runBridge(
  settings: BridgeSettings,
  protocols: readonly ProtocolContract[],
  signal: AbortSignal,
  onSubscribed?: () => void,
): Promise<void> {
  const filters = settings.MQTT_TOPICS ?? protocols.flatMap((protocol) => protocol.filters)
  await withKafka(settings, async (link) => {
    const topic = await describeTopic(link, topicName(settings.TOPIC_PREFIX, 'raw'), { signal })
    const backlog = new Backlog(link, topic, new RawRecords(protocols))
    const client = openSession(settings)
    // In the same tick: a resumed session delivers at once.
    const intake = new Intake(client, backlog)

    const forward = async (stop: AbortSignal): Promise<void> => {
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
      }
    }
    await runTogether([(stop) => keepSubscribed(client, settings, filters, stop, onSubscribed), forward], signal)
  })
}
