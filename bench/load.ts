// Messages as ready MQTT packets. Through a client library, publishing would take longer than the run that it feeds.
import { once } from 'node:events'
import { connect } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { connectAsync } from 'mqtt'
import { generate } from 'mqtt-packet'
import { LOOPBACK } from '../compose/launcher/ports.ts'
import { Failure } from '../runtime/errors.ts'
import { childController } from '../runtime/shutdown.ts'
import type { ExpectedRow, LedgerView } from '../simulator/ledger.ts'
import type { Rig } from './rig.ts'

export interface Sent {
  readonly topic: string
  readonly payload: Buffer
  /** What it adds to the views that are checked. */
  readonly rows: readonly ExpectedRow[]
}

/** The size of a CONNACK and of a PUBACK in MQTT 3.1.1. */
const ANSWER_BYTES = 4
const PINGRESP_BYTES = 2

export function packetOf({ topic, payload }: Sent, index: number, qos: 0 | 1): Buffer {
  return generate({ cmd: 'publish', topic, payload, qos, messageId: (index % 0xffff) + 1, dup: false, retain: false })
}

export class Load {
  readonly qos: 0 | 1
  readonly chunks: Buffer[] = []
  /** Per view, its rows and the sum of their details. */
  readonly expected = new Map<LedgerView, { rows: number; details: number }>()
  messages = 0
  storedRows = 0
  payloadBytes = 0

  constructor(messages: Iterable<Sent>, { qos = 1 as 0 | 1, perChunk = 200 } = {}) {
    this.qos = qos
    let packets: Buffer[] = []
    for (const sent of messages) {
      packets.push(packetOf(sent, this.messages++, qos))
      this.payloadBytes += sent.payload.length
      for (const row of sent.rows) this.#expect(row)
      // A telemetry record and its pose are one stored row.
      const shared = ['telemetry', 'poses'].every((name) => sent.rows.some(({ view }) => view === name))
      this.storedRows += sent.rows.length - Number(shared)
      if (packets.length < perChunk) continue
      this.chunks.push(Buffer.concat(packets))
      packets = []
    }
    this.chunks.push(Buffer.concat(packets))
  }

  #expect({ view, detail }: ExpectedRow): void {
    const tally = this.expected.getOrInsert(view, { rows: 0, details: 0 })
    tally.rows++
    tally.details += detail
  }
}

/** Returns once the broker has taken all that `chunks` holds, which are `acknowledged` messages at QoS 1. */
export async function publish(
  rig: Rig,
  chunks: Iterable<Buffer> | AsyncIterable<Buffer>,
  acknowledged: number,
): Promise<void> {
  const done = childController(rig.patience.signal)
  const socket = connect({ host: LOOPBACK, port: rig.servers.mosquitto.port, noDelay: true, signal: done.signal })
  const send = async (): Promise<void> => {
    socket.write(generate({ cmd: 'connect', clientId: '', clean: true, keepalive: 0 }))
    for await (const chunk of chunks) if (!socket.write(chunk)) await once(socket, 'drain')
    socket.write(generate({ cmd: 'pingreq' }))
  }
  const receive = async (): Promise<void> => {
    let awaited = ANSWER_BYTES * (1 + acknowledged) + PINGRESP_BYTES
    for await (const answers of socket) {
      awaited -= answers.length
      if (awaited === 0) return
    }
    throw new Failure('The MQTT broker closed the connection of the publisher.')
  }
  await Promise.all([send(), receive()]).finally(() => done.abort())
}

/** Gives each chunk at its time. */
export async function* paced(chunks: Iterable<Buffer>, intervalMs: number): AsyncGenerator<Buffer> {
  let due = performance.now()
  for (const chunk of chunks) {
    yield chunk
    due += intervalMs
    const earlyMs = due - performance.now()
    if (earlyMs > 0) await sleep(earlyMs)
  }
}

/** Leaves the load waiting in the broker for the client of this id. */
export async function queueFor(rig: Rig, clientId: string, filters: string[], load: Load): Promise<void> {
  const client = await connectAsync(rig.servers.mosquitto.url, { clientId, clean: false })
  await client.subscribeAsync(filters, { qos: 1 })
  await client.endAsync()
  await publish(rig, load.chunks, load.qos * load.messages)
}

export async function endSession(rig: Rig, clientId: string): Promise<void> {
  await (await connectAsync(rig.servers.mosquitto.url, { clientId, clean: true })).endAsync()
}
