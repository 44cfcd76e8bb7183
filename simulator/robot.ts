import type { Device } from '../proto/protocol.ts'
import { Body } from './body.ts'
import type { DeviceLedger, ExpectedRow, Ledger, TaskStatus } from './ledger.ts'
import type { Channel, Message } from './message.ts'
import type { Random } from './random.ts'
import { anyDock, anyShelf, chargerOf, distance, type Place, type Point, route } from './warehouse.ts'

export interface RobotContext {
  /** Its place among the robots of its protocol. */
  readonly ordinal: number
  readonly random: Random
  readonly ledger: Ledger
  /** Scales how often things go wrong. */
  readonly mishaps: number
  readonly send: (message: Message) => void
}

export interface Mission {
  readonly id: string
  readonly label: string
  readonly stops: readonly Place[]
  /** The command that asked for it, unless the robot set out by itself. */
  readonly commandId: string | undefined
  readonly startedAt: number
  status: TaskStatus
  stopsReached: number
  /** From 0 to 100. */
  percent: number
  error?: string
}

export interface Alarm {
  readonly code: string
  readonly component: string
  readonly level: 'warning' | 'error'
  readonly message: string
}

export type Activity = 'idle' | 'navigating' | 'loading' | 'paused' | 'relocalizing' | 'charging'

/** Mean seconds between mishaps of one robot. Missions fail and are cancelled only while they run. */
const MEAN_SECONDS = { reboot: 3600, lost: 1500, alarm: 900, failure: 1200, cancel: 2000 }
const LOW_BATTERY = 0.2
const CHARGED_BATTERY = 0.9
const PROGRESS_REPORT_S = 10
const FAILURES = ['path blocked', 'goal occupied', 'load not detected', 'planner timed out']
const ALARMS: Alarm[] = [
  { code: 'OBSTACLE_CLOSE', component: 'safety', level: 'warning', message: 'Obstacle in the protective field' },
  { code: 'MOTOR_HOT', component: 'drive', level: 'warning', message: 'Left motor above 80 C' },
  { code: 'WHEEL_SLIP', component: 'drive', level: 'warning', message: 'Wheel slip detected' },
  { code: 'LIDAR_DIRTY', component: 'lidar', level: 'error', message: 'Front lidar window is dirty' },
]
const LOST: Alarm = { code: 'LOCALIZATION_LOST', component: 'localization', level: 'error', message: 'Pose is unknown' }

/** To three decimals. */
export function rounded(value: number): number {
  return Math.round(value * 1000) / 1000
}

/** How a robot behaves, whatever it speaks. A protocol's subclass turns the `report` calls into messages. */
export abstract class Robot {
  readonly device: Device
  readonly account: DeviceLedger
  readonly body: Body
  mission: Mission | undefined
  protected readonly random: Random
  /** Virtual epoch milliseconds. */
  protected now = 0
  protected bootedAt = 0
  /** Whole seconds since the boot. */
  protected uptime = 0
  readonly #context: RobotContext
  #lastStamp = 0
  #paused = false
  #charging = false
  #missionMetres = 0
  #missionStartMetres = 0
  // Seconds left in each passing state.
  #bootWait = 0
  #lostWait = 0
  #loadWait = 0
  #idleWait = 0

  constructor(device: Device, context: RobotContext) {
    const { random, ledger } = context
    this.device = device
    this.account = ledger.open(device)
    this.random = random
    this.body = new Body(anyShelf(random), random.between(0.25, 1), random.between(1, 1.6))
    this.#context = context
  }

  protected abstract reportBoot(): void
  /** `orderly` is false when the broker speaks for it, with its will. */
  protected abstract reportOffline(orderly: boolean): void
  /** Called each second while it is online. */
  protected abstract reportReadings(): void
  /** Called when a mission starts, progresses or ends. */
  protected abstract reportMission(mission: Mission): void
  protected abstract reportAlarm(alarm: Alarm): void
  protected reportRoute(_corners: readonly Point[]): void {}
  /** The site's dispatcher hands out or withdraws work. Where that shows on the wire, this returns the command's id. */
  protected reportOrder(_order: readonly Place[] | 'cancel'): string | undefined {
    return undefined
  }

  /** Where it takes commands. */
  get commandTopics(): string[] {
    return []
  }

  obey(_topic: string, _payload: Buffer): void {}

  get activity(): Activity {
    if (this.#lostWait > 0) return 'relocalizing'
    if (this.#paused) return 'paused'
    if (this.mission) return this.#loadWait > 0 ? 'loading' : 'navigating'
    return this.#charging ? 'charging' : 'idle'
  }

  /** Starts a mission through the stops, in place of the one that is running. */
  driveTo(stops: readonly Place[], commandId?: string): Mission {
    this.cancel()
    const startedAt = this.stamp()
    const mission: Mission = {
      id: this.idAt('mission', startedAt),
      label: `To ${stops.map(({ name }) => name).join(', ')}`,
      stops,
      commandId,
      startedAt,
      status: 'pending',
      stopsReached: 0,
      percent: 0,
    }
    this.mission = mission
    this.#charging = false
    this.#missionStartMetres = this.body.metresDriven
    this.#missionMetres = lengthThrough(this.body, stops)
    this.reportMission(mission)
    return mission
  }

  cancel(): void {
    this.#finish('cancelled')
  }

  pause(): void {
    this.#paused = true
  }

  resume(): void {
    this.#paused = false
  }

  /** Drops off the network without a word, and boots again after that many seconds. */
  reboot(seconds: number): void {
    this.#goOffline(false)
    this.#bootWait = seconds - 1
  }

  /** Cancels its mission and says goodbye. */
  shutDown(now: number): void {
    if (!this.account.online) return
    this.now = now
    this.cancel()
    this.#goOffline(true)
  }

  /** Lives for one second. */
  step(now: number): void {
    this.now = now
    if (!this.account.online) {
      if (this.account.boots > 0) this.account.secondsOffline++
      if (this.#bootWait-- > 0) return
      this.#boot()
    } else if (this.#befalls(MEAN_SECONDS.reboot)) {
      this.reboot(this.random.integer(20, 90))
      return
    } else {
      this.uptime++
      this.#meetMishaps()
      this.#act()
    }
    this.reportReadings()
  }

  protected send(channel: Channel, payload: Buffer, rows: readonly ExpectedRow[]): void {
    this.#context.send({ channel, payload, time: this.now, sender: this.account, rows })
  }

  /** A time for an event: now, but later than the event before, so that their order shows. */
  protected stamp(): number {
    this.#lastStamp = Math.max(this.now, this.#lastStamp + 1)
    return this.#lastStamp
  }

  /** Ids hold a time, so that a later run with the same seed does not use them again. */
  protected idAt(kind: string, time: number): string {
    return `${kind}-${time.toString(36)}-${this.account.index}`
  }

  protected every(seconds: number): boolean {
    return this.uptime % seconds === 0
  }

  #befalls(meanSeconds: number): boolean {
    return this.random.chance(this.#context.mishaps / meanSeconds)
  }

  #boot(): void {
    this.account.online = true
    this.account.boots++
    this.bootedAt = this.now
    this.uptime = 0
    this.#idleWait = this.random.integer(1, 5)
    this.body.resetOdometry()
    this.reportBoot()
  }

  #goOffline(orderly: boolean): void {
    this.account.online = false
    this.mission = undefined
    this.#paused = false
    this.#lostWait = 0
    this.#loadWait = 0
    this.body.rest()
    this.reportOffline(orderly)
  }

  #meetMishaps(): void {
    if (this.#befalls(MEAN_SECONDS.alarm)) this.reportAlarm(this.random.pick(ALARMS))
    if (this.activity !== 'navigating') return
    if (this.#befalls(MEAN_SECONDS.lost)) {
      this.#lostWait = this.random.integer(5, 30)
      this.account.localisationLosses++
      this.reportAlarm(LOST)
      if (this.random.chance(0.25)) this.#finish('failed', 'localization lost')
    } else if (this.#befalls(MEAN_SECONDS.failure)) {
      this.#finish('failed', this.random.pick(FAILURES))
    } else if (this.#befalls(MEAN_SECONDS.cancel)) {
      this.reportOrder('cancel')
      this.cancel()
    }
  }

  #act(): void {
    const { activity, body, mission } = this
    if (activity === 'navigating' && mission) {
      this.#navigate(mission)
    } else if (activity === 'charging') {
      body.charge()
      this.#charging = body.battery < CHARGED_BATTERY
    } else {
      body.rest()
      if (activity === 'relocalizing') this.#lostWait--
      if (activity === 'loading') this.#loadWait--
      if (activity === 'idle' && this.#idleWait-- <= 0) this.#findWork()
    }
  }

  #findWork(): void {
    if (this.body.battery < LOW_BATTERY) {
      this.driveTo([chargerOf(this.account.index)])
      return
    }
    const shelves = Array.from({ length: this.random.integer(1, 2) }, () => anyShelf(this.random))
    const stops = [...shelves, anyDock(this.random)]
    this.driveTo(stops, this.reportOrder(stops))
  }

  #navigate(mission: Mission): void {
    const { body } = this
    const stop = mission.stops[mission.stopsReached]
    if (stop && (mission.status === 'pending' || body.corners.length === 0)) {
      body.corners = route(body, stop)
      this.reportRoute([{ x: body.x, y: body.y }, ...body.corners])
    }
    body.drive()
    this.account.metresDriven += body.speed
    if (body.speed > 0) this.account.secondsMoving++

    const arrived = body.corners.length === 0
    if (arrived && ++mission.stopsReached >= mission.stops.length) {
      this.#charging = stop === chargerOf(this.account.index)
      mission.percent = 100
      this.#finish('completed')
    } else if (arrived || mission.status === 'pending' || this.every(PROGRESS_REPORT_S)) {
      if (arrived) this.#loadWait = this.random.integer(3, 8)
      const share = (body.metresDriven - this.#missionStartMetres) / (this.#missionMetres || 1)
      mission.percent = Math.min(99, Math.floor(share * 100))
      mission.status = 'running'
      this.reportMission(mission)
    }
  }

  #finish(status: TaskStatus, error?: string): void {
    const { mission } = this
    if (!mission) return
    mission.status = status
    mission.error = error
    this.mission = undefined
    this.#loadWait = 0
    this.#idleWait = this.random.integer(3, 25)
    this.reportMission(mission)
  }
}

function lengthThrough(start: Point, stops: readonly Point[]): number {
  const corners = stops.flatMap((stop, index) => route(stops[index - 1] ?? start, stop))
  return corners.reduce((metres, corner, index) => metres + distance(corners[index - 1] ?? start, corner), 0)
}
