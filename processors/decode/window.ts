import type { Stamp } from '../../proto/records/table.ts'

const FIELDS = 3
const [EVENT_ID, KEY_TIME, OFFSET_PLUS_ONE] = [0, 1, 2]

/**
 * Remembers where recent rows of one partition first stood. It only saves work: storage removes the same repeats,
 * so a row may simply take the slot of another.
 */
export class RepeatWindow {
  readonly #slots: number
  readonly #ids: BigInt64Array
  readonly #numbers: Float64Array

  constructor(slots: number) {
    this.#slots = slots
    const memory = new ArrayBuffer(slots * FIELDS * 8)
    this.#ids = new BigInt64Array(memory)
    this.#numbers = new Float64Array(memory)
  }

  /** True only when a copy stood at a lower offset, so a record that is read again is not its own repeat. */
  isRepeat({ event_id, key_ts, raw_offset }: Stamp): boolean {
    if (this.#slots === 0) return false
    const id = BigInt(event_id)
    const offset = Number(raw_offset)
    const at = (Number(BigInt.asUintN(30, id)) % this.#slots) * FIELDS
    const firstOffset = (this.#numbers[at + OFFSET_PLUS_ONE] ?? 0) - 1
    const seen = firstOffset >= 0 && this.#ids[at + EVENT_ID] === id && this.#numbers[at + KEY_TIME] === key_ts
    if (seen && firstOffset < offset) return true
    this.#ids[at + EVENT_ID] = id
    this.#numbers[at + KEY_TIME] = key_ts
    this.#numbers[at + OFFSET_PLUS_ONE] = offset + 1
    return false
  }
}
