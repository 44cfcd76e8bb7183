import type { z } from 'zod'
import { UsageError } from '../../runtime/errors.ts'

/** `sent` is for a command whose answer was not awaited. An `unconfirmed` one may or may not have run. */
export type Outcome = 'succeeded' | 'failed' | 'unconfirmed' | 'sent'

/** One answer of the robot's. */
export interface Update {
  readonly about: 'command' | 'task'
  readonly status: string
  readonly message?: string
  readonly error_code?: string
  readonly task_id?: string
  readonly progress_percent?: number
  /** What the robot returned, as JSON text. */
  readonly data?: string
  /** Set on the answer that ends the wait. */
  readonly outcome?: Outcome
}

/** A checked command, and how to read the answers to it. */
export interface Outgoing {
  /** As the view `commands` will have it. Undefined where the message holds none. */
  readonly commandId: string | undefined
  readonly topic: string
  readonly payload: Buffer
  /** The payload as text, with its secrets masked. */
  readonly shown: string
  readonly answerTopics: readonly string[]
  /** Nothing for a message about another command. */
  read(topic: string, payload: Buffer): Update[]
}

export interface CommandOptions {
  /** Default: a new one. To send an id again is a retry, which a restarted robot may run twice. */
  readonly commandId?: string
  /** Orsus refuses the command after this long. Default: 30 seconds. */
  readonly expiresInMs?: number
  /** Follow the task that the command starts to its end. */
  readonly waitForTask?: boolean
  /** Where an Orsus robot answers, if its `uplink_topic` is not the usual one. */
  readonly resultTopic?: string
}

/** The error names the field, and never quotes a value, which may be a secret. */
export function checkParams<Schema extends z.ZodType>(type: string, schema: Schema, params: unknown): z.output<Schema> {
  const checked = schema.safeParse(params)
  if (checked.success) return checked.data
  const faults = checked.error.issues.flatMap((issue) => {
    const field = (...more: string[]): string => ['params', ...issue.path, ...more].join('.')
    if (issue.code === 'unrecognized_keys') return issue.keys.map((key) => `${field(key)} is unknown`)
    return `${field()}: ${issue.message.replace(/^Invalid input: /, '').replace('received undefined', 'but it is missing')}`
  })
  throw new UsageError(`${type} was not sent. ${faults.slice(0, 5).join('; ')}.`)
}
