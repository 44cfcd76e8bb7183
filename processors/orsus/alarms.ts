import type { JsonDocument } from '../../proto/json.ts'
import { alarms } from '../../proto/records/tables/events.ts'
import { type Decoded, row, rows } from '../decoder.ts'
import { jsonTime } from '../time.ts'

function firstOf(message: JsonDocument, ...names: string[]): string {
  for (const name of names) {
    const text = message.string(name)
    if (text) return text
  }
  return ''
}

/** Orsus gives no shape for alarms, so the columns take the usual names and `payload` keeps the rest. */
export function readAlarm(message: JsonDocument): Decoded {
  const { timestamp, ts, device_ts } = message.value
  const values = {
    code: firstOf(message, 'code', 'alarm_code', 'error_code'),
    level: firstOf(message, 'level', 'severity'),
    status: firstOf(message, 'status', 'state'),
    component: firstOf(message, 'component', 'source', 'module'),
    message: firstOf(message, 'message', 'msg', 'description'),
    payload: message.text,
  }
  return rows([row(alarms, values, jsonTime(timestamp) || jsonTime(ts) || jsonTime(device_ts))])
}
