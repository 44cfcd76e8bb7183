import { describeDerivedTopics } from '../processors/decode/output.ts'
import { Failure } from '../runtime/errors.ts'
import { log } from '../runtime/log.ts'
import { briefly } from '../runtime/outage.ts'
import { refreshHours } from '../sinks/hours/refresh.ts'
import { firstLack } from '../sinks/schema/differences.ts'
import { refuseNewerSchema } from '../sinks/schema/ledger.ts'
import { type Context, type HistorySettings, type Job, withContext } from './context.ts'
import { Marks } from './marks.ts'
import { endingAt, planRange, type RawRange, type RawRuns, readRange } from './raw-range.ts'
import { removeStale } from './removal.ts'
import { type Manner, type RewriteCounts, rewrite } from './rewrite.ts'
import { type Selection, selectedTopics } from './selection.ts'
import { awaitLanding, awaitStage, decodedOffsets, isRunning, requireStage } from './stage-progress.ts'
import { countStale, markStale, type RowCounts } from './stale-rows.ts'
import { filledTables, lifetimes } from './storage.ts'

export interface ReplayReport {
  readonly dry_run: boolean
  /** Raw records. */
  readonly read: number
  /** Rows. */
  readonly written: number
  readonly removed: number
  /** Rows that were left out as past their retention. */
  readonly expired: number
  readonly written_by_table: RowCounts
  readonly removed_by_table: RowCounts
  readonly held_from?: number
}

function reportOf({ read, written, expired }: RewriteCounts, removed: RowCounts, dry_run: boolean): ReplayReport {
  const total = (counts: RowCounts): number => Object.values(counts).reduce((sum, count) => sum + count, 0)
  return {
    dry_run,
    read,
    written: total(written),
    removed: total(removed),
    expired,
    written_by_table: written,
    removed_by_table: removed,
  }
}

/** Fails on a schema that this release cannot write to. For a dropped table the sink would wait, and the replay too. */
export async function requireTables({ database, patience }: Context): Promise<void> {
  await refuseNewerSchema(database, patience)
  const lack = await firstLack(database, patience)
  if (lack) throw new Failure(`${lack} is missing. Run \`fleetstream migrate\` first.`)
}

/** Makes the stored rows of these records exactly what today's decoders yield. The decode stage must be past them. */
export async function replayRecords(context: Context, runs: RawRuns, manner: Manner): Promise<ReplayReport> {
  const { link, database, prefix, patience } = context
  const shapes = await describeDerivedTopics(link, prefix, briefly(patience.signal))
  const destination = { link, shapes, lifetimes: await lifetimes(context) }
  if (manner.dryRun) {
    const stale: RowCounts = {}
    const tables = await filledTables(context)
    const counts = await rewrite(context, destination, runs, manner, (expected) =>
      countStale(context, expected, tables, stale),
    )
    return reportOf(counts, stale, true)
  }

  await requireStage(context, 'sink')
  // A row of an earlier decoder that landed later would overwrite ours, or escape its removal.
  await awaitLanding(context)
  const [clock] = await database.rows<{ now: number }>('SELECT toUnixTimestamp64Milli(now64(3)) AS now', patience)
  const tables = await filledTables(context)
  const marks = new Marks(context)
  const counts = await rewrite(context, destination, runs, manner, (expected) => markStale(marks, expected, tables))
  await awaitLanding(context)
  const removed = await removeStale(context, destination, marks, Number(clock?.now))
  context.progress('Summarising hours')
  await refreshHours(database, patience)
  return reportOf(counts, removed, false)
}

/** The task-state topic is not what queries read, so a stopped state stage only earns a note. */
export async function awaitTaskState(context: Context, { dry_run, written_by_table }: ReplayReport): Promise<void> {
  if (dry_run || !written_by_table.task_events) return
  if (await isRunning(context, 'state')) await awaitStage(context, 'state')
  else log.warn('no state stage is running: the replayed task events reach the task-state topic when one starts')
}

function nothingIn({ rawTopic }: Context, { heldFrom }: RawRange): Failure {
  const held = heldFrom === undefined ? '' : ` Kafka holds its records from ${new Date(heldFrom).toISOString()} on.`
  return new Failure(`Nothing to replay: no record of ${rawTopic} is in this range and passes the filters.${held}`)
}

/** Fails when no record can be in the range. */
export async function planReplay(context: Context, selection: Selection): Promise<RawRange> {
  const range = await planRange(context, selection)
  if (range.spans.every(({ offset, end }) => offset >= end)) throw nothingIn(context, range)
  return range
}

export async function replayRange(
  context: Context,
  range: RawRange,
  options: Selection & Manner,
): Promise<ReplayReport> {
  const runs = readRange(context, range, selectedTopics(context.protocols, options), 'Replaying')
  const report = await replayRecords(context, runs, options)
  if (report.read === 0) throw nothingIn(context, range)
  return { ...report, held_from: range.heldFrom }
}

/** Replays a range beside the running pipeline, and returns once the result can be queried. */
export async function replay(settings: HistorySettings, job: Job, options: Selection & Manner): Promise<ReplayReport> {
  return withContext(settings, job, async (context) => {
    await requireTables(context)
    let range = await planReplay(context, options)
    if (!options.dryRun) {
      const goal = range.spans.filter(({ offset, likelyEnd }) => offset < likelyEnd)
      await awaitStage(
        context,
        'decode',
        goal.map((span) => ({ ...span, end: span.likelyEnd })),
      )
      range = endingAt(range, await decodedOffsets(context))
    }
    const report = await replayRange(context, range, options)
    await awaitTaskState(context, report)
    return report
  })
}
