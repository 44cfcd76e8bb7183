import { createHash, randomBytes } from 'node:crypto'
import type { IPublishPacket } from 'mqtt'
import { MAX_PAYLOAD_BYTES, MAX_TOPIC_LENGTH } from '../proto/limits.ts'
import { type Masker, maskerOf, type ProtocolContract } from '../proto/protocol.ts'
import { ARRIVALS_PER_MILLISECOND, headerStart, MASKED_FIELD, MQTT_HEADER, stubFields } from '../proto/raw.ts'
import { BoundedCache } from '../runtime/bounded-cache.ts'
import { type Header, recordSize } from '../runtime/kafka/batch-writer.ts'
import { keyHash } from '../runtime/kafka/partitioner.ts'
import type { Outbox } from '../runtime/kafka/producer.ts'
import { log } from '../runtime/log.ts'
import type { Message } from './message-reader.ts'

const MOST_TOPICS = 300_000
const DIGIT_ZERO = 48
const EMPTY = Buffer.alloc(0)

function propertyHeaders(properties: NonNullable<IPublishPacket['properties']>): Header[] {
  const { contentType, responseTopic, correlationData, payloadFormatIndicator, messageExpiryInterval } = properties
  const named = {
    'content-type': contentType,
    'response-topic': responseTopic,
    'correlation-data': correlationData,
    'payload-format': payloadFormatIndicator === undefined ? undefined : Number(payloadFormatIndicator),
    'message-expiry': messageExpiryInterval,
  }
  const user = Object.entries(properties.userProperties ?? {}).map(([name, value]) => [`user.${name}`, value] as const)
  return [...Object.entries(named), ...user].flatMap(([name, values]) =>
    [values ?? []].flat().map((value) => ({ key: `mqtt.${name}`, value: Buffer.isBuffer(value) ? value : `${value}` })),
  )
}

/** The `mqtt` header up to its counter. Digits are written in place, as text for each message is slow to encode. */
class CountingHeader {
  readonly start: string
  #value = EMPTY
  #headers: readonly Header[] = []
  /** The first count that has more digits. */
  #limit = 0

  constructor(start: string) {
    this.start = start
  }

  /** They hold until the next call, whose count must be higher. */
  headers(count: number): readonly Header[] {
    if (count >= this.#limit) {
      this.#limit = 10 ** `${count}`.length
      this.#value = Buffer.from(`${this.start}${count}`)
      this.#headers = [{ key: Buffer.from(MQTT_HEADER), value: this.#value }]
    }
    for (let at = this.#value.length - 1, rest = count; rest > 0; at--) {
      const tens = Math.floor(rest / 10)
      this.#value[at] = DIGIT_ZERO + rest - 10 * tens
      rest = tens
    }
    return this.#headers
  }
}

/** Turns MQTT messages into raw records: masked, stamped with a receipt, and stubbed when too large. */
export class RawRecords {
  readonly #facts: CountingHeader[]
  readonly #topics: BoundedCache<{ readonly masker: Masker | undefined; readonly hash: number }>
  #arrivals = 0
  #clock = 0

  constructor(protocols: readonly ProtocolContract[]) {
    const limits = { entries: MOST_TOPICS, keyLength: MAX_TOPIC_LENGTH }
    this.#topics = new BoundedCache(limits, (topic) => ({
      masker: maskerOf(protocols, topic),
      hash: keyHash(Buffer.from(topic)),
    }))
    const run = randomBytes(6).toString('hex')
    this.#facts = Array.from(
      { length: 12 },
      (_, flags) =>
        new CountingHeader(headerStart({ qos: flags >> 2, retain: (flags & 2) !== 0, dup: (flags & 1) !== 0 }, run)),
    )
  }

  append(packet: Message, outbox: Outbox): void {
    const key = packet.topicBytes ?? Buffer.from(packet.topic)
    const { masker, hash } = this.#topics.get(packet.topic)
    const partition = hash % outbox.topic.partitions
    const original = packet.payload as Buffer
    const payload = masker ? masker(original) : original
    const receivedAt = this.#tick()
    const flags = (packet.qos << 2) | (packet.retain ? 2 : 0) | (packet.dup ? 1 : 0)
    const facts = this.#facts[flags] as CountingHeader
    const isPlain = payload === original && !packet.properties
    const headers = isPlain ? facts.headers(this.#arrivals) : this.#headers(facts, packet, payload !== original)

    if (payload.length <= MAX_PAYLOAD_BYTES && recordSize(key, payload, headers) <= outbox.topic.maxBatchBytes) {
      outbox.append(partition, receivedAt, key, payload, headers)
      return
    }
    log.warn({ topic: packet.topic, bytes: payload.length }, 'a message is too large; keeping its size and hash')
    const stub = headers[0]?.value + stubFields(payload.length, createHash('sha256').update(payload).digest('hex'))
    outbox.append(partition, receivedAt, key, EMPTY, [{ key: MQTT_HEADER, value: stub }])
  }

  #headers({ start }: CountingHeader, { properties }: IPublishPacket, masked: boolean): Header[] {
    const value = `${start}${this.#arrivals}${masked ? MASKED_FIELD : ''}`
    return [{ key: MQTT_HEADER, value }, ...(properties ? propertyHeaders(properties) : [])]
  }

  /** Counts an arrival, and gives its time, which never runs backwards. */
  #tick(): number {
    // Order within a millisecond uses the counter's low bits, so a millisecond must not span their wrap.
    if (++this.#arrivals % ARRIVALS_PER_MILLISECOND === 0) this.#clock++
    this.#clock = Math.max(this.#clock, Date.now())
    return this.#clock
  }
}
