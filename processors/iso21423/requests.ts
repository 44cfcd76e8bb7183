import type { EntityTopic } from '../../proto/iso21423/topics.ts'
import { type JsonObject, jsonArrayText } from '../../proto/json.ts'
import type { OwnValues } from '../../proto/records/table.ts'
import { commandEvents, taskEvents } from '../../proto/records/tables/events.ts'
import { telemetry } from '../../proto/records/tables/telemetry.ts'
import { FINAL_STATUSES } from '../../proto/records/task.ts'
import { type Decoded, reject, row, rows } from '../decoder.ts'
import { telemetryValues } from '../telemetry.ts'
import { type Message, objectOf, objectsOf, textOf } from './message.ts'

type CommandEvent = OwnValues<typeof commandEvents>

const STATUSES = new Map([
  ['RECEIVED', { command: 'received', task: 'pending' }],
  ['ACCEPTED', { command: 'accepted', task: 'pending' }],
  ['EXECUTING', { command: 'running', task: 'running' }],
  ['EXECUTED', { command: 'running', task: 'running' }],
  ['RECOVERY', { command: 'running', task: 'stopping' }],
  ['SUCCEEDED', { command: 'succeeded', task: 'completed' }],
  ['CANCELED', { command: 'cancelled', task: 'cancelled' }],
  ['ABORTED', { command: 'failed', task: 'failed' }],
])

/** Reasons for which a robot does not begin a request. */
const REFUSALS = new Set([
  'REJECTED',
  'MALFORMED_REQUEST',
  'VERSION_NOT_SUPPORTED',
  'FORMAT_NOT_SUPPORTED',
  'ACTION_NOT_IMPLEMENTED',
  'INVALID_IMR_STATE_FOR_ACTION',
])

/** Such as `move`, or `move+dock`. Each type counts once, so that there are few distinct values. */
function typeOf(actions: readonly JsonObject[]): string {
  return [...new Set(actions.map(({ type }) => textOf(type)).filter(Boolean))].join('+')
}

function commandEvent({ json, topic }: Message, known: Partial<CommandEvent> & { status: string }): CommandEvent {
  const blank = { command_type: '', robot_task_id: '', error_code: '', message: '', params: '', data: '', reply_to: '' }
  return { command_id: topic.requestId, ...blank, expires_at: null, payload: json.text, reply_keys: [], ...known }
}

export function readRequest(message: Message): Decoded {
  const { json, topic, time } = message
  const { details } = json.value
  if (!Array.isArray(details)) return reject('invalid_field', 'the request has no list of `details`')
  const known = { status: 'sent', command_type: typeOf(objectsOf(details)), params: json.source('details') ?? '' }
  return rows([row(commandEvents, commandEvent(message, known), time, { key: `request|${topic.requestId}` }, 'cloud')])
}

/** A request has no reason of its own: the first action that has one speaks for it. */
function faultOf(states: readonly JsonObject[]): { error_code: string; message: string } {
  const { reason, message } = states.find((state) => (textOf(state.reason) || 'OK') !== 'OK') ?? {}
  return { error_code: textOf(reason), message: textOf(message) }
}

export function readRequestStatus(message: Message): Decoded {
  const { json, topic, time } = message
  const word = textOf(json.value.status)
  if (!word) return reject('invalid_field', 'the request status has no `status`')
  const { command, task } = STATUSES.get(word) ?? { command: word, task: word }
  const actions = objectsOf(json.value.detailStatuses)
  const states = actions.map(({ status }) => objectOf(status))
  const done = states.filter(({ code }) => code === 'SUCCEEDED').length
  const fault = faultOf(states)
  const seq = json.int64('sequenceId')
  const steps = json.string('detailStatuses')
  const answer = commandEvent(message, {
    status: command === 'failed' && done === 0 && REFUSALS.has(fault.error_code) ? 'rejected' : command,
    command_type: typeOf(actions),
    robot_task_id: topic.requestId,
    data: steps ?? '',
    ...fault,
  })
  const report = {
    task_id: topic.requestId,
    task_type: answer.command_type || null,
    status: task,
    progress_percent: task === 'completed' ? 100 : actions.length > 0 ? (100 * done) / actions.length : null,
    command_id: topic.requestId,
    error_msg: task === 'failed' ? fault.message || fault.error_code || null : null,
    progress_detail: steps,
    result: FINAL_STATUSES.includes(task) ? json.string('recoveryStatuses') : null,
    started_at: null,
    seq,
    payload: json.text,
  }
  // `sequenceId` starts again when its store is lost, so it is not enough.
  const key = `status|${seq}|${time}|${topic.requestId}/${word}`
  const identity = { key, holdsTime: true, withContent: seq === null }
  return rows([row(commandEvents, answer, time, identity), row(taskEvents, report, time, identity)])
}

/** Its entries are copies of statuses, without their requests' ids. So the list is kept whole and feeds no task. */
export function readActiveRequests(payload: Buffer, topic: EntityTopic): Decoded {
  const list = jsonArrayText(payload)
  if (typeof list !== 'string') return list
  // The same list returns whenever a later request ends, so it has no time and no identity of its own.
  return rows([row(telemetry, telemetryValues(topic.resource, null, '', list), null, 'receipt')])
}
