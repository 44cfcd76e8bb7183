import { LocationAndPoseMessage } from '../proto/oro/messages.ts'
import { FROM_ROBOT, robotTopic } from '../proto/oro/topics.ts'
import { poseRow } from '../simulator/ledger.ts'
import { cycle, Random } from '../simulator/random.ts'
import type { Sent } from './load.ts'

/** A robot at the moment of one message. */
export interface Moment {
  readonly id: string
  readonly seq: number
  readonly time: number
  readonly x: number
  readonly y: number
  readonly yaw: number
}

export interface Workload {
  readonly about: string
  messages(count: number, robots: number): Iterable<Sent>
}

const PERIOD_MS = 100

/** The robots take turns. Each wanders at 1 m/s and reports ten times a second, with jitter, up to about now. */
export function* moments(count: number, robots: number): Generator<Moment> {
  const random = new Random(1, 0)
  const start = Date.now() - Math.ceil(count / robots + 1) * PERIOD_MS
  const fleet = Array.from({ length: robots }, (_, index) => ({
    id: `amr-${`${index}`.padStart(6, '0')}`,
    x: random.between(0, 100),
    y: random.between(0, 100),
    yaw: random.between(-Math.PI, Math.PI),
  }))
  for (let index = 0; index < count; index++) {
    const robot = cycle(fleet, index)
    const seq = Math.floor(index / robots)
    robot.yaw += random.between(-0.05, 0.05)
    robot.x += Math.cos(robot.yaw) / 10
    robot.y += Math.sin(robot.yaw) / 10
    yield { ...robot, seq, time: start + seq * PERIOD_MS + random.integer(0, 9) }
  }
}

function each(about: string, message: (moment: Moment) => Sent): Workload {
  return {
    about,
    *messages(count, robots) {
      for (const moment of moments(count, robots)) yield message(moment)
    },
  }
}

export function jsonPose({ id, seq, time, x, y, yaw }: Moment): Sent {
  const payload = { x, y, theta: yaw, frame_id: 'map' }
  const record = { device_id: id, stream: 'map_odom', seq, schema_version: 'v1', device_ts: time, payload }
  const topic = `sys/eu/acme/${id}/telemetry/map_odom`
  return { topic, payload: Buffer.from(JSON.stringify(record)), rows: [poseRow(time, x, y)] }
}

function oroPose({ id, time, x, y, yaw }: Moment): Sent {
  const payload = LocationAndPoseMessage.encode({ ts: time, pos_x: x, pos_y: y, yaw, frame_id: 'map' })
  const rows = [poseRow(time, Math.fround(x), Math.fround(y))]
  return { topic: robotTopic(id, FROM_ROBOT.poseAndLasers), payload, rows }
}

export const workloads = {
  json: each('Orsus poses, JSON', jsonPose),
  oro: each('ORO poses, protobuf', oroPose),
} satisfies Record<string, Workload>
export type WorkloadName = keyof typeof workloads
