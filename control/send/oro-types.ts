import { randomBytes, randomInt } from 'node:crypto'
import { z } from 'zod'
import { commandId, fingerprint } from '../../proto/oro/command-ids.ts'
import { CustomCommandRosMessage, CustomScriptCommandMessage, MapRequest } from '../../proto/oro/messages.ts'
import { TO_ROBOT } from '../../proto/oro/topics.ts'

export interface OroMessage {
  readonly subtopic: string
  /** Text, or protobuf bytes. */
  readonly payload: string | Buffer
  readonly id?: string
  /** What the robot's script statuses call it. */
  readonly executionId?: string
}

export interface OroType<Schema extends z.ZodType = z.ZodType> {
  readonly params: Schema
  build(params: z.output<Schema>, chosenId?: string): OroMessage
}

function oroType<Shape extends z.ZodRawShape>(
  shape: Shape,
  build: OroType<z.ZodObject<Shape, z.core.$strict>>['build'],
): OroType<z.ZodObject<Shape, z.core.$strict>> {
  return { params: z.strictObject(shape), build }
}

/** Text commands have no escaping. */
const word = z.string().regex(/^[^|]+$/, 'expected text without a |')
const pose = { x: z.number(), y: z.number(), theta: z.number().optional() }
const int64 = z.union([z.int(), z.string().regex(/^-?\d{1,19}$/)], {
  error: 'expected a whole number, as a string if it has over 15 digits',
})

/** Random, since each run is a new process and ORO's own server counts from 1. */
function newCounter(): string {
  return `${randomInt(1_000_000, 2 ** 31)}`
}

function poseMessage(
  type: string,
  subtopic: string,
  { x, y, theta = 0 }: { x: number; y: number; theta?: number },
): OroMessage {
  const [counter, time] = [newCounter(), Date.now()]
  const payload = [counter, time, x, y, theta].join('|')
  return { subtopic, payload, id: commandId(type, counter, time), executionId: counter }
}

function agentMessage(...fields: (string | number)[]): OroMessage {
  return { subtopic: TO_ROBOT.inCommand, payload: fields.join('|') }
}

/** ORO's commands, by the names that they have in the view `commands`. */
export const oroTypes = {
  nav_goal: oroType(pose, (goal) => poseMessage('nav_goal', TO_ROBOT.navGoal, goal)),
  cancel_navigation: oroType({}, () => ({ subtopic: TO_ROBOT.cancelNavigation, payload: '' })),
  set_pose: oroType(pose, (correction) => poseMessage('set_pose', TO_ROBOT.setPose, correction)),
  ping: oroType({}, () => agentMessage(newCounter(), '')),
  get_state: oroType({}, () => agentMessage('get_state')),
  load_module: oroType(
    { module_name: word, runlevel: z.int().min(0).max(10).optional() },
    ({ module_name, runlevel = 5 }) => agentMessage('load_module', module_name, runlevel),
  ),
  unload_module: oroType({ module_name: word }, ({ module_name }) => agentMessage('unload_module', module_name)),
  set_module_state: oroType({ module_name: word, settings: z.looseObject({}) }, ({ module_name, settings }) => ({
    subtopic: TO_ROBOT.setModuleState,
    payload: JSON.stringify({ ...settings, module_name }),
  })),
  script: oroType(
    { file_name: z.string().min(1), args: z.array(z.string()).optional(), script_contents: z.string().optional() },
    ({ args, ...script }, chosenId = `x${randomBytes(6).toString('hex')}`) => ({
      subtopic: TO_ROBOT.script,
      payload: CustomScriptCommandMessage.encode({
        ...script,
        ts: Date.now(),
        arg_options: args,
        run: true,
        execution_id: chosenId,
      }),
      id: chosenId,
      executionId: chosenId,
    }),
  ),
  ros_message: oroType({ cmd: z.string().min(1) }, ({ cmd }) => {
    const ts = Date.now()
    const payload = CustomCommandRosMessage.encode({ ts, cmd })
    return { subtopic: TO_ROBOT.rosCommand, payload, id: commandId('ros_message', fingerprint(payload), ts) }
  }),
  map_request: oroType({ label: z.string(), data_hash: int64 }, ({ label, data_hash }) => ({
    subtopic: TO_ROBOT.mapRequest,
    // protobufjs reads a 64-bit number from a string exactly.
    payload: MapRequest.encode({ label, data_hash: data_hash as number }),
  })),
}
