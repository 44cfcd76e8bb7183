// Mosquitto's dynamic-security plugin, which takes JSON commands on one topic and answers on another.
import { randomUUID } from 'node:crypto'
import { ErrorWithReasonCode } from 'mqtt'
import { Failure } from '../../runtime/errors.ts'
import type { MqttSettings } from '../../runtime/mqtt.ts'
import { Subscription } from './subscription.ts'

const COMMANDS = '$CONTROL/dynamic-security/v1'
const RESPONSES = `${COMMANDS}/response`
const ANSWER_MS = 10_000
/** A command whose only fault is that it has been carried out before. */
const DONE_BEFORE = /^(Role|Client) (already exists|not found)$/

export type PluginCommand = { readonly command: string } & Record<string, unknown>

export interface PluginResponse {
  readonly command: string
  readonly correlationData?: string
  readonly error?: string
  readonly data?: {
    readonly client?: { textname?: string; textdescription?: string; disabled?: boolean }
    readonly roles?: string[]
  }
}

export interface Rule {
  readonly acltype: 'publishClientSend' | 'publishClientReceive' | 'subscribePattern' | 'unsubscribePattern'
  readonly topic: string
  readonly allow: boolean
  /** The highest that matches decides. */
  readonly priority: number
}

/** Commands that make an account with a role of its own. All that `rules` leave open is denied, whatever the broker's defaults. */
export function creation(username: string, rules: readonly Rule[], account: object): PluginCommand[] {
  const rest = (['publishClientSend', 'publishClientReceive', 'subscribePattern'] as const).map(
    (acltype): Rule => ({ acltype, topic: '#', allow: false, priority: 0 }),
  )
  return [
    { command: 'createRole', rolename: username, acls: [...rules, ...rest] },
    { command: 'createClient', username, roles: [{ rolename: username }], ...account },
  ]
}

export function allowing(topic: string, ...types: Rule['acltype'][]): Rule[] {
  return types.map((acltype) => ({ acltype, topic, allow: true, priority: 1 }))
}

function responsesIn(payload: Buffer): PluginResponse[] {
  try {
    return [...JSON.parse(payload.toString()).responses]
  } catch {
    return []
  }
}

export class Plugin extends Subscription {
  readonly #waiting = new Map<string | undefined, (answer: PluginResponse[] | Failure) => void>()

  constructor(settings: MqttSettings) {
    super(settings, [RESPONSES])
    // Every administrator hears every answer.
    this.client.on('message', (_topic, payload) => {
      const responses = responsesIn(payload)
      this.#waiting.get(responses[0]?.correlationData)?.(responses)
    })
    this.client.on('close', () => {
      for (const settle of this.#waiting.values()) settle(new Failure(`The connection to ${this.server} was lost.`))
    })
  }

  /** Mosquitto carries the commands out in one go. There is a response for each, in order. */
  async run(...commands: PluginCommand[]): Promise<PluginResponse[]> {
    if (!this.isOpen) throw new Failure(`There is no connection to ${this.server}.`)
    const correlationData = randomUUID()
    const fault = (what: string): Failure =>
      new Failure(
        `${this.server} ${what}: it needs the dynamic-security plugin, and our account the use of ${COMMANDS}.`,
      )
    let timer: NodeJS.Timeout | undefined
    const answer = await new Promise<PluginResponse[] | Failure>((settle) => {
      this.#waiting.set(correlationData, settle)
      timer = setTimeout(() => settle(fault(`did not answer within ${ANSWER_MS / 1000} s`)), ANSWER_MS)
      const request = JSON.stringify({ commands: commands.map((one) => ({ ...one, correlationData })) })
      this.client.publish(COMMANDS, request, { qos: 1 }, (error) => {
        if (error instanceof ErrorWithReasonCode) settle(fault('refused a command'))
      })
    })
    clearTimeout(timer)
    this.#waiting.delete(correlationData)
    if (answer instanceof Failure) throw answer
    const failed = answer.find(({ error }) => error !== undefined && !DONE_BEFORE.test(error))
    if (failed) throw new Failure(`${this.server} failed to ${failed.command}: ${failed.error}.`)
    return answer
  }
}
