import { arrivalOf, clipped, type DeviceEvent, later } from './events.ts'

/** Arrivals; 0 is never. */
interface Boot {
  /** Its first register or heartbeat. */
  seen: bigint
  /** Its first event of any kind. */
  named: bigint
  offline: bigint
}

const NO_BOOT = ''
const MOST_BOOTS = 32

function isFirst(arrival: bigint, known: bigint): boolean {
  return known === 0n || arrival < known
}

/** What the stage remembers of a device. The rules must equal those in `sinks/views/devices-presence.ts`. */
export class DeviceState {
  readonly #boots = new Map<string, Boot>()
  /** The last arrival of any task that has been tombstoned. Older reports on an unknown task are history. */
  forgottenUntil = 0n

  static parse(json: string): DeviceState {
    const { boots, forgotten_until }: { boots: Record<string, string>[]; forgotten_until: string } = JSON.parse(json)
    const device = new DeviceState()
    device.forgottenUntil = BigInt(forgotten_until)
    for (const { boot_id = '', seen = 0, named = 0, offline = 0 } of boots) {
      device.#boots.set(boot_id, { seen: BigInt(seen), named: BigInt(named), offline: BigInt(offline) })
    }
    return device
  }

  /** Arrivals are text, as they do not fit a double. */
  serialize(): string {
    const boots = Array.from(this.#boots, ([boot_id, boot]) => ({ boot_id, ...boot }))
    return JSON.stringify({ boots, forgotten_until: this.forgottenUntil }, (_name, value) =>
      typeof value === 'bigint' ? `${value}` : value,
    )
  }

  /** When it last went offline or rebooted. */
  get interrupted(): bigint {
    const boots = [...this.#boots.values()]
    const seen = boots.map((boot) => boot.seen).reduce(later, 0n)
    const concerned = seen === 0n ? boots : boots.filter((boot) => boot.seen === seen || boot.named === 0n)
    const hasRebooted = boots.filter(({ named }) => named !== 0n && named <= seen).length > 1
    return concerned.map((boot) => boot.offline).reduce(later, hasRebooted ? seen : 0n)
  }

  /** False when the event changes nothing, as with every heartbeat of a boot but its first. */
  apply(event: DeviceEvent): boolean {
    const id = clipped(event.boot_id)
    const arrival = arrivalOf(event)
    const boot = this.#boots.get(id) ?? { seen: 0n, named: 0n, offline: 0n }
    const names = id !== NO_BOOT && isFirst(arrival, boot.named)
    const shows = id !== NO_BOOT && isFirst(arrival, boot.seen) && ['register', 'heartbeat'].includes(event.kind)
    const ends = event.kind === 'offline' && arrival > boot.offline
    if (!(names || shows || ends)) return false
    if (names) boot.named = arrival
    if (shows) boot.seen = arrival
    if (ends) boot.offline = arrival
    if (this.#boots.set(id, boot).size > MOST_BOOTS) this.#forgetOldestBoot()
    return true
  }

  #forgetOldestBoot(): void {
    const age = ({ seen, named }: Boot): bigint => later(seen, named)
    const boots = [...this.#boots].filter(([id]) => id !== NO_BOOT)
    const [oldest] = boots.reduce((one, other) => (age(one[1]) < age(other[1]) ? one : other))
    this.#boots.delete(oldest)
  }
}
