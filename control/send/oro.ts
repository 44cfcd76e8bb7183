import { echoKey } from '../../proto/oro/command-ids.ts'
import { CustomScriptStatusMessage, Echo, MapMessage, MapRequest, toInt64 } from '../../proto/oro/messages.ts'
import { scriptStatus } from '../../proto/oro/script-status.ts'
import { FROM_ROBOT, parseRobotTopic, robotTopic, TO_ROBOT } from '../../proto/oro/topics.ts'
import { UsageError } from '../../runtime/errors.ts'
import type { OroMessage } from './oro-types.ts'
import type { CommandOptions, Outgoing, Update } from './outgoing.ts'

function readEcho(bytes: Buffer, { subtopic, payload }: OroMessage, isEnough: boolean): Update[] {
  const echo = Echo.decode(bytes)
  const echoed = echo.payload === 'byte_payload' ? echo.byte_payload : Buffer.from(echo.string_payload)
  if (echoKey(parseRobotTopic(echo.topic)?.subtopic ?? '', echoed) !== echoKey(subtopic, Buffer.from(payload)))
    return []
  return [
    {
      about: 'command',
      status: 'accepted',
      message: 'the robot has received it',
      outcome: isEnough ? 'succeeded' : undefined,
    },
  ]
}

function readStatus(bytes: Buffer, { executionId }: OroMessage): Update[] {
  const { execution_id, execution_status, execution_status_details, return_code, stdout, stderr } =
    CustomScriptStatusMessage.decode(bytes)
  if (execution_id !== executionId) return []
  const status = scriptStatus(execution_status)
  return [
    {
      about: 'command',
      status,
      message: execution_status_details || undefined,
      error_code: (status === 'failed' && return_code) || undefined,
      data: stdout || stderr ? JSON.stringify({ stdout, stderr }) : undefined,
      outcome: status === 'succeeded' || status === 'failed' ? status : undefined,
    },
  ]
}

/** The ROS agent echoes no protobuf command, so there the map itself is the answer. */
function readMap(bytes: Buffer, { payload }: OroMessage): Update[] {
  const { pixels, data_hash } = MapMessage.decode(bytes)
  if (pixels.length === 0 || toInt64(data_hash) !== toInt64(MapRequest.decode(Buffer.from(payload)).data_hash))
    return []
  return [{ about: 'command', status: 'succeeded', message: 'the robot has sent the map', outcome: 'succeeded' }]
}

export function oroCommand(robotId: string, type: string, message: OroMessage, options: CommandOptions): Outgoing {
  const { subtopic, payload, executionId } = message
  if (options.commandId !== undefined && message.id !== options.commandId) {
    throw new UsageError(`ORO's ${type} carries no id of your choice. Only script does.`)
  }
  if (options.expiresInMs !== undefined || options.resultTopic !== undefined) {
    throw new UsageError("ORO's commands have no expiry and no result topic.")
  }
  if (options.waitForTask && executionId === undefined) {
    throw new UsageError(`ORO reports no end of ${type} to wait for.`)
  }
  const awaitsStatus = options.waitForTask || subtopic === TO_ROBOT.script
  const readers = new Map([
    [robotTopic(robotId, FROM_ROBOT.echo), (bytes: Buffer) => readEcho(bytes, message, !awaitsStatus)],
  ])
  if (executionId) readers.set(robotTopic(robotId, FROM_ROBOT.scriptStatus), (bytes) => readStatus(bytes, message))
  if (subtopic === TO_ROBOT.mapRequest)
    readers.set(robotTopic(robotId, FROM_ROBOT.map), (bytes) => readMap(bytes, message))

  return {
    commandId: message.id,
    topic: robotTopic(robotId, subtopic),
    payload: Buffer.from(payload),
    shown: typeof payload === 'string' ? payload : `protobuf ${payload.toString('hex')}`,
    answerTopics: [...readers.keys()],
    read(topic, bytes): Update[] {
      try {
        return readers.get(topic)?.(bytes) ?? []
      } catch {
        // A malformed message answers nothing.
        return []
      }
    },
  }
}
