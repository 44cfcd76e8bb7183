import type { MqttClient } from 'mqtt'
import { Failure } from '../runtime/errors.ts'
import { connectMqtt, firstConnection, type MqttSettings, mqttServerName } from '../runtime/mqtt.ts'
import { Outage } from '../runtime/outage.ts'
import type { Message, Qos } from './message.ts'

const RECONNECT_MS = 500

/** One connection to the broker. After a break, MQTT.js connects again and resends what was not acknowledged. */
export class Link {
  readonly server: string
  unacknowledged = 0
  /** Set when the broker has refused a message or the connection. */
  refusal: Failure | undefined
  /** Rejects when the first attempt to connect fails. */
  readonly opened: Promise<void>
  readonly #client: MqttClient
  readonly #outage: Outage
  #window = 0
  #connected = false
  #wake: (() => void) | undefined

  /** At most `window` messages await an acknowledgement, or fewer if the broker says so. */
  constructor(settings: MqttSettings, window: number) {
    this.server = mqttServerName(settings)
    this.#outage = new Outage(this.server)
    this.#client = connectMqtt(settings, { reconnectPeriod: RECONNECT_MS, reconnectOnConnackError: true })
    this.opened = firstConnection(this.#client, settings)
    // MQTT.js says `connect` only when it has resent everything.
    this.#client.on('connect', ({ properties }) => {
      this.#window = Math.min(window, properties?.receiveMaximum ?? window)
      this.#connected = true
      this.#outage.recovered()
      this.#client.stream.on('drain', () => this.#wake?.())
      this.#wake?.()
    })
    this.#client.on('close', () => {
      this.#connected = false
    })
    this.#client.on('error', (error) => {
      if (error instanceof Failure) this.refusal ??= error
      else this.#outage.failed(error)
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
    this.#outage.forget()
    return this.#client.endAsync(!this.#connected || this.unacknowledged > 0)
  }

  readonly #answered = (error?: Error): void => {
    if (error) this.refusal ??= new Failure(`A message was refused by ${this.server}: ${error.message}.`)
    this.unacknowledged--
    this.#wake?.()
  }
}
