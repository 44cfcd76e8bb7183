import { type FaultRates, Faults } from './faults.ts'
import { Ledger } from './ledger.ts'
import type { Message } from './message.ts'
import { cycle, Random } from './random.ts'
import type { Robot } from './robot.ts'
import { ROBOT_TYPES, type SimulatedProtocol } from './robots/index.ts'

export interface FleetOptions extends Partial<FaultRates> {
  /** When the robots boot, in epoch milliseconds. */
  readonly start: number
  readonly seed?: number
  readonly robots?: number
  /** The robots take these in turn. */
  readonly protocols?: readonly SimulatedProtocol[]
  /** Starts every device id. Fleets with different names share a database without meeting. */
  readonly name?: string
  /** Ends after this much virtual time. */
  readonly durationMs?: number
  /** Ends after exactly this many messages, faults included, wherever the robots then are. */
  readonly messages?: number
  /** Scales how often robots reboot, get lost, raise alarms and fail missions. 0 is never. */
  readonly mishaps?: number
  /** Whether the robots cancel their missions and go offline when time is up or `stop` is called. */
  readonly shutDown?: boolean
}

const USUAL_PROTOCOLS: readonly SimulatedProtocol[] = ['oro', 'orsus']

export const FLEET_DEFAULTS = { seed: 1, robots: 12, protocols: USUAL_PROTOCOLS, name: 'sim', mishaps: 1 }

/** About how many messages a robot sends in a second. */
export const MESSAGES_PER_ROBOT_SECOND = 1.85

/** Robots in virtual time. It reads no clock: equal options give equal messages, byte for byte. */
export class Fleet implements Iterable<Message> {
  /** Covers the messages that `next` has returned. */
  readonly ledger: Ledger
  readonly robots: readonly Robot[]
  readonly start: number
  readonly #options: FleetOptions
  readonly #faults: Faults
  readonly #ready: Message[] = []
  #taken = 0
  #turns = 0
  #ended = false

  constructor(options: FleetOptions) {
    const { seed = FLEET_DEFAULTS.seed, robots = FLEET_DEFAULTS.robots, name = FLEET_DEFAULTS.name } = options
    const { protocols = FLEET_DEFAULTS.protocols, mishaps = FLEET_DEFAULTS.mishaps } = options
    const { repeat = 0, reorder = 0, corrupt = 0 } = options
    const ledger = new Ledger(`${name}-`)
    // Faults draw on their own numbers, so that they do not change what the robots do.
    const faults = new Faults({ repeat, reorder, corrupt }, new Random(seed, -1), (message) =>
      this.#ready.push(message),
    )
    const send = (message: Message): void => faults.carry(message)
    const types = [...new Set(protocols)].map((protocol) => ROBOT_TYPES[protocol])
    this.robots = Array.from({ length: robots }, (_, index) => {
      const ordinal = Math.floor(index / types.length)
      return new (cycle(types, index))({ ordinal, random: new Random(seed, index), ledger, mishaps, send })
    })
    this.ledger = ledger
    this.start = options.start
    this.#options = options
    this.#faults = faults
  }

  /** Virtual time: when the next robot has its turn. The turns of a second are spread evenly over it. */
  get now(): number {
    return this.start + Math.floor((this.#turns * 1000) / this.robots.length)
  }

  /** Undefined once the run has ended. */
  next(): Message | undefined {
    if (this.ledger.messages === this.#options.messages) return undefined
    while (this.#taken === this.#ready.length) {
      if (this.#ended) return undefined
      this.#ready.length = 0
      this.#taken = 0
      this.#takeTurn()
    }
    const message = this.#ready[this.#taken++]
    if (message) this.ledger.record(message)
    return message
  }

  *[Symbol.iterator](): Iterator<Message> {
    for (let message = this.next(); message; message = this.next()) yield message
  }

  /** Ends the run. `next` still returns what was held back, and the robots' goodbyes. */
  stop(): void {
    if (this.#ended) return
    this.#ended = true
    for (const robot of this.robots) {
      if (this.#options.shutDown) robot.shutDown(this.now)
      this.#faults.release(robot.account.index, this.now, true)
    }
  }

  #takeTurn(): void {
    const { now } = this
    if (now - this.start >= (this.#options.durationMs ?? Number.POSITIVE_INFINITY)) {
      this.stop()
      return
    }
    const robot = cycle(this.robots, this.#turns++)
    robot.step(now)
    this.#faults.release(robot.account.index, now)
  }
}
