import type { Table } from '../proto/records/table.ts'

export type Verdict = 'stored' | 'repeats' | 'ignored' | 'dead_letters' | 'expired' | 'missing'

export interface MissingRecord {
  readonly raw_partition: number
  readonly raw_offset: number
  readonly received_at: number
  readonly topic: string
  readonly tables: readonly string[]
}

/** An audit's tally. It lists only so many missing records, and counts them all. */
export class Findings {
  readonly counts: Record<Verdict, number> = {
    stored: 0,
    repeats: 0,
    ignored: 0,
    dead_letters: 0,
    expired: 0,
    missing: 0,
  }
  readonly missingRows: Record<string, number> = {}
  readonly missingRecords: MissingRecord[] = []
  firstMissing = Number.POSITIVE_INFINITY
  lastMissing = Number.NEGATIVE_INFINITY
  readonly #mostListed: number

  constructor(mostListed: number) {
    this.#mostListed = mostListed
  }

  add(verdict: Verdict): void {
    this.counts[verdict]++
  }

  /** `tables` has an entry for each missing row. */
  addMissing(
    record: { partition: number; offset: number; receivedAt: number; topic: string },
    tables: readonly Table[],
  ): void {
    const { partition, offset, receivedAt, topic } = record
    this.add('missing')
    for (const { name } of tables) this.missingRows[name] = (this.missingRows[name] ?? 0) + 1
    this.firstMissing = Math.min(this.firstMissing, receivedAt)
    this.lastMissing = Math.max(this.lastMissing, receivedAt)
    if (this.missingRecords.length >= this.#mostListed) return
    const names = [...new Set(tables.map(({ name }) => name))].sort()
    this.missingRecords.push({
      raw_partition: partition,
      raw_offset: offset,
      received_at: receivedAt,
      topic,
      tables: names,
    })
  }
}
