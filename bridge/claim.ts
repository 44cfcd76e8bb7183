import { randomUUID } from 'node:crypto'
import { hostname } from 'node:os'
import { Failure } from '../runtime/errors.ts'
import { log } from '../runtime/log.ts'
import type { Patience } from '../runtime/outage.ts'
import type { Notes } from './notes.ts'

interface SessionNote {
  /** The process that connected last, and where to find it. */
  readonly run: string
  readonly holder: string
  /** Each process takes the next number as it starts. */
  readonly turn: number
  /** All that the session may be subscribed to. MQTT has no way to ask. */
  readonly filters: readonly string[]
  /** Whether the broker has confirmed the session, and so should still have it. */
  readonly established: boolean
}

export const THIS_PROCESS = `process ${process.pid} on ${hostname()}`
export const OWN_ID_ADVICE = 'Give each bridge its own MQTT_CLIENT_ID and disjoint MQTT_TOPICS.'

/**
 * This process's hold on an MQTT session. A bridge signs the note before it connects, so one that is thrown off the
 * broker can read who did it, whatever the MQTT version. Of two live bridges the later one gives way.
 */
export class Claim {
  readonly #notes: Notes
  readonly #clientId: string
  readonly #keyStart: string
  readonly #key: string
  #note: SessionNote = {
    run: randomUUID(),
    holder: THIS_PROCESS,
    turn: 0,
    filters: [],
    established: false,
  }

  constructor(notes: Notes, clientId: string, brokerAddress: string) {
    this.#notes = notes
    this.#clientId = clientId
    this.#keyStart = `session ${JSON.stringify(clientId)} `
    this.#key = this.#keyStart + brokerAddress
  }

  get filters(): readonly string[] {
    return this.#note.filters
  }

  get established(): boolean {
    return this.#note.established
  }

  /** Call it before each connection. Fails when an earlier bridge is still at work with this client id. */
  async renew(patience: Patience): Promise<void> {
    const notes = await this.#notes.read<SessionNote>(this.#keyStart, patience)
    const last = notes.get(this.#key)
    const { run, turn } = this.#note
    if (last?.run === run) return
    if (last && turn > 0) {
      const clash = `Another bridge (${last.holder}) uses the MQTT client id ${this.#clientId}. ${OWN_ID_ADVICE}`
      if (last.turn < turn || (last.turn === turn && last.run < run)) throw new Failure(clash)
      log.error(`${clash} This one came first, and takes its session back.`)
    }
    // Under a new address it may still be the same broker, and to unsubscribe from too much does no harm.
    const filters = last?.filters ?? [...notes.values()].flatMap((note) => note.filters)
    const established = last?.established ?? false
    await this.update({ turn: turn || (last?.turn ?? 0) + 1, filters, established }, patience)
  }

  async update(changes: Partial<SessionNote>, patience: Patience): Promise<void> {
    const note = { ...this.#note, ...changes }
    await this.#notes.write(this.#key, note, patience)
    this.#note = note
  }

  async release(patience: Patience): Promise<void> {
    await this.#notes.write(this.#key, null, patience)
  }
}
