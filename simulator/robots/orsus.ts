import { crc32 } from 'node:zlib'
import { parseJsonObject } from '../../proto/json.ts'
import { orsusTopic } from '../../proto/orsus/contract.ts'
import type { Device } from '../../proto/protocol.ts'
import { wrapAngle } from '../body.ts'
import { deviceEventRow, type ExpectedRow, poseRow, taskRow } from '../ledger.ts'
import type { Channel, Qos } from '../message.ts'
import { cycle } from '../random.ts'
import { type Activity, type Alarm, type Mission, Robot, type RobotContext, rounded } from '../robot.ts'
import type { Place } from '../warehouse.ts'
import { deedOf, ORSUS_COMMANDS } from './orsus-commands.ts'

const SITES = [
  { region: 'eu', tenant_id: 'harbour' },
  { region: 'eu', tenant_id: 'meadow' },
  { region: 'us', tenant_id: 'canyon' },
]
const VERSIONS = ['2.1.0', '2.2.3']
const OWN_COMMAND_ID = /^cmd-[0-9a-z]{8}-(\d+)$/
const COMMAND_LIFE_MS = 30_000

interface Stream {
  readonly channel: Channel
  /** The record's text up to the value of `seq`. */
  readonly head: string
  readonly nameCrc: number
  seq: number
}

/** Tenants number their robots alike, so device ids are shared between them. */
function deviceOf({ ordinal, ledger }: RobotContext): Device {
  const number = Math.floor(ordinal / SITES.length) + 1
  return { protocol: 'orsus', ...cycle(SITES, ordinal), device_id: `${ledger.idPrefix}amr-${number}` }
}

const isoTime = (time: number): string => new Date(time).toISOString()

export class OrsusRobot extends Robot {
  readonly #channels: Record<'presence' | 'uplink' | 'downlink' | 'task' | 'alarm', Channel>
  readonly #streams: Record<'mapOdom' | 'odom' | 'navStatus' | 'robotInfo', Stream>
  readonly #version: string
  /** The last result of each command that it has heard since it booted. */
  readonly #results = new Map<string, [status: string, fields: object]>()
  #seq = 0
  #reportedActivity: Activity | undefined

  constructor(context: RobotContext) {
    super(deviceOf(context), context)
    this.#version = cycle(VERSIONS, context.ordinal)
    this.#channels = {
      presence: this.#channel('uplink', 'presence'),
      uplink: this.#channel('uplink', 'event'),
      downlink: this.#channel('downlink', 'order'),
      task: this.#channel('task/uplink', 'event'),
      alarm: this.#channel('alarm', 'event'),
    }
    this.#streams = {
      mapOdom: this.#stream('map_odom', 1),
      odom: this.#stream('odom', 0),
      navStatus: this.#stream('nav_status', 1),
      robotInfo: this.#stream('robot_info', 1),
    }
  }

  override get commandTopics(): string[] {
    return [this.#channels.downlink.topic]
  }

  override obey(_topic: string, payload: Buffer): void {
    const command = parseJsonObject(payload)
    const id = command.kind === 'json' && command.string('command_id')
    // The dispatcher's own commands come back from the broker too.
    if (!id || id.match(OWN_COMMAND_ID)?.[1] === `${this.account.index}`) return
    const cached = this.#results.get(id)
    if (cached) {
      this.#sendResult(id, ...cached)
      return
    }
    this.#results.set(id, ['accepted', {}])
    const deed = deedOf(command, this.now)
    if (typeof deed === 'string') {
      this.#sendResult(id, 'rejected', { error_code: deed })
      return
    }
    this.#sendResult(id, 'accepted')
    if ('stops' in deed) this.driveTo(deed.stops, id)
    else {
      deed.act(this)
      this.#sendResult(id, 'succeeded')
    }
  }

  protected reportBoot(): void {
    this.#results.clear()
    this.#seq = 0
    for (const stream of Object.values(this.#streams)) stream.seq = 0
    this.#sendStatus('register', {
      status: 'online',
      ip: `192.0.2.${(this.account.index % 254) + 1}`,
      sw_version: this.#version,
      device_type: 'amr',
      model: 'M1',
      capabilities: { cloud_commands: ORSUS_COMMANDS },
    })
  }

  protected reportOffline(orderly: boolean): void {
    // A will is written when the robot connects.
    const header = orderly ? this.#header('offline', ++this.#seq, this.now) : this.#header('offline', 1, this.bootedAt)
    const offline = { ...header, status: 'offline', reason: orderly ? 'shutdown' : 'connection_lost' }
    this.#sendJson(this.#channels.presence, offline, deviceEventRow(null, 'offline'))
  }

  protected reportReadings(): void {
    const { body, activity } = this
    const { mapOdom, odom, navStatus, robotInfo } = this.#streams
    if (activity !== 'relocalizing') this.#sendPose(mapOdom, body.x, body.y, body.yaw)
    if (this.every(2)) {
      const { x, y, yaw } = body.origin
      const [dx, dy, cos, sin] = [body.x - x, body.y - y, Math.cos(yaw), Math.sin(yaw)]
      this.#sendPose(odom, dx * cos + dy * sin, dy * cos - dx * sin, wrapAngle(body.yaw - yaw))
    }
    if (this.every(10) || activity !== this.#reportedActivity) {
      this.#reportedActivity = activity
      const relocalization = activity === 'relocalizing' ? 'failed' : 'successful'
      this.#sendRecord(navStatus, JSON.stringify({ status: activity, relocalization, global_relocalization: 'idle' }))
    }
    if (this.every(10)) {
      const info = { battery_percent: Math.round(body.battery * 1000) / 10, charging: activity === 'charging' }
      this.#sendRecord(robotInfo, JSON.stringify(info))
    }
    if (this.uptime > 0 && this.every(30)) {
      this.#sendStatus('heartbeat', { status: 'online', health: activity === 'relocalizing' ? 'degraded' : 'ok' })
    }
  }

  protected override reportOrder(order: readonly Place[] | 'cancel'): string {
    const time = this.stamp()
    const command_id = this.idAt('cmd', time)
    const command = {
      msg_type: 'command',
      command_id,
      command_type: order === 'cancel' ? 'task.cancel_current' : 'nav.mission.start',
      device_id: this.device.device_id,
      issued_at: isoTime(time),
      expires_at: isoTime(time + COMMAND_LIFE_MS),
      params:
        order === 'cancel'
          ? {}
          : { mode: 'path', frame_id: 'map', cycles: 1, waypoints: order.map(({ x, y }) => ({ x, y, theta: 0 })) },
    }
    this.#sendJson(this.#channels.downlink, command, commandRow(time, command_id, 'sent'))
    this.#sendResult(command_id, 'accepted')
    if (order === 'cancel') this.#sendResult(command_id, 'succeeded', { message: 'task cancelled' })
    return command_id
  }

  protected reportMission({ id, commandId, status, percent, stops, stopsReached, error }: Mission): void {
    if (status === 'pending' && commandId) {
      this.#sendResult(commandId, 'succeeded', { robot_task_id: id, message: 'navigation mission submitted' })
    }
    const time = this.stamp()
    const event = {
      task_id: id,
      task_type: 'navigation',
      command_id: commandId,
      status,
      progress_percent: percent,
      progress_detail: { percent, completed_units: stopsReached, total_units: stops.length, updated_at: time },
      error_msg: error,
      timestamp: time,
    }
    this.#sendJson(this.#channels.task, event, taskRow(time, { id, status, time }))
  }

  protected reportAlarm(alarm: Alarm): void {
    const time = this.stamp()
    this.#sendJson(this.#channels.alarm, { ...alarm, timestamp: time }, { view: 'alarms', time, detail: 0 })
  }

  #channel(suffix: string, kind: Channel['kind'], qos: Qos = 1): Channel {
    return { topic: orsusTopic(this.device, suffix), qos, retain: false, format: 'json', kind }
  }

  #stream(name: string, qos: Qos): Stream {
    const head = `{"device_id":${JSON.stringify(this.device.device_id)},"stream":"${name}","seq":`
    return { channel: this.#channel(`telemetry/${name}`, 'reading', qos), head, nameCrc: crc32(name), seq: 0 }
  }

  #header(msg_type: string, seq: number, time: number): object {
    const boot_id = this.idAt('boot', this.bootedAt)
    return { msg_type, device_id: this.device.device_id, boot_id, seq, ts: isoTime(time), schema_version: 'v1' }
  }

  #sendJson(channel: Channel, value: object, row: ExpectedRow): void {
    this.send(channel, Buffer.from(JSON.stringify(value)), [row])
  }

  #sendStatus(kind: 'register' | 'heartbeat', fields: object): void {
    const seq = ++this.#seq
    const status = { ...this.#header(kind, seq, this.now), ...fields }
    this.#sendJson(this.#channels.uplink, status, deviceEventRow(this.now, kind, seq))
  }

  #sendResult(command_id: string, status: string, fields: object = {}): void {
    if (this.#results.has(command_id)) this.#results.set(command_id, [status, fields])
    const time = this.stamp()
    const result = {
      msg_type: 'command_result',
      schema_version: 'v1',
      command_id,
      status,
      ...fields,
      ts: isoTime(time),
    }
    this.#sendJson(this.#channels.uplink, result, commandRow(time, command_id, status))
  }

  #sendPose(stream: Stream, exactX: number, exactY: number, yaw: number): void {
    const x = rounded(exactX)
    const y = rounded(exactY)
    this.#sendRecord(stream, `{"x":${x},"y":${y},"theta":${rounded(yaw)}}`, poseRow(this.now, x, y))
  }

  #sendRecord(stream: Stream, payload: string, pose?: ExpectedRow): void {
    const seq = ++stream.seq
    const text = `${stream.head}${seq},"schema_version":"v1","device_ts":${this.now},"payload":${payload}}`
    const row: ExpectedRow = { view: 'telemetry', time: this.now, detail: seq + stream.nameCrc }
    this.send(stream.channel, Buffer.from(text), pose ? [row, pose] : [row])
  }
}

function commandRow(time: number, commandId: string, status: string): ExpectedRow {
  return { view: 'command_events', time, detail: crc32(commandId + status) }
}
