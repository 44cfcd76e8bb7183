import { randomBytes } from 'node:crypto'
import type { MqttClient } from 'mqtt'
import { Failure, messageOf } from '../../runtime/errors.ts'
import { connectMqtt, type MqttSettings, mqttServerName } from '../../runtime/mqtt.ts'
import { Outage } from '../../runtime/outage.ts'
import { aborted } from '../../runtime/shutdown.ts'

const RECONNECT_MS = 250

/** A connection that subscribes again after every break, and keeps nothing on the broker. */
export class Subscription {
  readonly client: MqttClient
  readonly server: string
  /** Resolves when it has first subscribed. */
  readonly opened: Promise<void>
  /** Rejects when the broker turns down the login or a topic. */
  readonly refused: Promise<never>
  isOpen = false
  readonly #outage: Outage

  constructor(settings: MqttSettings, topics: readonly string[]) {
    this.server = mqttServerName(settings)
    this.#outage = new Outage(this.server)
    const client = connectMqtt(settings, {
      // Whoever can guess a client id can take its connection over.
      clientId: `enroll-${randomBytes(8).toString('hex')}`,
      resubscribe: false,
      reconnectPeriod: RECONNECT_MS,
      reconnectOnConnackError: true,
    })
    this.client = client
    const { promise: opened, resolve: open } = Promise.withResolvers<void>()
    this.opened = opened
    this.refused = new Promise((_, reject) => {
      client.on('error', (error) => (error instanceof Failure ? reject(error) : this.#outage.failed(error)))
      client.on('connect', () =>
        client.subscribe([...topics], { qos: 1 }, (error, _granted, suback) => {
          if (error && suback)
            reject(new Failure(`${this.server} refused ${topics.join(' or ')} (${messageOf(error)}).`))
          if (error) return
          this.isOpen = true
          this.#outage.recovered()
          open()
        }),
      )
    })
    this.refused.catch(() => {})
    client.on('close', () => {
      this.isOpen = false
    })
  }

  /** Rejects as `refused` does. */
  async until(signal: AbortSignal): Promise<void> {
    await Promise.race([this.refused, aborted(signal)])
  }

  close(): void {
    this.#outage.forget()
    this.client.end(true)
  }
}
