import type { JsonDocument } from '../../proto/json.ts'
import { deviceEvents } from '../../proto/records/tables/events.ts'
import { type Decoded, row, rows } from '../decoder.ts'
import { jsonTime } from '../time.ts'
import { readCommandResult } from './commands.ts'
import { jsonText, unknownMessage } from './message.ts'

function readDeviceEvent(message: JsonDocument, kind: string): Decoded {
  const boot_id = message.string('boot_id') ?? ''
  const seq = message.int64('seq')
  const time = jsonTime(message.value.ts)
  const values = {
    kind,
    boot_id,
    seq,
    reason: message.string('reason') ?? '',
    health: message.string('health') ?? '',
    sw_version: message.string('sw_version') ?? '',
    hostname: message.string('hostname') ?? '',
    ip: message.string('ip') ?? '',
    device_type: message.string('device_type') ?? '',
    model: message.string('model') ?? '',
    capabilities: jsonText(message, 'capabilities') ?? '',
    payload: message.text,
  }
  if (kind === 'offline') return rows([row(deviceEvents, values, time, 'receipt', 'will')])
  const identity = boot_id && seq !== null ? { key: `${kind}|${seq}|${boot_id}` } : undefined
  return rows([row(deviceEvents, values, time, identity)])
}

export function readUplink(message: JsonDocument, topic: string): Decoded {
  const type = message.string('msg_type')
  if (type === 'heartbeat' || type === 'register' || type === 'offline') return readDeviceEvent(message, type)
  // `msg_type` is not among the fields that a result must have.
  const isResult = type ? type === 'command_result' : message.value.command_id !== undefined
  return isResult ? readCommandResult(message) : unknownMessage(message, topic, 'robot')
}
