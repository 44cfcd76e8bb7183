import { setImmediate, setTimeout } from 'node:timers/promises'
import type { MqttClient } from 'mqtt'
import { Failure } from '../runtime/errors.ts'
import { type MqttSettings, mqttSettings } from '../runtime/mqtt.ts'
import { readSettings } from '../runtime/settings.ts'
import { DRAIN_MS } from '../runtime/shutdown.ts'
import { listenForCommands } from './commands.ts'
import type { Fleet } from './fleet.ts'
import { Link } from './link.ts'
import type { Message } from './message.ts'
import { cycle } from './random.ts'

export type PublishOptions = ({ readonly url: string } | { readonly mqtt: MqttSettings }) & {
  /** Virtual seconds in a real one. Without `speed` and `rate`, messages go as fast as the broker takes them. */
  readonly speed?: number
  /** Messages a second. */
  readonly rate?: number
  /** In place of each topic's own. Only at 1 is every message sure to reach the broker. */
  readonly qos?: 0 | 1
  /** A robot keeps to one connection, so its messages stay in order. */
  readonly connections?: number
  /** The most unacknowledged messages on one connection. */
  readonly window?: number
  /** Stops the fleet. What it still has to say is sent. */
  readonly signal?: AbortSignal
  /** How long a stopped fleet waits for a broker that takes nothing. */
  readonly patienceMs?: number
}

const MESSAGES_BETWEEN_YIELDS = 250
const LONGEST_SLEEP_MS = 100

/** Sends the fleet's messages until it ends. Resolves once the broker has acknowledged all that it should. */
export async function publish(fleet: Fleet, options: PublishOptions): Promise<void> {
  const { connections = 2, window = 1000 } = options
  const mqtt = 'mqtt' in options ? options.mqtt : readSettings(mqttSettings, { MQTT_URL: options.url })
  const links = Array.from({ length: connections }, () => new Link(mqtt, window))
  let listener: MqttClient | undefined
  try {
    await Promise.all(links.map((link) => link.opened))
    // Commands make sense only to robots that live at the pace of those who send them.
    if (options.speed === 1) listener = await listenForCommands(fleet, mqtt)
    await sendAll(fleet, links, options)
    for (const link of links) await waitFor(link, () => link.unacknowledged === 0, options)
  } finally {
    listener?.end(true)
    await Promise.all(links.map((link) => link.close()))
  }
}

async function sendAll(fleet: Fleet, links: readonly Link[], options: PublishOptions): Promise<void> {
  const { speed, rate, qos, signal } = options
  const began = performance.now()
  const millisecondsUntil = (message: Message, sent: number): number => {
    if (signal?.aborted || !(speed || rate)) return 0
    const due = Math.max(speed ? (message.time - fleet.start) / speed : 0, rate ? (sent * 1000) / rate : 0)
    return began + due - performance.now()
  }
  for (let sent = 0; ; sent++) {
    if (signal?.aborted) fleet.stop()
    const message = fleet.next()
    if (!message) return
    for (let wait = millisecondsUntil(message, sent); wait > 0; wait = millisecondsUntil(message, sent)) {
      await setTimeout(Math.min(wait, LONGEST_SLEEP_MS))
    }
    if (sent % MESSAGES_BETWEEN_YIELDS === 0) await setImmediate()
    const link = cycle(links, message.sender.index)
    if (!link.hasRoom || link.refusal) await waitFor(link, () => link.hasRoom, options)
    link.send(message, qos ?? message.channel.qos)
  }
}

async function waitFor(link: Link, isDone: () => boolean, options: PublishOptions): Promise<void> {
  const { signal, patienceMs = DRAIN_MS } = options
  let since = performance.now()
  while (!link.refusal && !isDone()) {
    const before = link.unacknowledged
    await link.progress()
    if (!signal?.aborted || link.unacknowledged < before) since = performance.now()
    if (performance.now() - since > patienceMs) {
      throw new Failure(`Stopped while ${link.server} was not answering. The last messages may not have reached it.`)
    }
  }
  if (link.refusal) throw link.refusal
}
