// What a mapped message costs beside a built-in one of the same size, from MQTT to ClickHouse.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Command } from 'commander'
import { checked } from '../cli/command.ts'
import { loadMessageType } from '../cli/mappings/proto-files.ts'
import { table } from '../docs/generate/markdown.ts'
import { LocationAndPoseMessage } from '../proto/oro/messages.ts'
import { FROM_ROBOT, robotTopic } from '../proto/oro/topics.ts'
import { integer } from '../runtime/parsers.ts'
import { shutdownSignal } from '../runtime/shutdown.ts'
import { poseRow } from '../simulator/ledger.ts'
import { drain } from './drain.ts'
import { fleetstream } from './fleetstream.ts'
import { Load, type Sent } from './load.ts'
import { figure, interleave, type Trial } from './report.ts'
import { withRig } from './rig.ts'
import { sum } from './statistics.ts'
import { BACKLOG, warmUp } from './suites/pipelines.ts'
import { jsonPose, type Moment, moments } from './workloads.ts'

const proto = { file: fileURLToPath(new URL('../docs/examples/agv.proto', import.meta.url)), type: 'agv.State' }
const State = loadMessageType('.', proto)

const fields = {
  protocol: 'agv',
  time: 'header.stamp',
  identity: ['header.id'],
  pose: { x: 'position.x', y: 'position.y', yaw: 'position.theta', frame_id: 'position.map' },
}
const secrets = ['auth.token']
const mappings = [
  { ...fields, topic: 'agv/{tenant}/{device}/json' },
  { ...fields, topic: 'agv/{tenant}/{device}/json-secret', secrets },
  { ...fields, topic: 'agv/{tenant}/{device}/protobuf', proto },
  { ...fields, topic: 'agv/{tenant}/{device}/protobuf-secret', proto, secrets },
]

interface Kind {
  readonly name: string
  /** The built-in kind that it is compared with. */
  readonly beside?: string
  message(moment: Moment): Sent
}

function mapped(stream: string, beside: string, encode: (moment: Moment) => Uint8Array): Kind {
  const message = (moment: Moment): Sent => {
    const { id, time, x, y } = moment
    return { topic: `agv/acme/${id}/${stream}`, payload: Buffer.from(encode(moment)), rows: [poseRow(time, x, y)] }
  }
  return { name: `mapped ${stream}`, beside, message }
}

function asJson({ seq, time, x, y, yaw }: Moment, auth: object): Buffer {
  const position = { x, y, theta: yaw, map: 'map' }
  return Buffer.from(JSON.stringify({ header: { id: seq, stamp: time }, position, mode: 'DRIVING', auth }))
}

function asProtobuf({ seq, time, x, y, yaw }: Moment, auth: object): Uint8Array {
  const header = { id: seq, stamp: { seconds: Math.floor(time / 1000), nanos: (time % 1000) * 1e6 } }
  return State.encode({ header, position: { x, y, theta: yaw, map: 'map' }, auth }).finish()
}

/** A long frame name brings it to the size of the mapped one. */
function oroPose({ id, time, x, y, yaw }: Moment): Sent {
  const payload = LocationAndPoseMessage.encode({ ts: time, pos_x: x, pos_y: y, yaw, frame_id: 'map'.repeat(15) })
  return {
    topic: robotTopic(id, FROM_ROBOT.poseAndLasers),
    payload,
    rows: [poseRow(time, Math.fround(x), Math.fround(y))],
  }
}

const kinds: Kind[] = [
  { name: 'Orsus json', message: jsonPose },
  mapped('json', 'Orsus json', (moment) => asJson(moment, { user: 'u'.repeat(32) })),
  mapped('json-secret', 'Orsus json', (moment) => asJson(moment, { token: 't'.repeat(31) })),
  { name: 'ORO protobuf', message: oroPose },
  mapped('protobuf', 'ORO protobuf', (moment) => asProtobuf(moment, { user: 'u'.repeat(12) })),
  mapped('protobuf-secret', 'ORO protobuf', (moment) => asProtobuf(moment, { token: 't'.repeat(12) })),
]

const { messages, rounds, only } = new Command('npm run bench -- mappings')
  .option('--messages <n>', 'messages in a run', checked('--messages', integer(1, 1e9)), BACKLOG.messages)
  .option('--rounds <n>', 'runs of each kind; 1 also skips the warm-up', checked('--rounds', integer(1, 99)), 3)
  .option('--only <pattern>', 'only the rows whose names match', (text) => new RegExp(text, 'i'), /./)
  .parse()
  .opts<{ messages: number; rounds: number; only: RegExp }>()

const folder = mkdtempSync(join(tmpdir(), 'fleetstream-mappings-'))
process.on('exit', () => rmSync(folder, { recursive: true }))
const MAPPINGS_FILE = join(folder, 'mappings.yaml')
writeFileSync(MAPPINGS_FILE, JSON.stringify({ mappings }))

const pipeline = fleetstream('fleetstream run', ['run'], { MAPPINGS_FILE })
const filters = [...pipeline.filters, ...mappings.map(({ topic }) => topic.replace(/\{\w+\}/g, '+'))]
const chosen = kinds
  .filter(({ name }) => only.test(name))
  .map((kind) => ({ ...kind, load: new Load(Array.from(moments(messages, BACKLOG.robots), kind.message)) }))

const summaries = await withRig(shutdownSignal(), async (rig) => {
  await warmUp(rig, { warmUp: rounds > 1 })
  const trials = chosen.map(({ name, load }): Trial => [name, () => drain(rig, { ...pipeline, filters }, load, 4)])
  return interleave({ rounds, only }, trials)
})

/** CPU microseconds a message: of fleetstream alone, and with ClickHouse. */
function costsOf(kind: string | undefined): number[] {
  const summary = summaries.find(({ name }) => name === kind)
  return summary ? [sum(Object.values(summary.pipelineMicros)), summary.micros] : []
}

const rows = chosen.map(({ name, beside, load }) => {
  const cells = costsOf(name).map((cost, index) => {
    const builtIn = costsOf(beside)[index]
    return builtIn ? `${figure(cost)} (${(cost / builtIn).toFixed(2)}×)` : figure(cost)
  })
  return [name, figure(load.payloadBytes / load.messages), ...cells]
})
console.log(table(['Message', 'Bytes', 'CPU µs, fleetstream', 'CPU µs, with ClickHouse'], rows))
