import type { GroupProgress } from '../runtime/kafka/progress.ts'
import { pause } from '../runtime/shutdown.ts'
import type { Context } from './context.ts'
import { awaitStage, progressOf } from './stage-progress.ts'

const STEPS_PER_SECOND = 4
const MOST_BATCHES_AHEAD = 3

/** Holds a replay to its rate, and close to the sink: live rows wait in the same topics behind the replay's. */
export class Pace {
  readonly #context: Context
  readonly #rate: number
  readonly #step: number
  readonly #written: GroupProgress[][] = []
  #left: number
  #stepBegan = performance.now()

  /** `rate` is in records a second. */
  constructor(context: Context, rate = Number.POSITIVE_INFINITY) {
    this.#context = { ...context, progress: (): void => {} }
    this.#rate = rate
    this.#left = this.#step = Math.ceil(rate / STEPS_PER_SECOND)
  }

  /** Counts a record. True when it is time to `rest`. */
  count(): boolean {
    return --this.#left <= 0
  }

  /** Time that was lost elsewhere is not made up for by a burst. */
  async rest(): Promise<void> {
    const dueAt = this.#stepBegan + (1000 * this.#step) / this.#rate
    await pause(Math.max(dueAt - performance.now(), 0), this.#context.patience.signal)
    this.#left = this.#step
    this.#stepBegan = performance.now()
  }

  /** Call when a batch is in Kafka. */
  async followSink(): Promise<void> {
    this.#written.push(await progressOf(this.#context, 'sink'))
    if (this.#written.length > MOST_BATCHES_AHEAD) await awaitStage(this.#context, 'sink', this.#written.shift())
  }
}
