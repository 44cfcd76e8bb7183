import { EventEmitter, once } from 'node:events'
import { setTimeout as delay } from 'node:timers/promises'
import type { IPublishPacket, IStream } from 'mqtt'
import type { KafkaLink } from '../runtime/kafka/link.ts'
import { deliver, Outbox } from '../runtime/kafka/producer.ts'
import { listPartitions, type TopicShape } from '../runtime/kafka/topics.ts'
import { counter } from '../runtime/metrics.ts'
import type { Patience } from '../runtime/outage.ts'
import { ignoreAbort } from '../runtime/shutdown.ts'
import { Acknowledgements } from './acknowledgements.ts'
import { Copies } from './copies.ts'
import type { RawRecords } from './raw-records.ts'

/** A batch leaves when the broker has been quiet for one tick, or it has waited or grown this much. */
const TICK_MS = 2
const LONGEST_LINGER_MS = 30
const WORTHWHILE_BYTES = 1024 * 1024

const stored = counter('bridge_messages', 'MQTT messages that Kafka has confirmed.')

/** The messages that Kafka has not confirmed: one batch on its way, and the next one filling. */
export class Backlog extends EventEmitter<{ arrival: []; confirmed: [] }> {
  readonly #link: KafkaLink
  readonly #records: RawRecords
  readonly #copies = new Copies()
  #topic: TopicShape
  #outbox: Outbox
  #acknowledgements = new Acknowledgements()
  #count = 0
  #sending: { readonly bytes: number; readonly since: number } | undefined

  constructor(link: KafkaLink, topic: TopicShape, records: RawRecords) {
    super()
    this.#link = link
    this.#records = records
    this.#topic = topic
    this.#outbox = new Outbox(topic)
  }

  get bytes(): number {
    return this.#outbox.size + (this.#sending?.bytes ?? 0)
  }

  /** How long Kafka has had the batch that is on its way. */
  get waitingMs(): number {
    return this.#sending ? Date.now() - this.#sending.since : 0
  }

  add(packet: IPublishPacket, connection: IStream): void {
    if (!this.#copies.isCopy(packet)) this.#records.append(packet, this.#outbox)
    if (packet.qos > 0) this.#acknowledgements.owe(connection, packet)
    if (++this.#count === 1) this.emit('arrival')
  }

  /** Sends batch after batch until `stop` aborts. */
  async forward(stop: AbortSignal, patience: Patience): Promise<void> {
    while (!stop.aborted) {
      if (this.#count === 0) await once(this, 'arrival', { signal: stop }).catch(ignoreAbort)
      await this.#linger()
      await this.send(patience)
    }
  }

  /** Sends what has arrived. The acknowledgement is the last step: dying before it repeats messages, and loses none. */
  async send(patience: Patience): Promise<void> {
    if (this.#count === 0) return
    const [outbox, acknowledgements, count] = [this.#outbox, this.#acknowledgements, this.#count]
    this.#outbox = new Outbox(this.#topic)
    this.#acknowledgements = new Acknowledgements()
    this.#count = 0
    this.#sending = { bytes: outbox.size, since: Date.now() }

    const partitions = await listPartitions(this.#link, this.#topic.name, patience)
    this.#topic = { ...this.#topic, partitions: partitions.length }
    await deliver(this.#link, [outbox], patience)
    acknowledgements.send()

    stored.inc(count)
    this.#sending = undefined
    this.emit('confirmed')
  }

  async #linger(): Promise<void> {
    const deadline = Date.now() + LONGEST_LINGER_MS
    for (let seen = 0; seen < this.#count && this.#outbox.size < WORTHWHILE_BYTES && Date.now() < deadline;) {
      seen = this.#count
      await delay(TICK_MS)
    }
  }
}
