import { type DerivedShapes, RowOutput } from '../processors/decode/output.ts'
import type { StampedRow } from '../processors/decode/stamp.ts'
import type { Rejection } from '../processors/decoder.ts'
import type { Table } from '../proto/records/table.ts'
import type { KafkaLink } from '../runtime/kafka/link.ts'

export interface Destination {
  readonly link: KafkaLink
  readonly shapes: DerivedShapes
  readonly lifetimes: ReadonlyMap<Table, number>
}

export interface OutputCounts {
  /** By table. */
  readonly written: Record<string, number>
  expired: number
}

/** Counts its rows, and leaves out those that are past their table's retention. */
export class ReplayOutput extends RowOutput {
  readonly #lifetimes: Destination['lifetimes']
  readonly #counts: OutputCounts
  readonly #now = Date.now()

  constructor({ link, shapes, lifetimes }: Destination, counts: OutputCounts = { written: {}, expired: 0 }) {
    super(link, shapes)
    this.#lifetimes = lifetimes
    this.#counts = counts
  }

  override add(row: StampedRow): Rejection | undefined {
    const { table, stamp } = row
    if (table.views.length === 0) return super.add(row)
    if (stamp.received_at + (this.#lifetimes.get(table) ?? Number.POSITIVE_INFINITY) < this.#now) {
      this.#counts.expired++
      return undefined
    }
    const refusal = super.add(row)
    if (!refusal) this.#counts.written[table.name] = (this.#counts.written[table.name] ?? 0) + 1
    return refusal
  }
}
