import { connect, type IClientOptions, type MqttClient } from 'mqtt'
import type { Message, Qos } from './message.ts'

export interface LinkOptions {
  readonly url: string
  readonly client: IClientOptions
  /** The most messages that may await the broker's acknowledgement. */
  readonly window: number
  readonly onChange?: (connected: boolean) => void
}

const RECONNECT_MS = 500

/** One connection to the broker. After a break, MQTT.js connects again and resends what was not acknowledged. */
export class Link {
  unacknowledged = 0
  /** Why the broker refused a message, if it did. */
  refusal: Error | undefined
  readonly #client: MqttClient
  readonly #window: number
  #connected = false
  #wake: (() => void) | undefined

  constructor({ url, client, window, onChange }: LinkOptions) {
    this.#window = window
    this.#client = connect(url, {
      ...client,
      clean: true,
      reconnectPeriod: RECONNECT_MS,
      reconnectOnConnackError: true,
    })
    const change = (connected: boolean): void => {
      if (connected !== this.#connected && !this.#client.disconnecting) onChange?.(connected)
      this.#connected = connected
      this.#wake?.()
    }
    // MQTT.js says `connect` only when it has resent everything.
    this.#client.on('connect', () => {
      this.#client.stream.on('drain', () => this.#wake?.())
      change(true)
    })
    this.#client.on('close', () => change(false))
    // An error is followed by `close` and another attempt.
    this.#client.on('error', () => {})
  }

  /** Rejects when the first attempt to connect fails. */
  opened(): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#client.once('connect', () => resolve())
      this.#client.once('error', reject)
      this.#client.once('close', () => reject(new Error('the broker closed the connection')))
    })
  }

  get hasRoom(): boolean {
    return this.#connected && this.unacknowledged < this.#window && !this.#client.stream.writableNeedDrain
  }

  /** Resolves when there may be more room, or after a moment. For one caller at a time. */
  progress(): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(() => this.#wake?.(), 100)
      this.#wake = (): void => {
        this.#wake = undefined
        clearTimeout(timer)
        resolve()
      }
    })
  }

  send({ channel, payload }: Message, qos: Qos): void {
    if (qos > 0) this.unacknowledged++
    this.#client.publish(channel.topic, payload, { qos, retain: channel.retain }, qos > 0 ? this.#answered : undefined)
  }

  close(): Promise<void> {
    return this.#client.endAsync(!this.#connected || this.unacknowledged > 0)
  }

  readonly #answered = (error?: Error): void => {
    if (error) this.refusal ??= error
    this.unacknowledged--
    this.#wake?.()
  }
}
