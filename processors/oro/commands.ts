import { parseJsonObject } from '../../proto/json.ts'
import { commandId, counterKey, echoKey, fingerprint, scriptKey } from '../../proto/oro/command-ids.ts'
import type * as fields from '../../proto/oro/fields.ts'
import * as messages from '../../proto/oro/messages.ts'
import { TO_ROBOT } from '../../proto/oro/topics.ts'
import type { OwnValues } from '../../proto/records/table.ts'
import { commandEvents } from '../../proto/records/tables/events.ts'
import { type Decoded, type Rejection, reject, row, rows } from '../decoder.ts'
import { type Format, namedNumbers, printedNumber, protobuf, text } from './payloads.ts'

const { toInt64, toNumber } = messages

/** What the payload of a command says. */
export interface Command {
  readonly type: string
  /** JSON text. */
  readonly params: string
  readonly time?: number
  /** The server's counter, or the script's execution id where that is no id by itself. */
  readonly mark?: string
  /** Where the payload holds a whole id. */
  readonly id?: string
  /** What a script status calls it, where that is not its id. */
  readonly statusKey?: string
  readonly taskId?: string
}

export interface CommandFormat extends Format {
  /** The `command_type`, where the topic fixes it. */
  readonly type: string
  /** Only for text, which an echo repeats intact. */
  readonly parse?: (text: string) => Command | Rejection
}

export const BLANK_EVENT: OwnValues<typeof commandEvents> = {
  command_id: '',
  command_type: '',
  status: '',
  robot_task_id: '',
  error_code: '',
  message: '',
  params: '',
  data: '',
  expires_at: null,
  payload: '',
  reply_keys: [],
  reply_to: '',
}

/** Empty for a command that holds no time: only its arrival tells it from the next one like it. */
export function idOf({ id, type, mark, time }: Command, payload: Buffer): string {
  return id ?? (time ? commandId(type, mark || fingerprint(payload), time) : '')
}

function sent(command: Command, subtopic: string, payload: Buffer, payloadText: string): Decoded {
  const values = {
    ...BLANK_EVENT,
    command_id: idOf(command, payload),
    command_type: command.type,
    status: 'sent',
    robot_task_id: command.taskId ?? '',
    params: command.params,
    payload: payloadText,
    reply_keys: [echoKey(subtopic, payload), ...(command.statusKey ? [command.statusKey] : [])],
  }
  return rows([row(commandEvents, values, command.time ?? null, values.command_id ? 'content' : 'receipt', 'cloud')])
}

type Details = Omit<Command, 'type'> & { type?: string }

function textCommand(type: string, read: (text: string) => Details | Rejection, name = 'text'): CommandFormat {
  function parse(payloadText: string): Command | Rejection {
    const details = read(payloadText)
    return 'kind' in details ? details : { type, ...details }
  }
  const { decode } = text((payloadText, { channel }) => {
    const command = parse(payloadText)
    return 'kind' in command ? command : sent(command, channel, Buffer.from(payloadText), payloadText)
  })
  return { name, type, decode, parse }
}

function protobufCommand<Message>(
  type: string,
  messageType: messages.MessageType<Message>,
  read: (message: Message) => Details,
): CommandFormat {
  const format = protobuf(messageType, (message, payload, { channel }) =>
    sent({ type, ...read(message) }, channel, payload, ''),
  )
  return { ...format, type }
}

function readAgentCommand(payloadText: string): Details {
  const [name = '', ...rest] = payloadText.split('|')
  const [first = '', second = ''] = rest
  if (/^\d+$/.test(name)) return { type: 'ping', params: JSON.stringify({ seq: name }) }
  if (!/^\w{1,64}$/.test(name)) return { params: JSON.stringify({ args: [name, ...rest] }) }
  const named = new Map<string, object>([
    ['load_module', { module_name: first, runlevel: printedNumber(second) }],
    ['unload_module', { module_name: first }],
    ['upload_agent_log', { file_name: first }],
  ]).get(name)
  return { type: name, params: JSON.stringify(named ?? (rest.length > 0 ? { args: rest } : {})) }
}

/** `<seq>|<ts>|` and the given numbers. */
function countedCommand(names: readonly string[]): (text: string) => Details | Rejection {
  return (payloadText) => {
    const [mark = '', ...rest] = payloadText.split('|', names.length + 2)
    const { ts: time, ...params } = namedNumbers(rest, ['ts', ...names]) ?? {}
    if (!Number.isFinite(time)) return reject('malformed_text', `expected seq|ts|${names.join('|')}, all numbers`)
    return { mark, time, params: JSON.stringify(params), statusKey: counterKey(mark) }
  }
}

function readUpload(payloadText: string): Details | Rejection {
  const [, ts = '', file_name] = /^[^|]*\|([^|]*)\|(.+)$/s.exec(payloadText) ?? []
  const time = printedNumber(ts)
  return Number.isFinite(time)
    ? { time, params: JSON.stringify({ file_name }) }
    : reject('malformed_text', 'expected |ts|file name')
}

function readJson(payloadText: string): Details | Rejection {
  const document = parseJsonObject(Buffer.from(payloadText))
  return document.kind === 'reject' ? document : { params: document.text }
}

function readScript(script: fields.CustomScriptCommandMessage): Details {
  const { file_name, arg_options: args, script_contents, run, execution_id } = script
  const statusKey = scriptKey(execution_id, file_name)
  return {
    time: toNumber(script.ts),
    params: JSON.stringify({ file_name, args, script_contents, run, execution_id }),
    ...(statusKey ? { mark: execution_id, statusKey } : { id: execution_id }),
  }
}

/** The Python SDK starts a mission on this message, and makes up an id when it is given `null`. */
const RUN_MISSION = /^inorbit_run_mission (?!null )([^ ]+) /

function readRosCommand({ ts, cmd }: fields.CustomCommandRosMessage): Details {
  return { time: toNumber(ts), params: JSON.stringify({ cmd }), taskId: RUN_MISSION.exec(cmd)?.[1] }
}

/** The hint dates what the operator saw, and a held joystick repeats it, so it is not the command's time. */
function readVelocities({ ts_hint, linear_velocity, angular_velocity }: fields.TeleopGoCommand): Details {
  return { params: JSON.stringify({ ts_hint: toNumber(ts_hint), linear_velocity, angular_velocity }) }
}

const WAYPOINT_FRAMES = ['unknown', 'map', 'robot']

function readGoalPath({ frame, ts_hint, waypoints }: fields.Nav2DPathMessage): Details {
  const frameNumber = frame || (waypoints[0]?.frame ?? 0)
  const params = {
    frame: WAYPOINT_FRAMES[frameNumber] ?? frameNumber,
    waypoints: waypoints.map(({ x, y, theta }) => ({ x, y, theta })),
  }
  return { time: toNumber(ts_hint), params: JSON.stringify(params) }
}

function readMapRequest({ label, data_hash }: fields.MapRequest): Details {
  return { params: `{"label":${JSON.stringify(label)},"data_hash":${toInt64(data_hash)}}` }
}

const readPose = countedCommand(['x', 'y', 'theta'])

/** Every cloud-to-robot subtopic. */
export const commandFormats: ReadonlyMap<string, CommandFormat> = new Map([
  [TO_ROBOT.inCommand, textCommand('in_cmd', readAgentCommand)],
  [TO_ROBOT.navGoal, textCommand('nav_goal', readPose)],
  [TO_ROBOT.setPose, textCommand('set_pose', readPose)],
  [TO_ROBOT.teleopStep, textCommand('teleop_step', countedCommand(['direction']))],
  [TO_ROBOT.teleopGo, protobufCommand('teleop_go', messages.TeleopGoCommand, readVelocities)],
  [TO_ROBOT.goalPath, protobufCommand('goal_path', messages.Nav2DPathMessage, readGoalPath)],
  [TO_ROBOT.cancelNavigation, textCommand('cancel_navigation', () => ({ params: '{}' }), 'empty')],
  [TO_ROBOT.mapRequest, protobufCommand('map_request', messages.MapRequest, readMapRequest)],
  [TO_ROBOT.script, protobufCommand('script', messages.CustomScriptCommandMessage, readScript)],
  [TO_ROBOT.rosCommand, protobufCommand('ros_message', messages.CustomCommandRosMessage, readRosCommand)],
  [TO_ROBOT.setModuleState, textCommand('set_module_state', readJson, 'JSON')],
  [TO_ROBOT.getModuleStateOptions, textCommand('get_module_options', readJson, 'JSON')],
  [TO_ROBOT.uploadRosbag, textCommand('upload_rosbag', readUpload)],
  [TO_ROBOT.uploadDatabag, textCommand('upload_databag', readUpload)],
])
