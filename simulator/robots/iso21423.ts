import { crc32 } from 'node:zlib'
import { entityTopic, RESOURCE } from '../../proto/iso21423/topics.ts'
import { deviceEventRow, type ExpectedRow, poseRow, type TaskStatus, taskRow } from '../ledger.ts'
import type { Channel, Qos } from '../message.ts'
import { type Alarm, type Mission, Robot, type RobotContext, rounded } from '../robot.ts'
import type { Point } from '../warehouse.ts'

const FLOOR = '0b7c1f52-6a3e-4d19-8c44-5e2f9a71d0c3'
const DISPATCHER = '9d41e6b8-2c57-4f0a-b3d6-71a8c5e2f904'
const NOTHING = Buffer.alloc(0)
const REPORT_PERIOD_S = 10

const WORDS: Record<TaskStatus, { sent: string; command: string }> = {
  pending: { sent: 'ACCEPTED', command: 'accepted' },
  running: { sent: 'EXECUTING', command: 'running' },
  stopping: { sent: 'RECOVERY', command: 'running' },
  completed: { sent: 'SUCCEEDED', command: 'succeeded' },
  failed: { sent: 'ABORTED', command: 'failed' },
  cancelled: { sent: 'CANCELED', command: 'cancelled' },
}
const STATES = {
  idle: 'IDLE',
  navigating: 'FORWARD',
  loading: 'WAIT_FOR_ATTACHMENT',
  paused: 'PAUSED',
  relocalizing: 'LOST',
  charging: 'CHARGING',
}

function locationOf({ x, y }: Point): { ccsId: string; x: number; y: number; z: number } {
  return { ccsId: FLOOR, x: rounded(x), y: rounded(y), z: 0 }
}

function telemetryRow(time: number, resource: string): ExpectedRow {
  return { view: 'telemetry', time, detail: crc32(resource) }
}

function commandRow(time: number, id: string, status: string): ExpectedRow {
  return { view: 'command_events', time, detail: crc32(id + status) }
}

/** An ISO 21423 robot. Its ids are readable names where real ones have UUIDs. */
export class IsoRobot extends Robot {
  readonly #odometry: Channel
  #state = ''
  #sequence = 0
  #requests = 0

  constructor(context: RobotContext) {
    const device_id = `${context.ledger.idPrefix}iso-${context.ordinal + 1}`
    super({ protocol: 'iso21423', region: '', tenant_id: '', device_id }, context)
    this.#odometry = this.#channel(RESOURCE.odometry, 'reading', 0, false)
  }

  protected reportBoot(): void {
    const time = this.stamp()
    this.#state = ''
    this.send(this.#channel(RESOURCE.disconnection), NOTHING, [])
    const identity = {
      id: this.device.device_id,
      entityType: 'IMR',
      manufacturerName: 'Simulated',
      capabilities: { provides: ['status', 'odometry', 'batteryStatus'], accepts: { requests: ['move', 'cancel'] } },
      details: { imrModel: 'Lifter 300', softwareVersions: [{ moduleName: 'navigation', moduleVersion: '2.4.1' }] },
    }
    this.#sendJson(this.#channel(RESOURCE.identity), time, identity, [deviceEventRow(time, 'register')])
  }

  protected reportOffline(orderly: boolean): void {
    if (!orderly) {
      const will = Buffer.from('{"states":["LOST_CONNECTION"]}')
      this.send(this.#channel(RESOURCE.disconnection), will, [deviceEventRow(null, 'offline')])
      return
    }
    this.#sendStatus(['OFFLINE'])
    for (const resource of [RESOURCE.identity, RESOURCE.battery, RESOURCE.globalPlan]) {
      this.send(this.#channel(resource), NOTHING, [])
    }
  }

  protected reportReadings(): void {
    const { body, activity, now } = this
    if (STATES[activity] !== this.#state) this.#sendStatus(['MODE_AUTO', STATES[activity]])
    this.#state = STATES[activity]
    if (activity !== 'relocalizing') {
      const locationPoint = locationOf(body)
      const pose = { locationPoint, orientation: { yaw: rounded(body.yaw), pitch: 0, roll: 0 } }
      const velocity = { linear: rounded(body.speed), angular: rounded(body.turnRate) }
      const rows = [poseRow(now, locationPoint.x, locationPoint.y), telemetryRow(now, RESOURCE.odometry)]
      this.#sendJson(this.#odometry, now, { pose, velocity }, rows)
    }
    if (this.every(2)) this.#sendBattery()
    if (this.every(REPORT_PERIOD_S)) this.#sendValues('reading', now, { odometer: `${rounded(body.metresDriven)}` })
  }

  protected override reportRoute(corners: readonly Point[]): void {
    const time = this.stamp()
    const timestamp = new Date(time).toISOString()
    const globalPlan = corners.map((corner) => ({ timestamp, locationPoint: locationOf(corner) }))
    const rows = [{ view: 'paths', time, detail: corners.length } as const, telemetryRow(time, RESOURCE.globalPlan)]
    this.#sendJson(this.#channel(RESOURCE.globalPlan), time, { globalPlan }, rows)
  }

  /** All work comes as a request, and a mission's id is that of its request. */
  protected reportMission({ id, status, stops, stopsReached, error }: Mission): void {
    const request = `${RESOURCE.request}/${id}`
    const source = this.device.device_id
    if (status === 'pending') {
      const time = this.stamp()
      const details = stops.map((stop) => ({
        type: 'move',
        version: '1.0',
        properties: { location: locationOf(stop) },
      }))
      const order = { source: DISPATCHER, destination: source, sequenceId: ++this.#requests, details }
      this.#sendJson(this.#channel(request, 'order', 2), time, order, [commandRow(time, id, 'sent')])
    }
    const time = this.stamp()
    const { sent, command } = WORDS[status]
    const current = error ? { code: sent, reason: 'GENERAL_FAILURE', message: error } : { code: sent }
    const detailStatuses = stops.map((_, stop) => ({
      type: 'move',
      version: '1.0',
      status: stop === stopsReached ? current : { code: stop < stopsReached ? 'SUCCEEDED' : 'ACCEPTED' },
    }))
    const numbers = { sequenceId: ++this.#sequence, requestSequenceId: this.#requests }
    const report = { source, destination: DISPATCHER, ...numbers, status: sent, detailStatuses }
    const rows = [commandRow(time, id, command), taskRow(time, { id, status, time })]
    this.#sendJson(this.#channel(`${request}/status`, 'event', 2), time, report, rows)
    if (this.mission) return
    // A real robot may leave the last status retained. A long run would then fill the broker.
    for (const topic of [request, `${request}/status`]) this.send(this.#channel(topic, 'presence', 2), NOTHING, [])
  }

  /** The standard has no alarms. */
  protected reportAlarm({ code }: Alarm): void {
    this.#sendValues('event', this.stamp(), { alarm: code })
  }

  #channel(resource: string, kind: Channel['kind'] = 'presence', qos: Qos = 1, retain = true): Channel {
    return { topic: entityTopic('IMR', this.device.device_id, resource), qos, retain, format: 'json', kind }
  }

  #sendJson(channel: Channel, time: number, fields: object, rows: readonly ExpectedRow[]): void {
    this.send(channel, Buffer.from(JSON.stringify({ timestamp: new Date(time).toISOString(), ...fields })), rows)
  }

  #sendStatus(states: readonly string[]): void {
    const time = this.stamp()
    const event = states.includes('OFFLINE') ? deviceEventRow(time, 'offline') : deviceEventRow(null, 'online')
    const status = { entityId: this.device.device_id, states }
    this.#sendJson(this.#channel(RESOURCE.status), time, status, [event, telemetryRow(time, RESOURCE.status)])
  }

  #sendBattery(): void {
    const { now } = this
    const batterySoc = rounded(this.body.battery)
    const batteryChargingState = this.activity === 'charging' ? 'CHARGING' : 'DISCHARGING'
    const battery = { batterySoc, batteryChargingState, batteryVoltage: rounded(44 + 10 * batterySoc) }
    const row = { view: 'batteries', time: now, detail: Math.round(batterySoc * 1000) } as const
    this.#sendJson(this.#channel(RESOURCE.battery, 'reading', 0), now, battery, [row])
  }

  #sendValues(kind: Channel['kind'], time: number, values: Record<string, string>): void {
    const rows = Object.keys(values).map((key): ExpectedRow => ({ view: 'key_values', time, detail: crc32(key) }))
    this.#sendJson(this.#channel(RESOURCE.customData, kind, 1, false), time, { values }, rows)
  }
}
