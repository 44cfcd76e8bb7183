const LONGEST_PAUSE_MS = 15 * 60_000

/** When each thing may next be tried. Its pause doubles with every try. */
export class Backoff {
  readonly #firstPauseMs: number
  readonly #waiting = new Map<string, { until: number; pauseMs: number }>()

  constructor(firstPauseMs: number) {
    this.#firstPauseMs = firstPauseMs
  }

  isDue(key: string, now: number): boolean {
    return (this.#waiting.get(key)?.until ?? 0) <= now
  }

  /** 0 for one that has not been tried. */
  pauseOf(key: string): number {
    return this.#waiting.get(key)?.pauseMs ?? 0
  }

  tried(key: string, now: number): void {
    const pauseMs = Math.min(2 * (this.pauseOf(key) || this.#firstPauseMs), LONGEST_PAUSE_MS)
    this.#waiting.set(key, { until: now + pauseMs, pauseMs })
  }

  forget(key: string): void {
    this.#waiting.delete(key)
  }

  keepOnly(keys: ReadonlySet<string>): void {
    for (const key of this.#waiting.keys()) if (!keys.has(key)) this.forget(key)
  }
}
