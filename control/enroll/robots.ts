// Robots' accounts. The broker holds all that is known of them.
import { FROM_ROBOT, robotTopic } from '../../proto/oro/topics.ts'
import { Failure } from '../../runtime/errors.ts'
import type { MqttSettings } from '../../runtime/mqtt.ts'
import { derive } from './keys.ts'
import { allowing, creation, type Plugin } from './plugin.ts'
import { Refusal } from './refusal.ts'

/** Tells our accounts from an operator's of the same name. */
const MARK = 'enrolled by fleetstream'
const WILL = '0|'

export interface Login {
  readonly username: string
  readonly password: string
}

interface Account {
  readonly username: string
  readonly isRevoked: boolean
  readonly fingerprint: string | undefined
}

export class Robots {
  readonly #plugin: Plugin
  readonly #ownUser: string | undefined

  constructor(plugin: Plugin, settings: MqttSettings) {
    this.#plugin = plugin
    this.#ownUser = settings.MQTT_USERNAME ?? settings.MQTT_URL.username
  }

  async enroll(robotId: string, secret: string): Promise<Login> {
    const login = {
      password: derive(secret, 'password', robotId),
      textdescription: derive(secret, 'fingerprint', robotId),
    }
    const { username, isRevoked, fingerprint } = await this.#findOrCreate(robotId, login)
    if (isRevoked) throw new Refusal('revoked', 'This robot has been revoked.')
    // Only when the secret has changed, since this ends the robot's connection.
    if (fingerprint !== login.textdescription) await this.#plugin.run({ command: 'modifyClient', username, ...login })
    return { username, password: login.password }
  }

  /** The disabled account is the record of it. Resolves to whether the robot had ever enrolled. */
  async revoke(robotId: string): Promise<boolean> {
    const { username, isRevoked, fingerprint } = await this.#findOrCreate(robotId, {})
    await this.#plugin.run({ command: 'disableClient', username })
    // Mosquitto drops the will of a client that it throws out, so the robot would seem online for good.
    if (fingerprint && !isRevoked) {
      await this.#plugin.client.publishAsync(robotTopic(robotId, FROM_ROBOT.state), WILL, { qos: 1, retain: true })
    }
    return fingerprint !== undefined
  }

  async restore(robotId: string): Promise<void> {
    const account = await this.#find(robotId)
    if (!account?.isRevoked) throw new Failure('That robot is not revoked.')
    await this.#plugin.run({ command: 'enableClient', username: account.username })
  }

  #usernameOf(robotId: string): string {
    const username = `robot-${robotId}`
    if (this.#ownUser === robotId || this.#ownUser === username) throw nameTaken()
    return username
  }

  async #find(robotId: string): Promise<Account | undefined> {
    const username = this.#usernameOf(robotId)
    const [found] = await this.#plugin.run({ command: 'getClient', username })
    const client = found?.data?.client
    if (!client) return undefined
    if (client.textname !== MARK) throw nameTaken()
    return { username, isRevoked: client.disabled === true, fingerprint: client.textdescription }
  }

  /** It reads the account back, as another process may have made or revoked it in between. */
  async #findOrCreate(robotId: string, login: object): Promise<Account> {
    const known = await this.#find(robotId)
    if (known) return known
    const own = robotTopic(robotId, '#')
    const rules = allowing(own, 'publishClientSend', 'publishClientReceive', 'subscribePattern', 'unsubscribePattern')
    await this.#plugin.run(...creation(this.#usernameOf(robotId), rules, { textname: MARK, ...login }))
    const made = await this.#find(robotId)
    if (!made) throw new Failure(`${this.#plugin.server} did not keep a new account.`)
    return made
  }
}

function nameTaken(): Refusal {
  return new Refusal('name_taken', 'That robot id collides with another account of the broker.')
}
