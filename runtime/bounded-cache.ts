/** A full cache lets in one of this many newcomers, in place of its oldest entry. */
const ADMITS_ONE_IN = 32

/**
 * Remembers what a function of a text gave. Robots take turns, so a cache that always let the newest in would hold
 * nothing of use once there are more than fit. This one keeps most of what it has, and changes slowly.
 */
export class BoundedCache<Value extends object | string | null> {
  readonly #entries = new Map<string, Value>()
  readonly #limits: { entries: number; keyLength: number }
  readonly #make: (key: string) => Value
  /** One iterator for good: a new one would walk over the gaps of all earlier evictions. */
  #oldest: Iterator<string> | undefined
  #refused = 0

  constructor(limits: { entries: number; keyLength: number }, make: (key: string) => Value) {
    this.#limits = limits
    this.#make = make
  }

  get(key: string): Value {
    const known = this.#entries.get(key)
    if (known !== undefined) return known
    const value = this.#make(key)
    if (key.length <= this.#limits.keyLength && this.#makeRoom()) this.#entries.set(key, value)
    return value
  }

  #makeRoom(): boolean {
    if (this.#entries.size < this.#limits.entries) return true
    if (++this.#refused % ADMITS_ONE_IN !== 0) return false
    this.#oldest ??= this.#entries.keys()
    return this.#entries.delete(this.#oldest.next().value)
  }
}
