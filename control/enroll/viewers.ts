// Read-only accounts for browsers. Mosquitto knows no expiry, so the time is in the name, and we delete them.
import { randomBytes } from 'node:crypto'
import { FROM_ROBOT, robotTopic } from '../../proto/oro/topics.ts'
import { messageOf } from '../../runtime/errors.ts'
import { log } from '../../runtime/log.ts'
import { pause } from '../../runtime/shutdown.ts'
import { allowing, creation, type Plugin, type Rule } from './plugin.ts'
import type { Login } from './robots.ts'

const NAME = /^viewer-(\d{13})-[\da-f]{16}$/
const TICK_MS = 200
/** How soon those of another process, which may have died, are found. */
const LIST_MS = 30_000

/** A ROS agent publishes there the key that enrols robots. */
const NO_STATE: Rule = {
  acltype: 'publishClientReceive',
  topic: robotTopic('+', FROM_ROBOT.state),
  allow: false,
  priority: 2,
}

export class Viewers {
  readonly #plugin: Plugin
  readonly #expiries = new Map<string, number>()
  #listedAt = Number.NEGATIVE_INFINITY

  constructor(plugin: Plugin) {
    this.#plugin = plugin
  }

  async admit(robotIds: readonly string[], expiresAt: number): Promise<Login> {
    const username = `viewer-${expiresAt}-${randomBytes(8).toString('hex')}`
    const password = randomBytes(20).toString('hex')
    const rules = [...new Set(robotIds)].flatMap((id) =>
      allowing(robotTopic(id, '#'), 'publishClientReceive', 'subscribePattern', 'unsubscribePattern'),
    )
    await this.#plugin.run(...creation(username, [NO_STATE, ...rules], { password }))
    this.#expiries.set(username, expiresAt)
    return { username, password }
  }

  /** Deletes those that have expired, which ends their connections. */
  async sweep(): Promise<void> {
    if (performance.now() - this.#listedAt > LIST_MS) await this.#list()
    for (const [username, expiresAt] of this.#expiries) {
      if (expiresAt > Date.now()) continue
      // In this order: Mosquitto 2.0.11 would leave a client pointing at its deleted role.
      await this.#plugin.run({ command: 'deleteClient', username }, { command: 'deleteRole', rolename: username })
      this.#expiries.delete(username)
    }
  }

  async sweepUntil(signal: AbortSignal): Promise<void> {
    for (; !signal.aborted; await pause(TICK_MS, signal)) {
      if (!this.#plugin.isOpen) continue
      await this.sweep().catch(async (error: unknown) => {
        log.warn({ cause: messageOf(error) }, 'cannot delete expired viewers yet')
        await pause(TICK_MS * 10, signal)
      })
    }
  }

  /** By their roles, which are made first and deleted last. */
  async #list(): Promise<void> {
    const [listed] = await this.#plugin.run({ command: 'listRoles' })
    for (const name of listed?.data?.roles ?? []) {
      const [, expiresAt] = NAME.exec(name) ?? []
      if (expiresAt) this.#expiries.set(name, Number(expiresAt))
    }
    this.#listedAt = performance.now()
  }
}
