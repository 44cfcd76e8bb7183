import { echoKey, scriptKey } from '../../proto/oro/command-ids.ts'
import type { CustomScriptStatusMessage, Echo } from '../../proto/oro/fields.ts'
import { toNumber } from '../../proto/oro/messages.ts'
import { scriptStatus } from '../../proto/oro/script-status.ts'
import { parseRobotTopic } from '../../proto/oro/topics.ts'
import { commandEvents } from '../../proto/records/tables/events.ts'
import { utf8Text } from '../../proto/text.ts'
import { type Decoded, row, rows } from '../decoder.ts'
import { BLANK_EVENT, commandFormats, idOf } from './commands.ts'

/** An echo proves delivery, not success. */
export function decodeEcho(echo: Echo): Decoded {
  const subtopic = parseRobotTopic(echo.topic)?.subtopic ?? echo.topic
  const echoed = echo.payload === 'byte_payload' ? echo.byte_payload : Buffer.from(echo.string_payload)
  const format = commandFormats.get(subtopic)
  // Only a text command is kept: the echo of a protobuf one has lost bytes, and that of another topic may be secret.
  const text = format?.parse && utf8Text(echoed)
  const parsed = text === undefined ? undefined : format?.parse?.(text)
  const command = parsed && !('kind' in parsed) ? parsed : undefined
  const command_id = command ? idOf(command, echoed) : ''
  const values = {
    ...BLANK_EVENT,
    command_id,
    command_type: command?.type ?? format?.type ?? '',
    status: 'accepted',
    payload: text ?? '',
    reply_to: command_id ? '' : echoKey(subtopic, echoed),
  }
  return rows([row(commandEvents, values, toNumber(echo.time_stamp))])
}

/** The SDKs report on these commands as if they were scripts of these names. */
const TYPE_BY_FILE_NAME = new Map([
  ['navGoal', 'nav_goal'],
  ['initialPose', 'set_pose'],
])

export function decodeScriptStatus(report: CustomScriptStatusMessage): Decoded {
  const { file_name, execution_id, execution_status, return_code, stdout, stderr } = report
  const reply_to = scriptKey(execution_id, file_name) ?? ''
  const status = scriptStatus(execution_status)
  const values = {
    ...BLANK_EVENT,
    command_id: reply_to ? '' : execution_id,
    command_type: TYPE_BY_FILE_NAME.get(file_name) ?? 'script',
    status,
    error_code: status === 'failed' ? return_code : '',
    message: report.execution_status_details,
    data: JSON.stringify({ file_name, execution_id, execution_status, return_code, stdout, stderr }),
    reply_to,
  }
  return rows([row(commandEvents, values, toNumber(report.ts))])
}
