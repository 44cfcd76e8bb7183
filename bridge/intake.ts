import type { IPublishPacket, IStream, MqttClient } from 'mqtt'
import { log } from '../runtime/log.ts'
import { counter } from '../runtime/metrics.ts'
import type { Backlog } from './backlog.ts'

/** Past this the bridge stops reading, and the broker holds the rest. A broker may overrun the receive window. */
const MOST_BYTES = 64 * 1024 * 1024
/** Lower, so that QoS 0 leaves room for what was promised. */
const MOST_BYTES_AT_QOS_0 = MOST_BYTES / 2
/** QoS 0 waits for a slow Kafka, and is shed only for one that has not answered for this long. */
const STALLED_MS = 5000
const CHECK_MS = 1000
const PINGREQ = Buffer.from([0xc0, 0])

/** MQTT.js sends no PUBACK for a message whose handler reports an error, and goes on to the next. */
const WITHHOLD_ACK = new Error('acknowledged later')

const shed = counter('bridge_shed_messages', 'QoS 0 messages dropped because Kafka was away and memory was full.')

type Done = (error?: Error) => void

/** Takes messages from the MQTT client into the backlog, within bounded memory. */
export class Intake {
  readonly #client: MqttClient
  readonly #backlog: Backlog
  readonly #timer: NodeJS.Timeout
  #held: { packet: IPublishPacket; connection: IStream; done: Done } | undefined
  #shedCount = 0
  #busy = false
  #closing = false

  constructor(client: MqttClient, backlog: Backlog) {
    this.#client = client
    this.#backlog = backlog
    client.handleMessage = (packet, done) => this.#offer(packet, client.stream, done)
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

  #offer(packet: IPublishPacket, connection: IStream, done: Done): void {
    const promised = packet.qos > 0
    if (promised && this.#closing) {
      done(WITHHOLD_ACK)
    } else if (this.#backlog.bytes < (promised ? MOST_BYTES : MOST_BYTES_AT_QOS_0)) {
      this.#backlog.add(packet, connection)
      done(promised ? WITHHOLD_ACK : undefined)
    } else if (!promised && this.#backlog.waitingMs >= STALLED_MS) {
      this.#shedCount++
      done()
    } else {
      this.#held = { packet, connection, done }
    }
  }

  #offerHeld(): void {
    const held = this.#held
    this.#held = undefined
    if (held) this.#offer(held.packet, held.connection, held.done)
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
