// MQTT.js spends more on a message than all the rest of the bridge. So it keeps the connection and the session, and
// the messages are taken out of the stream before it: http://docs.oasis-open.org/mqtt/mqtt/v5.0/mqtt-v5.0.html, 3.3.
import { Socket } from 'node:net'
import { Transform, type TransformCallback } from 'node:stream'
import { TLSSocket } from 'node:tls'
import type { IPublishPacket, IStream, MqttClient } from 'mqtt'
import { type Packet, parser, type QoS } from 'mqtt-packet'

const PUBLISH = 3
const MOST_LENGTH_BYTES = 4
/**
 * A broker writes each message by itself, and waking for one costs more than handling it. So after a small read the
 * reader rests, and messages gather in the kernel.
 */
const SMALL_READ_BYTES = 16 * 1024
const REST_MS = 1

export type Message = IPublishPacket & { readonly topicBytes?: Buffer }

/** Gets the messages of one read, in order. Nothing more is read until it calls `done`. */
export type Receiver = (messages: readonly Message[], done: () => void) => void

/** Takes what a broker sends, gives the messages to a receiver, and passes every other packet on. */
export class MessageReader extends Transform {
  readonly #isVersion5: boolean
  readonly #receive: Receiver
  readonly #mayRest: boolean
  /** The start of a packet, and the least that it still lacks. */
  #pieces: Buffer[] = []
  #lacking = 0

  constructor(isVersion5: boolean, receive: Receiver, { mayRest = false } = {}) {
    super(mayRest ? { writableHighWaterMark: 1 } : {})
    this.#mayRest = mayRest
    this.#isVersion5 = isVersion5
    this.#receive = receive
  }

  override _transform(chunk: Buffer, _encoding: string, done: TransformCallback): void {
    const messages: Message[] = []
    try {
      this.#split(this.#completePacket(chunk, messages), messages)
    } catch (error) {
      this.#receive(messages, () => done(error as Error))
      return
    }
    const rests = this.#mayRest && messages.length > 0 && chunk.length < SMALL_READ_BYTES
    this.#receive(messages, rests ? () => void setTimeout(done, REST_MS) : done)
  }

  /** Returns the rest of the chunk. Only a packet that spans chunks is copied, and a large one only once. */
  #completePacket(chunk: Buffer, messages: Message[]): Buffer {
    let rest = chunk
    while (this.#lacking > 0 && rest.length > 0) {
      const piece = rest.subarray(0, this.#lacking)
      rest = rest.subarray(piece.length)
      this.#pieces.push(piece)
      this.#lacking -= piece.length
      if (this.#lacking === 0) this.#split(Buffer.concat(this.#pieces.splice(0)), messages)
    }
    return rest
  }

  #split(bytes: Buffer, messages: Message[]): void {
    for (let start = 0; start < bytes.length;) {
      let body = start + 1
      let length = 0
      for (let shift = 0, byte = 0x80; byte & 0x80; shift += 7) {
        if (shift === 7 * MOST_LENGTH_BYTES) throw new Error('a packet has no valid length')
        if (body === bytes.length) length = 0
        byte = bytes[body++] ?? 0
        length |= (byte & 0x7f) << shift
      }
      const end = body + length
      if (end > bytes.length) {
        this.#pieces = [bytes.subarray(start)]
        this.#lacking = end - bytes.length
        return
      }
      if ((bytes[start] ?? 0) >> 4 === PUBLISH) messages.push(this.#message(bytes, start, body, end))
      else this.push(bytes.subarray(start, end))
      start = end
    }
  }

  #message(bytes: Buffer, start: number, body: number, end: number): Message {
    const flags = bytes[start] ?? 0
    const qos = (flags >> 1) & 3
    const topicEnd = body + 2 + uint16(bytes, body)
    const properties = qos > 0 ? topicEnd + 2 : topicEnd
    const payload = this.#isVersion5 ? properties + 1 : properties
    const isPlain = qos < 3 && payload <= end && (!this.#isVersion5 || bytes[properties] === 0)
    if (!isPlain) return this.#parse(bytes.subarray(start, end))
    return {
      cmd: 'publish',
      qos: qos as QoS,
      dup: (flags & 8) !== 0,
      retain: (flags & 1) !== 0,
      messageId: qos > 0 ? uint16(bytes, topicEnd) : undefined,
      topic: bytes.toString(undefined, body + 2, topicEnd),
      topicBytes: bytes.subarray(body + 2, topicEnd),
      payload: bytes.subarray(payload, end),
    }
  }

  /** For a message with properties. Throws on one that is malformed. */
  #parse(packet: Buffer): IPublishPacket {
    let parsed: Packet | undefined
    const reader = parser({ protocolVersion: this.#isVersion5 ? 5 : 4 }).on('packet', (one) => {
      parsed = one
    })
    reader.parse(packet)
    if (parsed?.cmd !== 'publish') throw new Error('a message is malformed')
    return parsed
  }
}

function uint16(bytes: Buffer, at: number): number {
  return ((bytes[at] ?? 0) << 8) | (bytes[at + 1] ?? 0)
}

/**
 * From the client's next connection on, its messages go to `receive`, and MQTT.js neither sees nor acknowledges them.
 * This wraps a private member, which is why the version of MQTT.js is pinned.
 */
export function divertMessages(client: MqttClient, receiverFor: (connection: IStream) => Receiver): void {
  const open: (client: MqttClient) => IStream = Reflect.get(client, 'streamBuilder')
  let reader: MessageReader | undefined
  Reflect.set(client, 'streamBuilder', (): IStream => {
    // What the last connection left unread must not come between the messages of this one.
    reader?.destroy()
    const connection = open(client)
    // TLS and WebSocket hand over each record by itself however many wait, so a rest would follow every message.
    const mayRest = connection instanceof Socket && !(connection instanceof TLSSocket)
    reader = new MessageReader(client.options.protocolVersion === 5, receiverFor(connection), { mayRest })
    reader.on('error', (error) => connection.destroy(error))
    // A paused socket goes on reading until it holds this much, and MQTT.js has no option for it.
    if (mayRest) Reflect.get(connection, '_readableState').highWaterMark = 1
    connection.pipe(reader)
    connection.pipe = reader.pipe.bind(reader)
    return connection
  })
}
