import { expect, vi } from 'vitest'
import { Fleet, type FleetOptions } from '../../simulator/fleet.ts'
import { publish } from '../../simulator/publisher.ts'
import { eventually } from '../support/eventually.ts'
import { expectLedger, type LedgerCheck } from '../support/ledger.ts'
import type { Pipeline } from '../support/pipeline.ts'

/** It starts far enough back that in fast motion it never reaches the present. */
export const FAULTY_FLEET = { start: Date.UTC(2025, 0, 6), repeat: 0.02, reorder: 0.02, corrupt: 0.002 }

type LoadOptions = Partial<FleetOptions> & { rate?: number; url?: string }

/** A simulated fleet that publishes at QoS 1 until it is stopped, with repeats, reordering and garbled messages. */
export class Load {
  readonly ledger
  readonly #pipeline: Pipeline
  readonly #stopped = new AbortController()
  readonly #published: Promise<void>

  constructor(pipeline: Pipeline, { rate = 300, url = pipeline.env.MQTT_URL ?? '', ...options }: LoadOptions = {}) {
    const fleet = new Fleet({ ...FAULTY_FLEET, ...options })
    const signal = AbortSignal.any([this.#stopped.signal, pipeline.patience.signal])
    this.ledger = fleet.ledger
    this.#pipeline = pipeline
    this.#published = publish(fleet, { url, rate, qos: 1, signal, patienceMs: 90_000 })
    // `stop` reports it.
    this.#published.catch(() => {})
  }

  /** Waits until the fleet has sent this many more messages. */
  async sends(messages: number) {
    const goal = this.ledger.messages + messages
    await eventually(() => expect(this.ledger.messages).toBeGreaterThanOrEqual(goal))
  }

  /** Resolves once the broker has confirmed every message. */
  stop() {
    this.#stopped.abort()
    return this.#published
  }

  /** Stops the fleet, lets the pipeline come to rest, and demands that the views hold exactly what was sent. */
  async expectStored(check: LedgerCheck = {}) {
    await this.stop()
    expect(this.ledger.rows('poses')).toBeGreaterThan(0)
    await this.#pipeline.settled()
    // A sink's own dead letters, and what a second bridge holds, can come a moment later.
    await vi.waitFor(() => expectLedger(this.#pipeline.query, this.ledger, check), { timeout: 20_000, interval: 1000 })
  }
}
