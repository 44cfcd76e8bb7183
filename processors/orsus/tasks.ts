import type { JsonDocument } from '../../proto/json.ts'
import { taskEvents } from '../../proto/records/tables/events.ts'
import { type Decoded, reject, row, rows } from '../decoder.ts'
import { jsonTime } from '../time.ts'
import { jsonText } from './message.ts'

/** An empty text becomes null, so that it does not overwrite what an earlier event said of the task. */
export function readTaskEvent(message: JsonDocument): Decoded {
  const task_id = message.string('task_id')
  if (!task_id) return reject('invalid_field', 'the task event has no `task_id`')
  const { progress_percent, timestamp } = message.value
  const values = {
    task_id,
    task_type: message.string('task_type') || null,
    status: message.string('status') || null,
    progress_percent: Number.isFinite(progress_percent) ? (progress_percent as number) : null,
    command_id: message.string('command_id') || null,
    error_msg: message.string('error_msg') || null,
    progress_detail: jsonText(message, 'progress_detail'),
    result: jsonText(message, 'mapping_result') ?? jsonText(message, 'map_edit_result'),
    started_at: null,
    seq: null,
    payload: message.text,
  }
  return rows([row(taskEvents, values, jsonTime(timestamp))])
}
