import type { Message } from './message.ts'
import type { Random } from './random.ts'

/** The fraction of messages that each fault meets. */
export interface FaultRates {
  readonly repeat: number
  readonly reorder: number
  readonly corrupt: number
}

const LONGEST_DELAY_S = 5
// Field 127 claims 127 bytes, and fewer follow.
const UNFINISHED_FIELD = Buffer.from([0xfa, 0x07, 0x7f])

/** A bad network between the robots and the broker. */
export class Faults {
  readonly #rates: FaultRates
  readonly #random: Random
  readonly #deliver: (message: Message) => void
  /** Messages held back, by the place of their robot in the fleet. */
  readonly #held = new Map<number, { due: number; message: Message }[]>()
  #corrupted = 0

  constructor(rates: FaultRates, random: Random, deliver: (message: Message) => void) {
    this.#rates = rates
    this.#random = random
    this.#deliver = deliver
  }

  carry(message: Message): void {
    const { kind } = message.channel
    if (kind === 'presence') {
      // Data that came after a will would say that the robot is back.
      this.release(message.sender.index, message.time, true)
      this.#deliver(message)
      return
    }
    if (kind !== 'order' && this.#meets(this.#rates.corrupt)) {
      this.#deliver({ ...message, payload: this.#garble(message), rows: [], fault: 'corrupt' })
      if (kind === 'reading') return
    }
    let sentAt = message.time
    if (this.#meets(this.#rates.reorder)) sentAt = this.#hold({ ...message, fault: 'reorder' }, sentAt)
    else this.#deliver(message)
    // Never before its original: a run may end between the two, and the ledger counts only the original.
    if (this.#meets(this.#rates.repeat)) this.#hold({ ...message, fault: 'repeat' }, sentAt)
  }

  /** Delivers those of a robot's held messages that are due, or all of them. */
  release(robotIndex: number, now: number, all = false): void {
    const held = this.#held.get(robotIndex)
    if (!held) return
    let kept = 0
    for (const entry of held) {
      if (all || entry.due <= now) this.#deliver({ ...entry.message, time: now })
      else held[kept++] = entry
    }
    held.length = kept
  }

  #meets(rate: number): boolean {
    return rate > 0 && this.#random.chance(rate)
  }

  /** Returns when it is due. */
  #hold(message: Message, from: number): number {
    const entry = { due: from + this.#random.integer(1, LONGEST_DELAY_S) * 1000, message }
    const held = this.#held.get(message.sender.index)
    if (held) held.push(entry)
    else this.#held.set(message.sender.index, [entry])
    return entry.due
  }

  /** Bytes that no parser accepts. The tail makes them differ from all other corrupted payloads. */
  #garble({ payload, channel, time }: Message): Buffer {
    const tail = Buffer.from(`#${time}-${++this.#corrupted}`)
    if (channel.format === 'protobuf') return Buffer.concat([payload, UNFINISHED_FIELD, tail])
    return Buffer.concat([payload.subarray(0, this.#random.integer(1, payload.length - 2)), Buffer.of(0), tail])
  }
}
