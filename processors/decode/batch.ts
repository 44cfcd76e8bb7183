import type { RawMessage } from '../../proto/raw.ts'
import { IGNORE_REASONS, REJECT_REASONS } from '../../proto/reasons.ts'
import { repeats } from '../../proto/records/tables/undecoded.ts'
import { counter } from '../../runtime/metrics.ts'
import type { Patience } from '../../runtime/outage.ts'
import type { Rejection } from '../decoder.ts'
import type { MessageDecoder, Outcome } from './message.ts'
import type { RowOutput } from './output.ts'
import type { StampedRow } from './stamp.ts'
import type { RepeatWindow } from './window.ts'

const messages = counter('decode_messages', 'Raw records decoded, by outcome and reason.', ['outcome', 'reason'])
// A rate cannot see a counter rise that appears only then.
for (const reason of Object.keys(IGNORE_REASONS)) messages.inc({ outcome: 'ignored', reason }, 0)
for (const reason of Object.keys(REJECT_REASONS)) messages.inc({ outcome: 'dead_letter', reason }, 0)

/** Takes raw messages through the decoders and the window to the output, and accounts for each. */
export class DecodeBatch {
  readonly #decoder: MessageDecoder
  readonly #output: RowOutput
  readonly #latestRepeats = new Map<string, StampedRow>()
  readonly #counts = { rows: 0, repeat: 0, ignore: new Map<string, number>(), reject: new Map<string, number>() }

  constructor(decoder: MessageDecoder, output: RowOutput) {
    this.#decoder = decoder
    this.#output = output
  }

  get isFull(): boolean {
    return this.#output.isFull
  }

  /** Returns all the rows that the message yields: repeats too, and its dead letter. */
  add(message: RawMessage, window: RepeatWindow): readonly StampedRow[] {
    const outcome = this.#decoder.decode(message)
    let written = 0
    let refusal: Rejection | undefined
    for (const row of outcome.rows) {
      if (window.isRepeat(row.stamp)) {
        if (row.stamp.origin === 'robot') this.#latestRepeats.set(row.route.topic, row)
        continue
      }
      refusal = this.#output.add(row) ?? refusal
      written++
    }
    if (refusal) {
      const rejected = this.#setAside(message, refusal)
      this.#count(rejected)
      return [...outcome.rows, ...rejected.rows]
    }
    if (outcome.kind === 'rows' && written === 0) this.#counts.repeat++
    else this.#count(outcome)
    return outcome.rows
  }

  /** Returns once Kafka holds all that was added. */
  async flush(patience: Patience): Promise<void> {
    for (const row of this.#latestRepeats.values()) {
      this.#output.add({ ...row, table: repeats, values: { record: row.table.name } })
    }
    this.#latestRepeats.clear()
    await this.#output.flush(patience)
    this.#report()
  }

  #setAside(message: RawMessage, refusal: Rejection): Outcome {
    const outcome = this.#decoder.reject(message, refusal)
    for (const letter of outcome.rows) {
      const failure = this.#output.add(letter)
      if (failure) throw new Error(`a dead letter cannot be written: ${failure.detail}`)
    }
    return outcome
  }

  #count(outcome: Outcome): void {
    if (outcome.kind === 'rows') this.#counts.rows++
    else this.#counts[outcome.kind].set(outcome.reason, (this.#counts[outcome.kind].get(outcome.reason) ?? 0) + 1)
  }

  #report(): void {
    const counts = this.#counts
    messages.inc({ outcome: 'decoded', reason: '' }, counts.rows)
    messages.inc({ outcome: 'repeat', reason: '' }, counts.repeat)
    for (const [reason, count] of counts.ignore) messages.inc({ outcome: 'ignored', reason }, count)
    for (const [reason, count] of counts.reject) messages.inc({ outcome: 'dead_letter', reason }, count)
    counts.rows = counts.repeat = 0
    counts.ignore.clear()
    counts.reject.clear()
  }
}
