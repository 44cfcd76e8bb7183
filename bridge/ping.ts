import { type EventEmitter, once } from 'node:events'
import type { MqttClient } from 'mqtt'
import { childController } from '../runtime/shutdown.ts'
import type { Backlog } from './backlog.ts'

/** Resolves at the broker's next sign of life. The keepalive would take 45 s to notice a frozen one. */
export async function ping(client: MqttClient, backlog: Backlog, deadline: AbortSignal): Promise<void> {
  if (!client.connected) throw new Error('not connected')
  // The answer waits behind messages, so those count too: unread ones, and any that arrive.
  if (client.stream.readableLength > 0) return
  const waiting = childController(deadline)
  const { signal } = waiting
  client.sendPing()
  const answer = once(client as unknown as EventEmitter, 'packetreceive', { signal })
  await Promise.race([answer, once(backlog, 'arrival', { signal })]).finally(() => waiting.abort())
}
