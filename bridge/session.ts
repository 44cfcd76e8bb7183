import type { IConnackPacket, MqttClient } from 'mqtt'
import { Failure } from '../runtime/errors.ts'
import { log } from '../runtime/log.ts'
import { counter } from '../runtime/metrics.ts'
import { connectMqtt, mqttServerName } from '../runtime/mqtt.ts'
import { Outage } from '../runtime/outage.ts'
import { aborted, childController, pause } from '../runtime/shutdown.ts'
import { type Claim, OWN_ID_ADVICE } from './claim.ts'
import { type BridgeSettings, clientIdOf } from './settings.ts'
import { changeSubscriptions } from './subscriptions.ts'

const RECEIVE_WINDOW = 20_000
const NEVER_EXPIRES = 0xffffffff
const RECONNECT_MS = 500
/** Time enough for a bridge that is still at work to take its session back. */
const CHALLENGE_MS = 3000
const SESSION_TAKEN_OVER = 142
/** Where the broker gives no reason, this many short connections in a row point to a fight over the client id. */
const SUSPICIOUS_CONNECTIONS = 3
const SHORT_CONNECTION_MS = 10_000

const lostSessions = counter(
  'bridge_lost_sessions',
  'Times that the MQTT broker had forgotten the session and its queue.',
)

/** The broker's session for this client id, which outlives connections and processes. */
export class Session {
  readonly client: MqttClient
  readonly #claim: Claim
  readonly #filters: readonly string[]
  readonly #server: string
  readonly #outage: Outage
  #shortConnections = 0
  #refusal: Failure | undefined

  /** `claim` must be fresh when `keep` starts. */
  constructor(settings: BridgeSettings, claim: Claim, filters: readonly string[]) {
    this.#claim = claim
    this.#filters = filters
    this.#server = mqttServerName(settings)
    this.#outage = new Outage(this.#server)
    this.client = connectMqtt(settings, {
      clientId: clientIdOf(settings),
      clean: false,
      resubscribe: false,
      keepalive: 30,
      reconnectPeriod: 0,
      manualConnect: true,
      properties: { sessionExpiryInterval: NEVER_EXPIRES, receiveMaximum: RECEIVE_WINDOW },
    })
    this.client.on('error', (error) => {
      if (error instanceof Failure) this.#refusal = error
    })
  }

  /**
   * Connects and subscribes again and again, until `signal` aborts. Fails when the broker refuses for good, or the
   * session is another bridge's.
   */
  async keep(signal: AbortSignal, onSubscribed: () => void): Promise<void> {
    try {
      for (;;) {
        this.client.connect()
        const cause = await this.#attend(signal, onSubscribed)
        await pause(RECONNECT_MS, signal)
        if (this.#refusal) throw this.#refusal
        if (signal.aborted) return
        this.#outage.failed(cause)
        await this.#claim.renew({ signal })
      }
    } finally {
      this.#outage.forget()
    }
  }

  /** Sees one connection through, and returns why it ended. */
  async #attend(signal: AbortSignal, onSubscribed: () => void): Promise<unknown> {
    const { client } = this
    const open = childController(signal)
    let cause: unknown = 'the connection was closed'
    let takenOver = false
    let answer: IConnackPacket | undefined
    const answered = childController(open.signal)
    const listeners = {
      close: (): void => open.abort(),
      error: (error: Error): void => {
        cause = error
      },
      disconnect: ({ reasonCode }: { reasonCode?: number }): void => {
        takenOver = reasonCode === SESSION_TAKEN_OVER
      },
      connect: (packet: IConnackPacket): void => {
        answer = packet
        answered.abort()
      },
    }
    const events = Object.entries(listeners) as ['close', () => void][]
    for (const [name, listener] of events) client.on(name, listener)
    try {
      await aborted(answered.signal)
      if (!answer) return cause
      const since = Date.now()
      this.#outage.recovered()
      if (await this.#subscribe(answer, open.signal, signal)) onSubscribed()
      await aborted(open.signal)
      if (!signal.aborted) this.#lookForFight(Date.now() - since, takenOver)
      return cause
    } finally {
      open.abort()
      for (const [name, listener] of events) client.off(name, listener)
    }
  }

  async #subscribe(answer: IConnackPacket, open: AbortSignal, signal: AbortSignal): Promise<boolean> {
    const [claim, wanted, resumed] = [this.#claim, this.#filters, answer.sessionPresent]
    const lost = !resumed && claim.established
    if (lost) {
      lostSessions.inc()
      log.error(`possible loss: ${this.#server} has lost the session, and any messages that waited in it`)
    }
    const removed = claim.filters.filter((filter) => !wanted.includes(filter))
    const added = wanted.filter((filter) => !claim.filters.includes(filter))
    const changes = removed.length + added.length > 0
    // A bridge that was started with another's client id must not touch its subscriptions.
    if (changes && resumed && claim.established) await pause(CHALLENGE_MS, open)
    if (open.aborted) return false
    // Noted first, so that no crash leaves a subscription that nobody knows of.
    if (added.length > 0) await claim.update({ filters: [...claim.filters, ...added] }, { signal })
    if (open.aborted) return false
    const done = changeSubscriptions(this.client, answer, { wanted, removed }, this.#server)
    if (!(await Promise.race([done, aborted(open)]))) return false
    if (removed.length > 0 || !claim.established) await claim.update({ filters: wanted, established: true }, { signal })
    if (wanted.length > 0) log.info({ filters: wanted, resumed }, 'subscribed')
    return true
  }

  /** For a rival that signs no note of ours: another pipeline's bridge, or some other program. */
  #lookForFight(connectedMs: number, takenOver: boolean): void {
    this.#shortConnections = connectedMs < SHORT_CONNECTION_MS ? this.#shortConnections + 1 : 0
    if (!takenOver && this.#shortConnections < SUSPICIOUS_CONNECTIONS) return
    this.#shortConnections = 0
    const sign = takenOver ? 'another client took the session' : `${this.#server} keeps closing the connection`
    const { clientId } = this.client.options
    log.error(`${sign}. If two use the MQTT client id ${clientId}, each gets a part of the messages. ${OWN_ID_ADVICE}`)
  }
}
