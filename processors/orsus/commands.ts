import type { JsonDocument } from '../../proto/json.ts'
import { commandEvents } from '../../proto/records/tables/events.ts'
import { type Decoded, type Identity, reject, row, rows } from '../decoder.ts'
import { jsonTime, storableTime } from '../time.ts'
import { jsonText, unknownMessage } from './message.ts'

export function readCommand(message: JsonDocument, topic: string): Decoded {
  if ((message.string('msg_type') || 'command') !== 'command') return unknownMessage(message, topic, 'cloud')
  const command_id = message.string('command_id')
  if (!command_id) return reject('invalid_field', 'the command has no `command_id`')
  const values = {
    command_id,
    command_type: message.string('command_type') ?? '',
    status: 'sent',
    robot_task_id: '',
    error_code: '',
    message: '',
    params: jsonText(message, 'params') ?? '{}',
    data: '',
    expires_at: storableTime(jsonTime(message.value.expires_at)),
    payload: message.text,
    reply_keys: [],
    reply_to: '',
  }
  return rows([
    row(commandEvents, values, jsonTime(message.value.issued_at), { key: `command|${command_id}` }, 'cloud'),
  ])
}

/** A retried command gets its cached result again, perhaps with a new `ts`. */
function identifyResult(message: JsonDocument): Identity {
  const members = message.sources()
  members.delete('ts')
  const sorted = Array.from(members, ([name, source]) => `${JSON.stringify(name)}:${source}`).sort()
  return { key: `result|${sorted.join()}` }
}

export function readCommandResult(message: JsonDocument): Decoded {
  const command_id = message.string('command_id') ?? ''
  const values = {
    command_id,
    command_type: message.string('command_type') ?? '',
    status: message.string('status') ?? '',
    robot_task_id: message.string('robot_task_id') ?? '',
    error_code: message.string('error_code') ?? '',
    message: message.string('message') ?? '',
    params: '',
    data: jsonText(message, 'data') ?? '',
    expires_at: null,
    payload: message.text,
    reply_keys: [],
    reply_to: '',
  }
  return rows([
    row(commandEvents, values, jsonTime(message.value.ts), command_id ? identifyResult(message) : 'content'),
  ])
}
