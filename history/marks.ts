import { randomUUID } from 'node:crypto'
import type { Table } from '../proto/records/table.ts'
import type { SentTable } from '../runtime/clickhouse.ts'
import { Failure } from '../runtime/errors.ts'
import { pause } from '../runtime/shutdown.ts'
import { MARKED_COLUMNS, REPLAY_MARKS } from '../sinks/schema/replay-marks.ts'
import { syncReplicas } from '../sinks/schema/replicas.ts'
import type { Context } from './context.ts'
import { keptTables } from './storage.ts'

/**
 * - `stale`: a stored row that its raw record no longer yields.
 * - `letter`: a dead letter that stays, unless it stood for a row that has now landed.
 * - `copy`: a later copy of a stale row, which deleting that row would uncover.
 * - `heir`: a row that a record yields under the key of another record's stale row.
 * - `last`: a stale row that may have been the last arrival on its device's channel.
 * - `activity`: a last arrival that only stale rows bear out.
 */
export type Mark = 'stale' | 'letter' | 'copy' | 'heir' | 'last' | 'activity'

/** Marks of one table, few enough for ClickHouse to hold as a set. */
export interface Slice {
  readonly table: Table
  /** `FROM ... WHERE ...` */
  readonly marks: string
  /** A condition on the stored table that lets ClickHouse pass over most of it. */
  readonly nearby: string
}

export const MARKED = Object.keys(MARKED_COLUMNS).join(', ')
const SLICE_ROWS = 2_000_000
const POLL_MS = 25

/** One replay's notes in ClickHouse. A request may arrive twice, so a mark may stand twice. */
export class Marks {
  readonly #run = randomUUID()
  readonly #context: Context

  constructor(context: Context) {
    this.#context = context
  }

  /** `FROM ... WHERE ...`, to which more conditions can be added. */
  of(mark: Mark): string {
    return `FROM ${REPLAY_MARKS} WHERE run = '${this.#run}' AND mark = '${mark}'`
  }

  /** `select` gives the mark, the record and then `columns`. */
  async add(select: string, given: readonly SentTable[] = [], columns = MARKED): Promise<void> {
    const { database, patience } = this.#context
    const sql = `INSERT INTO ${REPLAY_MARKS} (run, mark, record, ${columns}) SELECT '${this.#run}', * FROM (${select})`
    await (given.length > 0 ? database.rowsGiven(given, sql, patience) : database.execute(sql, patience))
    // Any replica may answer the next query, and each deletes by its own copy of the marks.
    await syncReplicas(database, [REPLAY_MARKS], patience)
  }

  async has(mark: Mark): Promise<boolean> {
    const { database, patience } = this.#context
    return (await database.rows(`SELECT 1 ${this.of(mark)} LIMIT 1`, patience)).length > 0
  }

  async slices(mark: Mark): Promise<Slice[]> {
    const { database, patience } = this.#context
    const groups = await database.rows<{ record: string; slices: number; first: string; last: string }>(
      `SELECT record, toUInt32(ceil(count() / ${SLICE_ROWS})) AS slices, min(key_ts) AS first, max(key_ts) AS last
       ${this.of(mark)} GROUP BY record ORDER BY record`,
      patience,
      { settings: { date_time_output_format: 'simple' } },
    )
    return groups.flatMap(({ record, slices, first, last }) => {
      const table = keptTables.find(({ name }) => name === record)
      if (!table) return []
      return Array.from({ length: slices }, (_, slice) => ({
        table,
        marks: `${this.of(mark)} AND record = '${record}' AND positiveModulo(event_id, ${slices}) = ${slice}`,
        nearby: `key_ts BETWEEN '${first}' AND '${last}'`,
      }))
    })
  }

  /** Returns once no query sees the rows. `condition` must read these marks: that is how its deletion is known. */
  async deleteMarked(storage: string, condition: string): Promise<void> {
    const { database, patience } = this.#context
    // Waited for in the request, a long deletion would time out and be sent again and again. A cluster leaves no
    // choice: its list of mutations shows only one replica's, and a new one only after a moment.
    await database.execute(`DELETE FROM ${storage} WHERE ${condition}`, patience, {
      settings: { lightweight_deletes_sync: database.cluster ? '2' : '0', allow_nondeterministic_mutations: 1 },
    })
    const unfinished = `SELECT latest_fail_reason AS cause FROM system.mutations
      WHERE database = currentDatabase() AND NOT is_done AND position(command, '${this.#run}') > 0`
    for (let waitMs = POLL_MS; ; waitMs = Math.min(1.5 * waitMs, 1000)) {
      await pause(waitMs, patience.signal)
      const [deletion] = await database.rows<{ cause: string }>(unfinished, patience)
      if (!deletion) return
      if (deletion.cause)
        throw new Failure(`${database.server} cannot delete from ${storage}, and keeps trying: ${deletion.cause}`)
    }
  }

  /** Only after every deletion has ended, as one that is under way still reads them. On a cluster they expire. */
  async discard(): Promise<void> {
    const { database, patience } = this.#context
    if (database.cluster) return
    await database.execute(`ALTER TABLE ${REPLAY_MARKS} DROP PARTITION '${this.#run}'`, patience)
  }
}
