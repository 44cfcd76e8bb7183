/** A small seeded generator (Mulberry32). Each `stream` of one seed gives its own sequence. */
export class Random {
  #state: number

  constructor(seed: number, stream: number) {
    this.#state = seed
    this.#state = Math.floor(this.fraction() * 2 ** 32) ^ Math.imul(stream, 0x9e3779b9)
  }

  /** From 0 up to, but not including, 1. */
  fraction(): number {
    this.#state = (this.#state + 0x6d2b79f5) | 0
    let bits = Math.imul(this.#state ^ (this.#state >>> 15), this.#state | 1)
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61)
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32
  }

  chance(probability: number): boolean {
    return this.fraction() < probability
  }

  between(low: number, high: number): number {
    return low + this.fraction() * (high - low)
  }

  /** Both ends are possible. */
  integer(low: number, high: number): number {
    return Math.floor(this.between(low, high + 1))
  }

  pick<Item>(items: readonly Item[]): Item {
    return cycle(items, this.integer(0, items.length - 1))
  }
}

/** The item at an index that wraps around. The list must not be empty. */
export function cycle<Item>(items: readonly Item[], index: number): Item {
  return items[index % items.length] as Item
}
