import { randomBytes } from 'node:crypto'
import { crc32 } from 'node:zlib'
import { CustomDataMessage, LocationAndPoseMessage, MapMessage, PathDataMessage } from '../proto/oro/messages.ts'
import { FROM_ROBOT, robotTopic } from '../proto/oro/topics.ts'
import { Fleet, MESSAGES_PER_ROBOT_SECOND } from '../simulator/fleet.ts'
import { deviceEventRow, type ExpectedRow, poseRow, taskRow } from '../simulator/ledger.ts'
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
  /** How many of them make a run of a few seconds. */
  readonly count: number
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

function each(about: string, count: number, message: (moment: Moment) => Sent): Workload {
  return {
    about,
    count,
    *messages(wanted, robots) {
      for (const moment of moments(wanted, robots)) yield message(moment)
    },
  }
}

function orsus(id: string, channel: string, json: string, row: ExpectedRow): Sent {
  return { topic: `sys/eu/acme/${id}/${channel}`, payload: Buffer.from(json), rows: [row] }
}

export function jsonPose({ id, seq, time, x, y, yaw }: Moment): Sent {
  const payload = { x, y, theta: yaw, frame_id: 'map' }
  const record = { device_id: id, stream: 'map_odom', seq, schema_version: 'v1', device_ts: time, payload }
  return orsus(id, 'telemetry/map_odom', JSON.stringify(record), poseRow(time, x, y))
}

function spacedPose({ id, seq, time, x, y, yaw }: Moment): Sent {
  const payload = { frame_id: 'map', theta: yaw, y, x }
  const record = { payload, device_ts: time, schema_version: 'v1', seq, stream: 'map_odom', device_id: id }
  return orsus(id, 'telemetry/map_odom', JSON.stringify(record, null, 2), poseRow(time, x, y))
}

function rosPose({ id, seq, time, x, y, yaw }: Moment): Sent {
  const pose = { position: { x, y, z: 0 }, orientation: { x: 0, y: 0, z: Math.sin(yaw / 2), w: Math.cos(yaw / 2) } }
  const payload = { header: { frame_id: 'odom' }, pose: { pose, covariance: Array(36).fill(0) } }
  const record = { device_id: id, stream: 'odom', seq, schema_version: 'v1', device_ts: time, payload }
  return orsus(id, 'telemetry/odom', JSON.stringify(record), poseRow(time, x, y))
}

function heartbeat({ id, seq, time }: Moment): Sent {
  const header = { msg_type: 'heartbeat', device_id: id, boot_id: `boot-${id}`, seq, ts: new Date(time).toISOString() }
  const json = JSON.stringify({ ...header, schema_version: 'v1', status: 'online', health: 'ok' })
  return orsus(id, 'uplink', json, deviceEventRow(time, 'heartbeat', seq))
}

const REPORTS_PER_TASK = 10

function taskEvent({ id, seq, time }: Moment): Sent {
  const step = (seq % REPORTS_PER_TASK) + 1
  const status = step === REPORTS_PER_TASK ? 'completed' : 'running'
  const task_id = `task-${id}-${Math.floor(seq / REPORTS_PER_TASK)}`
  const event = { task_id, task_type: 'navigation', status, progress_percent: 10 * step, timestamp: time }
  return orsus(id, 'task/uplink', JSON.stringify(event), taskRow(time, { id: task_id, status, time }))
}

function oroPose({ id, time, x, y, yaw }: Moment, values: number[] = []): Sent {
  const lasers = values.length > 0 ? [{ name: '0', ranges: { runs: [0, values.length], values } }] : []
  const payload = LocationAndPoseMessage.encode({ ts: time, pos_x: x, pos_y: y, yaw, frame_id: 'map', lasers })
  const scans = lasers.map((): ExpectedRow => ({ view: 'laser_scans', time, detail: values.length }))
  const rows = [poseRow(time, Math.fround(x), Math.fround(y)), ...scans]
  return { topic: robotTopic(id, FROM_ROBOT.poseAndLasers), payload, rows }
}

function laserScan(moment: Moment): Sent {
  const ranges = Array.from({ length: 360 }, (_, beam) => 6 + 5 * Math.sin(moment.x + moment.yaw + beam / 20))
  return oroPose(moment, ranges)
}

function path({ id, time, x, y }: Moment): Sent {
  const points = Array.from({ length: 100 }, (_, step) => ({ x: x + step / 10, y: y + Math.sin(step / 10) }))
  const payload = PathDataMessage.encode({ ts: time, paths: [{ ts: time, path_id: '0', frame_id: 'map', points }] })
  return { topic: robotTopic(id, FROM_ROBOT.path), payload, rows: [{ view: 'paths', time, detail: points.length }] }
}

function keyValues({ id, seq, time, x, yaw }: Moment): Sent {
  const values = { battery: (1 - seq / 1e4).toFixed(3), mode: 'navigating', speed: x.toFixed(2), yaw, docked: false }
  const pairs = Object.entries(values).map(([key, value]) => ({ key, value: `${value}` }))
  const payload = CustomDataMessage.encode({ custom_field: '0', key_value_payload: { pairs }, ts: time })
  const rows = pairs.map(({ key }): ExpectedRow => ({ view: 'key_values', time, detail: crc32(key) }))
  return { topic: robotTopic(id, FROM_ROBOT.custom), payload, rows }
}

/** Like a PNG, random bytes do not compress. */
function map({ id, time }: Moment): Sent {
  const payload = MapMessage.encode({ ts: time, label: 'floor', width: 4000, height: 4000, pixels: randomBytes(5e6) })
  return { topic: robotTopic(id, FROM_ROBOT.map), payload, rows: [{ view: 'maps', time, detail: 0 }] }
}

function* simulatedFleet(messages: number, robots: number): Generator<Sent> {
  const start = Date.now() - Math.round((2000 * messages) / (robots * MESSAGES_PER_ROBOT_SECOND))
  for (const { channel, payload, rows, fault } of new Fleet({ start, robots, messages, repeat: 0.1 })) {
    // Of a repeat, only the rows that are identified by receipt show again.
    yield { topic: channel.topic, payload, rows: fault === 'repeat' ? rows.filter(({ time }) => time === null) : rows }
  }
}

export const workloads = {
  json: each('Orsus poses, JSON', 600_000, jsonPose),
  oro: each('ORO poses, protobuf', 600_000, (moment) => oroPose(moment)),
  spaced: each('Orsus poses, indented, keys reversed', 600_000, spacedPose),
  ros: each('Orsus poses nested as in ROS, with covariance', 300_000, rosPose),
  lasers: each('ORO poses with 360 laser beams', 100_000, laserScan),
  paths: each('ORO paths of 100 points', 100_000, path),
  values: each('ORO key/values, five to a message', 200_000, keyValues),
  maps: each('ORO maps of 5 MB', 50, map),
  heartbeats: each('Orsus heartbeats', 300_000, heartbeat),
  tasks: each('Orsus task events', 200_000, taskEvent),
  fleet: { about: 'The simulated fleet, with 10% repeats', count: 400_000, messages: simulatedFleet },
} satisfies Record<string, Workload>
export type WorkloadName = keyof typeof workloads
