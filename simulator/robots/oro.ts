import { crc32 } from 'node:zlib'
import {
  AlertMessage,
  CustomDataMessage,
  CustomScriptStatusMessage,
  Echo,
  LocationAndPoseMessage,
  MapMessage,
  OdometryDataMessage,
  PathDataMessage,
  SystemStatsMessage,
} from '../../proto/oro/messages.ts'
import { FROM_ROBOT, robotTopic, TO_ROBOT } from '../../proto/oro/topics.ts'
import { deviceEventRow, type ExpectedRow, poseRow, type TaskStatus, taskRow } from '../ledger.ts'
import type { Channel, Qos } from '../message.ts'
import { type Alarm, type Mission, Robot, type RobotContext, rounded } from '../robot.ts'
import type { Point } from '../warehouse.ts'
import { encodedScan, LASER, warehouseMap } from './oro-sensors.ts'

/** What the simulated robots put where real ones put their API key. It must never come to rest. */
export const SIMULATED_API_KEY = 'simulated-api-key'

const MISSION_WORDS: Partial<Record<TaskStatus, { state: string; status: string }>> = {
  running: { state: 'executing', status: 'OK' },
  completed: { state: 'completed', status: 'OK' },
  failed: { state: 'aborted', status: 'error' },
  cancelled: { state: 'canceled', status: 'warn' },
}
const OBEYED = [TO_ROBOT.inCommand, TO_ROBOT.navGoal, TO_ROBOT.cancelNavigation]
const STATS_PERIOD_S = 10

type Channels = Record<
  | 'state'
  | 'laser'
  | 'map'
  | 'pose'
  | 'odometry'
  | 'path'
  | 'stats'
  | 'values'
  | 'mission'
  | 'alerts'
  | 'echo'
  | 'status',
  Channel
>

function channelsOf(robotId: string): Channels {
  const channel = (subtopic: string, kind: Channel['kind'], qos: Qos = 0): Channel => {
    return { topic: robotTopic(robotId, subtopic), qos, retain: kind === 'presence', format: 'protobuf', kind }
  }
  return {
    state: { ...channel(FROM_ROBOT.state, 'presence', 1), format: 'text' },
    laser: { ...channel(`${FROM_ROBOT.laserConfig}/0`, 'presence', 1), format: 'text' },
    map: channel(FROM_ROBOT.map, 'presence', 1),
    pose: channel(FROM_ROBOT.poseAndLasers, 'reading'),
    odometry: channel(FROM_ROBOT.odometry, 'reading'),
    path: channel(FROM_ROBOT.path, 'reading'),
    stats: channel(FROM_ROBOT.systemStats, 'reading'),
    values: channel(FROM_ROBOT.custom, 'reading'),
    mission: channel(FROM_ROBOT.custom, 'event'),
    echo: channel(FROM_ROBOT.echo, 'event'),
    status: channel(FROM_ROBOT.scriptStatus, 'event'),
    alerts: channel(FROM_ROBOT.alerts, 'event', 1),
  }
}

/** Most run the ROS agent. Every fourth runs the Python SDK, whose key/values hold no time. */
export class OroRobot extends Robot {
  readonly #channels: Channels
  readonly #usesSdk: boolean

  constructor(context: RobotContext) {
    const usesSdk = context.ordinal % 4 === 3
    const device_id = `${context.ledger.idPrefix}${usesSdk ? 'sdk' : 'oro'}-${context.ordinal + 1}`
    super({ protocol: 'oro', region: '', tenant_id: '', device_id }, context)
    this.#channels = channelsOf(device_id)
    this.#usesSdk = usesSdk
  }

  override get commandTopics(): string[] {
    return OBEYED.map((subtopic) => robotTopic(this.device.device_id, subtopic))
  }

  override obey(topic: string, payload: Buffer): void {
    const text = payload.toString()
    this.send(this.#channels.echo, Echo.encode({ time_stamp: this.stamp(), topic, string_payload: text }), [])
    const [counter, , x = Number.NaN, y = Number.NaN] = text.split('|').map(Number)
    if (text === 'get_state') this.#sendState('online', this.#fullState(1))
    else if (topic.endsWith(TO_ROBOT.cancelNavigation)) this.cancel()
    else if (topic.endsWith(TO_ROBOT.navGoal) && Number.isFinite(x + y)) {
      this.driveTo([{ name: `(${x}, ${y})`, x, y }], `${counter}`)
    }
  }

  protected reportBoot(): void {
    const { now } = this
    const { beams, halfAngle, reach } = LASER
    this.#sendState('online', this.#fullState(1))
    // The agent writes this time in seconds.
    const time = this.#usesSdk ? now : now - (now % 1000)
    const config = [this.#usesSdk ? time : time / 1000, 0, 0, 0, -halfAngle, halfAngle, 0.1, reach, beams].join('|')
    this.send(this.#channels.laser, Buffer.from(config), [{ view: 'laser_configs', time, detail: beams }])
    const map = MapMessage.encode({ ...warehouseMap, ts: now })
    this.send(this.#channels.map, map, [{ view: 'maps', time: now, detail: 0 }])
  }

  protected reportOffline(orderly: boolean): void {
    // The agent never says goodbye: its will does.
    this.#sendState('offline', orderly && this.#usesSdk ? this.#fullState(0) : `0|${SIMULATED_API_KEY}`)
  }

  protected reportReadings(): void {
    const { body, activity } = this
    if (activity !== 'relocalizing') this.#sendPose()
    if (this.every(2)) this.#sendOdometry()
    if (this.every(STATS_PERIOD_S)) {
      this.#sendStats()
      const values = { battery: rounded(body.battery), mode: activity, localized: activity !== 'relocalizing' }
      this.#sendValues(this.#channels.values, values, this.now)
    }
  }

  protected override reportRoute(corners: readonly Point[]): void {
    const ts = this.now
    const path = PathDataMessage.encode({ ts, paths: [{ ts, path_id: '0', frame_id: 'map', points: corners }] })
    this.send(this.#channels.path, path, [{ view: 'paths', time: ts, detail: corners.length }])
  }

  protected reportMission(mission: Mission): void {
    const { id, label, status, stops, stopsReached, percent, startedAt, error, commandId } = mission
    const words = MISSION_WORDS[status]
    if (!words) return
    const time = this.stamp()
    const inProgress = status === 'running'
    const mission_tracking = {
      missionId: id,
      inProgress,
      ...words,
      label,
      startTs: startedAt,
      tasks: stops.map(({ name }, stop) => ({ taskId: String(stop), label: name })),
      data: { error },
      completedPercent: percent / 100,
      ...(inProgress ? { currentTaskId: String(stopsReached) } : { endTs: time }),
    }
    const row = taskRow(this.#usesSdk ? null : time, { id, status, time })
    this.#sendValues(this.#channels.mission, { mission_tracking }, time, [row])
    if (commandId === undefined || inProgress) return
    const execution_status = status === 'completed' ? 'finished' : 'aborted'
    const report = { ts: time, file_name: 'navGoal', execution_id: commandId, execution_status }
    this.send(this.#channels.status, CustomScriptStatusMessage.encode(report), [])
  }

  protected reportAlarm({ code, component, level, message }: Alarm): void {
    const ts = this.stamp()
    const alert = { ts, component_id: `RosDiag:${component}`, status: 'new', name: code, message }
    const payload = AlertMessage.encode({ ...alert, level: level === 'error' ? '2' : '1' })
    this.send(this.#channels.alerts, payload, [{ view: 'alarms', time: ts, detail: 0 }])
  }

  #fullState(online: 0 | 1): string {
    const version = this.#usesSdk ? '3.2.0.edgesdk_py' : '4.22.0.ros2'
    return `${online}|${SIMULATED_API_KEY}|${version}|${this.device.device_id}`
  }

  #sendState(kind: 'online' | 'offline', text: string): void {
    this.send(this.#channels.state, Buffer.from(text), [deviceEventRow(null, kind)])
  }

  #sendPose(): void {
    const { body, now } = this
    const x = rounded(body.x)
    const y = rounded(body.y)
    const pose = LocationAndPoseMessage.encode({ ts: now, pos_x: x, pos_y: y, yaw: body.yaw, frame_id: 'map' })
    const rows = [poseRow(now, x, y)]
    const scans = this.every(5)
    if (scans) rows.push({ view: 'laser_scans', time: now, detail: LASER.beams })
    this.send(this.#channels.pose, scans ? Buffer.concat([pose, encodedScan(body)]) : pose, rows)
  }

  #sendOdometry(): void {
    const { body, now } = this
    const odometry = OdometryDataMessage.encode({
      ts_start: this.bootedAt,
      ts: now,
      linear_distance: body.metresDriven,
      angular_distance: body.radiansTurned,
      linear_speed: body.speed,
      angular_speed: body.turnRate,
      speed_available: true,
    })
    this.send(this.#channels.odometry, odometry, [{ view: 'odometry', time: now, detail: 0 }])
  }

  #sendStats(): void {
    const { random, now } = this
    const cpuPermille = random.integer(100, 200) + (this.mission ? 300 : 0)
    const stats = SystemStatsMessage.encode({
      timestamp: now,
      elapsed_seconds: STATS_PERIOD_S,
      cpu_load_percentage: cpuPermille / 1000,
      ram_usage_percentage: random.between(0.4, 0.45),
      hdd_usage_percentage: 0.3 + (this.account.index % 40) / 100,
      total_tx: random.integer(20_000, 60_000),
      total_rx: random.integer(5_000, 15_000),
    })
    this.send(this.#channels.stats, stats, [{ view: 'system_stats', time: now, detail: cpuPermille }])
  }

  /** The SDK writes every value as JSON. The agent passes text on bare. */
  #sendValues(channel: Channel, values: object, sentAt: number, otherRows: ExpectedRow[] = []): void {
    const time = this.#usesSdk ? null : sentAt
    const pairs = Object.entries(values).map(([key, value]) => ({
      key,
      value: typeof value === 'string' && !this.#usesSdk ? value : JSON.stringify(value),
    }))
    const payload = CustomDataMessage.encode({ custom_field: '0', key_value_payload: { pairs }, ts: time ?? undefined })
    const rows = pairs.map(({ key }): ExpectedRow => ({ view: 'key_values', time, detail: crc32(key) }))
    this.send(channel, payload, [...rows, ...otherRows])
  }
}
