import type { MessageDecoder, Outcome } from '../processors/decode/message.ts'
import type { RawMessage } from '../proto/raw.ts'
import type { Table } from '../proto/records/table.ts'
import { deadLetters } from '../proto/records/tables/undecoded.ts'
import { storageName } from '../sinks/schema/storage.ts'
import type { Batch } from './batches.ts'
import type { Context } from './context.ts'
import { atExpectedKeys, EXPECTED_KEY, ExpectedRows, STORED_KEY } from './expected.ts'
import type { Findings } from './findings.ts'

export interface Auditor {
  readonly context: Context
  readonly decoder: MessageDecoder
  readonly findings: Findings
  /** Milliseconds for each table that exists. */
  readonly retention: ReadonlyMap<Table, number>
  /** Rows that became dead letters or have expired. Their repeats were dropped, and are not missing either. */
  readonly excused: RecentIds
}

interface Entry {
  readonly partition: number
  readonly offset: number
  readonly receivedAt: number
  readonly topic: string
  readonly kind: Outcome['kind']
  /** Its rows that are stored with its own position: all, until the look-up says otherwise. */
  ownRows: number
  verdict?: 'dead_letters' | 'expired'
  missing?: Table[]
}

interface Exception {
  readonly place: number
  /** The `event_id` of a row that is absent. Empty for one that is stored with another record's position. */
  readonly absent: string
}

const RECENT_IDS = 100_000

/** Holds at least the last `RECENT_IDS`, and at most twice as many. */
export class RecentIds {
  #newer = new Set<string>()
  #older = new Set<string>()

  add(id: string): void {
    if (this.#newer.add(id).size < RECENT_IDS) return
    this.#older = this.#newer
    this.#newer = new Set()
  }

  has(id: string): boolean {
    return this.#newer.has(id) || this.#older.has(id)
  }
}

/** Of two copies with one version, as a retry leaves them, the earlier counts as the stored one. */
function exceptionsSql(table: Table): string {
  return `SELECT place, if(found, '', toString(event_id)) AS absent FROM expected LEFT JOIN (
  SELECT xxHash64(device_key) AS device, key_ts, event_id, 1 AS found,
    min((-version, raw_offset, raw_partition)) AS first
  FROM ${storageName(table.name)} WHERE ${atExpectedKeys(table)} GROUP BY ${EXPECTED_KEY}
) AS stored USING (${EXPECTED_KEY})
WHERE NOT found OR first != (-version, raw_offset, raw_partition)`
}

const ALL_ABSENT = 'SELECT place, toString(event_id) AS absent FROM expected'

/** A letter stands for a row when it has the row's key (ClickHouse refused it), or its arrival (decode did). */
const LETTERS = `FROM ${storageName(deadLetters.name)} WHERE device_key IN (SELECT name FROM devices)`
const SET_ASIDE = `SELECT DISTINCT place FROM expected
WHERE (${EXPECTED_KEY}) IN (SELECT ${STORED_KEY} ${LETTERS} AND ${atExpectedKeys(deadLetters)})
  OR (device, version) IN (SELECT xxHash64(device_key), version ${LETTERS} AND key_ts = received_at
    AND key_ts BETWEEN fromUnixTimestamp64Milli({earliest:Int64}) AND fromUnixTimestamp64Milli({latest:Int64}))`

/** Decodes raw records, looks their rows up, and gives each record one verdict. */
export class AuditBatch implements Batch {
  readonly #auditor: Auditor
  readonly #expected = new ExpectedRows()
  readonly #entries: Entry[] = []

  constructor(auditor: Auditor) {
    this.#auditor = auditor
  }

  get isFull(): boolean {
    return this.#expected.isFull
  }

  add(message: RawMessage): undefined {
    const { kind, rows } = this.#auditor.decoder.decode(message)
    const { partition, offset, receivedAt } = message
    // The route's copy of the topic is shared by all its records.
    const topic = rows[0]?.route.topic ?? ''
    this.#expected.add(message, rows)
    this.#entries.push({ partition, offset, receivedAt, topic, kind, ownRows: rows.length })
  }

  async settle(): Promise<void> {
    for (const table of this.#expected.tables) await this.#lookUp(table)
    const { findings } = this.#auditor
    for (const entry of this.#entries) {
      if (entry.missing) findings.addMissing(entry, entry.missing)
      else if (entry.verdict) findings.add(entry.verdict)
      else if (entry.kind === 'ignore') findings.add('ignored')
      else if (entry.ownRows === 0) findings.add('repeats')
      else findings.add(entry.kind === 'reject' ? 'dead_letters' : 'stored')
    }
  }

  async #lookUp(table: Table): Promise<void> {
    const { retention, excused } = this.#auditor
    const exceptions = await this.#ask<Exception>(retention.has(table) ? exceptionsSql(table) : ALL_ABSENT, table)
    const mayHaveLetters = retention.has(deadLetters) && exceptions.some(({ absent }) => absent)
    const lettered = new Set(
      (mayHaveLetters ? await this.#ask<Exception>(SET_ASIDE, table) : []).map(({ place }) => place),
    )
    const expiredBefore = Date.now() - (retention.get(table) ?? Number.POSITIVE_INFINITY)

    for (const { place, absent } of exceptions.sort((a, b) => a.place - b.place)) {
      const entry = this.#entries[place]
      if (!entry) continue
      entry.ownRows--
      if (!absent) continue
      if (lettered.has(place) || entry.receivedAt < expiredBefore) {
        entry.verdict = lettered.has(place) ? 'dead_letters' : (entry.verdict ?? 'expired')
        excused.add(absent)
      } else if (!excused.has(absent)) {
        entry.missing ??= []
        entry.missing.push(table)
      }
    }
  }

  #ask<Row>(sql: string, table: Table): Promise<Row[]> {
    const { database, patience } = this.#auditor.context
    const { earliest, latest } = this.#expected
    const tables = [this.#expected.rows([table]), this.#expected.devices()]
    return database.rowsGiven<Row>(tables, sql, patience, { params: { earliest, latest } })
  }
}
