import type { IPublishPacket, IStream, MqttClient } from 'mqtt'
import { log } from '../runtime/log.ts'
import { counter } from '../runtime/metrics.ts'
import type { Backlog } from './backlog.ts'
import { divertMessages } from './message-reader.ts'

/** Past this the bridge stops reading, and the broker holds the rest. A broker may overrun the receive window. */
const MOST_BYTES = 64 * 1024 * 1024
/** Lower, so that QoS 0 leaves room for what was promised. */
const MOST_BYTES_AT_QOS_0 = MOST_BYTES / 2
/** QoS 0 waits for a slow Kafka, and is shed only for one that has not answered for this long. */
const STALLED_MS = 5000
const CHECK_MS = 1000
const PINGREQ = Buffer.from([0xc0, 0])

const shed = counter('bridge_shed_messages', 'QoS 0 messages dropped because Kafka was away and memory was full.')

/** The messages of one read that the backlog has yet to take. */
interface Read {
  readonly messages: readonly IPublishPacket[]
  readonly connection: IStream
  readonly done: () => void
}

/** Takes messages from the MQTT client into the backlog, within bounded memory. */
export class Intake {
  readonly #client: MqttClient
  readonly #backlog: Backlog
  readonly #timer: NodeJS.Timeout
  #held: Read | undefined
  #shedCount = 0
  #busy = false
  #closing = false

  constructor(client: MqttClient, backlog: Backlog) {
    this.#client = client
    this.#backlog = backlog
    divertMessages(client, (connection) => (messages, done) => this.#offer({ messages, connection, done }))
    backlog.on('confirmed', () => {
      this.#busy = true
      this.#offerHeld()
    })
    this.#timer = setInterval(() => this.#check(), CHECK_MS).unref()
  }

  /** From now on QoS 1 is left with the broker, which sends it again. QoS 0 has no second chance. */
  close(): void {
    this.#closing = true
    clearInterval(this.#timer)
    this.#check()
  }

  #offer(read: Read): void {
    const refused = read.messages.findIndex((packet) => !this.#take(packet, read.connection))
    this.#held = refused < 0 ? undefined : { ...read, messages: read.messages.slice(refused) }
    if (refused < 0) read.done()
  }

  /** False when the message has to wait. */
  #take(packet: IPublishPacket, connection: IStream): boolean {
    const promised = packet.qos > 0
    if (promised && this.#closing) return true
    if (this.#backlog.bytes < (promised ? MOST_BYTES : MOST_BYTES_AT_QOS_0)) this.#backlog.add(packet, connection)
    else if (!promised && this.#backlog.waitingMs >= STALLED_MS) this.#shedCount++
    else return false
    return true
  }

  #offerHeld(): void {
    if (this.#held) this.#offer(this.#held)
  }

  #check(): void {
    if (this.#shedCount > 0) {
      shed.inc(this.#shedCount)
      log.warn({ messages: this.#shedCount }, 'shed QoS 0 messages while waiting for Kafka')
      this.#shedCount = 0
    }
    this.#offerHeld()
    // A PINGRESP waits behind all that is unread, and MQTT.js would take the broker for dead.
    if ((this.#held || this.#busy) && this.#client.connected && this.#client.stream.writable) {
      this.#client.stream.write(PINGREQ)
      this.#client.reschedulePing(true)
    }
    this.#busy = false
  }
}
