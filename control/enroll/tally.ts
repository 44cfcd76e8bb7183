const MINUTE_MS = 60_000
const MAX_NAMES = 200_000

/** Counts by name, from zero every minute. When too many names come, the newest share one count. */
export class MinuteTally {
  readonly #counts = new Map<string | undefined, number>()
  #since = performance.now()

  get(name: string): number {
    return this.#counts.get(this.#slotOf(name)) ?? 0
  }

  /** Returns the new count. */
  add(name: string): number {
    const slot = this.#slotOf(name)
    const count = (this.#counts.get(slot) ?? 0) + 1
    this.#counts.set(slot, count)
    return count
  }

  #slotOf(name: string): string | undefined {
    if (performance.now() - this.#since >= MINUTE_MS) {
      this.#counts.clear()
      this.#since = performance.now()
    }
    return this.#counts.size < MAX_NAMES || this.#counts.has(name) ? name : undefined
  }
}
