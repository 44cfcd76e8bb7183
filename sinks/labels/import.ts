import type { Database } from '../../runtime/clickhouse.ts'
import { Failure } from '../../runtime/errors.ts'
import type { Patience } from '../../runtime/outage.ts'
import { LABELS } from '../schema/derived.ts'
import { deviceLabels } from '../views/device-labels.ts'
import { ACTIVE } from '../views/devices.ts'
import { DEVICE } from '../views/state-sql.ts'
import { KnownRobots } from './robots.ts'
import type { Naming, SheetRow } from './sheet.ts'

const PROBLEMS_SHOWN = 10

type Labelled = Naming & { readonly labels: Readonly<Record<string, string>> }

export interface ImportReport {
  /** Robots in the file. */
  readonly robots: number
  /** The ids among them of robots that have not been seen. */
  readonly unseen: readonly string[]
  /** Robots that lost all their labels. */
  readonly cleared: number
}

function identity({ device_key, protocol, region, tenant_id, device_id }: Naming): string {
  return JSON.stringify([device_key, protocol, region, tenant_id, device_id])
}

const byIdentity = (rows: readonly Labelled[]): Map<string, Labelled> =>
  new Map(rows.map((row) => [identity(row), row]))

/** One row a robot. Fails with all that is wrong, so that the file can be put right in one go. */
function resolveRows(rows: readonly SheetRow[], known: KnownRobots): Map<string, SheetRow> {
  const resolved = new Map<string, SheetRow>()
  const problems: string[] = []
  for (const row of rows) {
    try {
      const naming = known.resolve(row.naming)
      const earlier = resolved.get(identity(naming))
      if (earlier && [...row.labels].some(([name, value]) => earlier.labels.get(name) !== value)) {
        throw new Failure(`line ${earlier.line} gives other labels to "${naming.device_id}".`)
      }
      resolved.set(identity(naming), { ...row, naming })
    } catch (error) {
      if (!(error instanceof Failure)) throw error
      problems.push(`Line ${row.line}: ${error.message}`)
    }
  }
  if (problems.length === 0) return resolved
  const more = problems.length > PROBLEMS_SHOWN ? [`… and ${problems.length - PROBLEMS_SHOWN} more.`] : []
  throw new Failure([...problems.slice(0, PROBLEMS_SHOWN), ...more].join('\n'))
}

/** Sets the file's columns on the file's robots. With `replace`, every other label goes. All or nothing. */
export async function importLabels(
  database: Database,
  rows: readonly SheetRow[],
  { replace = false }: { replace?: boolean },
  patience: Patience,
): Promise<ImportReport> {
  const read = (from: string): Promise<Labelled[]> => database.rows(`SELECT ${DEVICE}, labels FROM ${from}`, patience)
  const seen = await database.rows<Naming>(`SELECT ${DEVICE} FROM (${ACTIVE})`, patience)
  const resolved = resolveRows(rows, new KnownRobots(seen))
  const stored = byIdentity(await read(`${LABELS} FINAL WHERE notEmpty(labels)`))
  // In the view, rows that waited for their robot have found it. Storing that keeps a later namesake from undoing it.
  const shown = byIdentity(await read(deviceLabels.name))

  const wanted = new Map(replace ? [] : shown)
  for (const [id, { naming, labels }] of resolved) {
    const merged = new Map([...Object.entries(wanted.get(id)?.labels ?? {}), ...labels])
    wanted.set(id, { ...naming, labels: Object.fromEntries([...merged].filter(([, value]) => value !== '')) })
  }
  const changes = [
    ...[...stored].flatMap(([id, row]) => (wanted.has(id) ? [] : [{ ...row, labels: {} }])),
    ...[...wanted].flatMap(([id, row]) =>
      JSON.stringify(row.labels) === JSON.stringify(stored.get(id)?.labels ?? {}) ? [] : [row],
    ),
  ]
  if (changes.length > 0) await store(database, changes, patience)

  const seenKeys = new Set(seen.map(({ device_key }) => device_key))
  return {
    robots: resolved.size,
    unseen: [...resolved.values()].flatMap(({ naming }) => (seenKeys.has(naming.device_key) ? [] : [naming.device_id])),
    cleared: [...shown.keys()].filter((id) => Object.keys(wanted.get(id)?.labels ?? {}).length === 0).length,
  }
}

/** One block is one part, which readers see whole or not at all. */
async function store(database: Database, rows: readonly Labelled[], patience: Patience): Promise<void> {
  const data = [Buffer.from(rows.map((row) => JSON.stringify(row)).join('\n'))]
  const unbounded = `${2 ** 40}`
  await database.execute(`INSERT INTO ${LABELS} (${DEVICE}, labels) FORMAT JSONEachRow`, patience, {
    data,
    settings: {
      async_insert: 0,
      insert_deduplicate: 0,
      input_format_parallel_parsing: 0,
      max_insert_block_size: unbounded,
      min_insert_block_size_rows: unbounded,
      min_insert_block_size_bytes: unbounded,
    },
  })
}
