import type { Stamp } from '../../proto/records/table.ts'

const id = new BigInt64Array(1)
const idHalves = new Int32Array(id.buffer)

/** A slot has four fields of eight bytes. The first is the id, in halves: comparing bigints is slow. */
const FIELDS = 4
const [KEY_TIME, OFFSET_PLUS_ONE, RECEIVED_AT] = [1, 2, 3]

/**
 * Remembers where recent rows of one partition first stood. It only saves work: storage removes the same repeats,
 * so a row may simply take the slot of another.
 */
export class RepeatWindow {
  readonly #slots: number
  readonly #ids: Int32Array
  readonly #numbers: Float64Array

  constructor(slots: number) {
    this.#slots = slots
    const memory = new ArrayBuffer(slots * FIELDS * 8)
    this.#ids = new Int32Array(memory)
    this.#numbers = new Float64Array(memory)
  }

  /** True only when a copy stood at a lower offset, so a record that is read again is not its own repeat. */
  isRepeat({ event_id, key_ts, raw_offset, received_at }: Stamp): boolean {
    if (this.#slots === 0) return false
    id[0] = typeof event_id === 'bigint' ? event_id : BigInt(event_id)
    const low = idHalves[0] ?? 0
    const high = idHalves[1] ?? 0
    const offset = Number(raw_offset)
    const at = ((low >>> 2) % this.#slots) * FIELDS
    const firstOffset = (this.#numbers[at + OFFSET_PLUS_ONE] ?? 0) - 1
    const seen =
      firstOffset >= 0 &&
      this.#ids[2 * at] === low &&
      this.#ids[2 * at + 1] === high &&
      this.#numbers[at + KEY_TIME] === key_ts
    // Where bridges overlap, a later offset can hold the first arrival.
    if (seen && firstOffset < offset && (this.#numbers[at + RECEIVED_AT] ?? 0) <= received_at) return true
    this.#ids[2 * at] = low
    this.#ids[2 * at + 1] = high
    this.#numbers[at + KEY_TIME] = key_ts
    this.#numbers[at + OFFSET_PLUS_ONE] = offset + 1
    this.#numbers[at + RECEIVED_AT] = received_at
    return false
  }
}
