import { ErrorWithReasonCode } from 'mqtt'
import { Failure, messageOf } from '../../runtime/errors.ts'
import { connectMqtt, firstConnection, type MqttSettings, mqttServerName } from '../../runtime/mqtt.ts'
import type { Outcome, Outgoing, Update } from './outgoing.ts'

export interface WaitOptions {
  /** False returns as soon as the broker has the command. */
  readonly wait?: boolean
  /** Default: a minute, or an hour when waiting for a task. */
  readonly timeoutMs?: number
  /** Ends the wait, not the command. */
  readonly signal?: AbortSignal
  readonly onUpdate?: (update: Update) => void
}

export interface SendResult {
  readonly commandId: string | undefined
  readonly outcome: Outcome
  /** Why the wait ended without the robot's word. */
  readonly cause?: string
  readonly updates: readonly Update[]
}

export function timeoutOf({ timeoutMs, waitForTask }: { timeoutMs?: number; waitForTask?: boolean }): number {
  return Math.min(timeoutMs ?? (waitForTask ? 3_600_000 : 60_000), 2 ** 31 - 1)
}

/** Publishes the command once and follows its answers. It throws only when the command cannot have reached the robot. */
export async function exchange(
  settings: MqttSettings,
  command: Outgoing,
  { wait = true, timeoutMs, signal, onUpdate }: WaitOptions & { timeoutMs: number },
): Promise<SendResult> {
  const server = mqttServerName(settings)
  // With no reconnect MQTT.js cannot resend, and a robot may run a resent command twice.
  const client = connectMqtt(settings, { reconnectPeriod: 0, connectTimeout: 10_000 })
  let timer: NodeJS.Timeout | undefined
  let stopWaiting = (): void => {}
  try {
    await firstConnection(client, settings)
    return await new Promise<SendResult>((resolve, reject) => {
      const updates: Update[] = []
      let phase: 'subscribing' | 'published' | 'ended' = 'subscribing'
      const end = (outcome: Outcome, cause?: string): void => {
        if (phase === 'published') resolve({ commandId: command.commandId, outcome, cause, updates })
        else reject(new Failure(`The command was not sent: ${cause}.`))
        phase = 'ended'
      }
      const publish = (): void => {
        if (phase !== 'subscribing') return
        phase = 'published'
        client.publish(command.topic, command.payload, { qos: 1, retain: false }, (error) => {
          if (error instanceof ErrorWithReasonCode)
            reject(new Failure(`${server} refused the command: ${error.message}.`))
          else if (!error && !wait) end('sent')
        })
      }

      timer = setTimeout(() => end('unconfirmed', `no final answer came within ${timeoutMs / 1000} s`), timeoutMs)
      stopWaiting = (): void => end('unconfirmed', 'the wait was interrupted')
      signal?.addEventListener('abort', stopWaiting)
      if (signal?.aborted) stopWaiting()
      client.on('close', () => end('unconfirmed', `the connection to ${server} was lost`))
      client.on('message', (topic, payload, { retain }) => {
        // A retained message answers an earlier command.
        for (const update of retain ? [] : command.read(topic, payload)) {
          if (phase !== 'published') return
          updates.push(update)
          onUpdate?.(update)
          if (update.outcome) end(update.outcome)
        }
      })
      if (!wait) return publish()
      client.subscribe([...command.answerTopics], { qos: 1 }, (error) =>
        error ? end('failed', `${server} refused the topics of the answers (${messageOf(error)})`) : publish(),
      )
    })
  } finally {
    clearTimeout(timer)
    signal?.removeEventListener('abort', stopWaiting)
    client.end(true)
  }
}
