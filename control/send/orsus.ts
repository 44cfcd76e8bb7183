import { randomUUID } from 'node:crypto'
import { type JsonDocument, numberOf, parseJsonObject } from '../../proto/json.ts'
import { orsusTopic, taskUplinkTopic } from '../../proto/orsus/contract.ts'
import { maskDownlink, maskUplink } from '../../proto/orsus/secrets.ts'
import type { Device } from '../../proto/protocol.ts'
import { UsageError } from '../../runtime/errors.ts'
import { STARTS_TASK } from './orsus-types.ts'
import type { CommandOptions, Outcome, Outgoing, Update } from './outgoing.ts'

const USUAL_LIFE_MS = 30_000
const MOST_EARLY_EVENTS = 1000

const RESULT_OUTCOMES = new Map<string, Outcome>([
  ['succeeded', 'succeeded'],
  ['failed', 'failed'],
  ['rejected', 'failed'],
  ['timeout', 'unconfirmed'],
])
const TASK_OUTCOMES = new Map<string, Outcome>([
  ['completed', 'succeeded'],
  ['failed', 'failed'],
  ['cancelled', 'failed'],
])

function resultUpdate(result: JsonDocument, waitForTask: boolean): Update {
  const status = result.string('status') ?? ''
  return {
    about: 'command',
    status,
    message: result.string('message') ?? undefined,
    error_code: result.string('error_code') ?? undefined,
    task_id: result.string('robot_task_id') ?? undefined,
    data: result.source('data') ?? result.source('identity_proof'),
    outcome: waitForTask && status === 'succeeded' ? undefined : RESULT_OUTCOMES.get(status),
  }
}

function taskUpdate(event: JsonDocument): Update {
  const status = event.string('status') ?? ''
  return {
    about: 'task',
    status,
    message: event.string('error_msg') ?? undefined,
    task_id: event.string('task_id') ?? undefined,
    progress_percent: numberOf(event.value.progress_percent) ?? undefined,
    outcome: TASK_OUTCOMES.get(status),
  }
}

/** `paramsText` goes out as it was written: to a ROS parameter, 1.0 is not 1. */
export function orsusCommand(device: Device, type: string, paramsText: string, options: CommandOptions): Outgoing {
  const { commandId = randomUUID(), expiresInMs = USUAL_LIFE_MS, waitForTask = false } = options
  if (waitForTask && !STARTS_TASK.has(type)) {
    throw new UsageError(`${type} starts no task to wait for. These do: ${[...STARTS_TASK].join(', ')}.`)
  }
  const now = Date.now()
  const envelope = JSON.stringify({
    msg_type: 'command',
    command_id: commandId,
    command_type: type,
    device_id: device.device_id,
    issued_at: new Date(now).toISOString(),
    expires_at: new Date(now + expiresInMs).toISOString(),
  })
  const payload = Buffer.from(`${envelope.slice(0, -1)},"params":${paramsText}}`)
  const taskTopic = taskUplinkTopic(device)
  let taskId: string | undefined
  // A task can report, and even end, before the result that names it arrives.
  let early: Update[] = []

  function read(topic: string, bytes: Buffer): Update[] {
    const message = parseJsonObject(maskUplink(bytes))
    if (message.kind === 'reject') return []
    const isOurs = message.string('command_id') === commandId
    if (topic === taskTopic) {
      const update = taskUpdate(message)
      if (isOurs || (taskId !== undefined && update.task_id === taskId)) return [update]
      early = [...early.slice(-MOST_EARLY_EVENTS), update]
      return []
    }
    if (!isOurs) return []
    const update = resultUpdate(message, waitForTask)
    if (taskId !== undefined || update.task_id === undefined) return [update]
    taskId = update.task_id
    return [update, ...early.filter(({ task_id }) => task_id === taskId)]
  }

  return {
    commandId,
    topic: orsusTopic(device, 'downlink'),
    payload,
    shown: maskDownlink(payload).toString(),
    answerTopics: [options.resultTopic ?? orsusTopic(device, 'uplink'), ...(waitForTask ? [taskTopic] : [])],
    read,
  }
}
