import { deadLetters } from '../proto/records/tables/undecoded.ts'
import { type ClickHouseAccess, withDatabase } from '../runtime/clickhouse.ts'
import { briefly } from '../runtime/outage.ts'
import { storageName } from '../sinks/schema/storage.ts'
import { type Context, type HistorySettings, type Job, withContext } from './context.ts'
import { positionPages, readPositions } from './positions.ts'
import type { RawRuns } from './raw-range.ts'
import { awaitTaskState, type ReplayReport, replayRecords, requireTables } from './replay.ts'
import type { Manner } from './rewrite.ts'
import { filterPattern, type Selection } from './selection.ts'
import { awaitStage, progressOf } from './stage-progress.ts'

export interface LetterSelection extends Selection {
  readonly reason?: string
}

export interface DeadLetter {
  readonly received_at: number
  readonly device_key: string
  readonly topic: string
  readonly reason: string
  readonly detail: string
  readonly raw_partition: number
  readonly raw_offset: number
  readonly payload: Buffer
}

export interface LetterList {
  /** Of all that match, however many are listed. */
  readonly byReason: Readonly<Record<string, number>>
  /** The latest first. */
  readonly letters: readonly DeadLetter[]
}

export interface RedriveReport extends ReplayReport {
  /** Raw records of the chosen dead letters that Kafka no longer holds. */
  readonly gone: number
  /** Dead letters that match the selection afterwards. */
  readonly remaining: number
}

const CONDITIONS: Record<keyof LetterSelection, string> = {
  from: 'received_at >= fromUnixTimestamp64Milli({from:Int64})',
  to: 'received_at < fromUnixTimestamp64Milli({to:Int64})',
  device: 'device_key = {device:String}',
  topic: 'match(topic, {topic:String})',
  reason: 'reason = {reason:String}',
}

function matching({ from, to, device, topic, reason }: LetterSelection): {
  where: string
  params: Record<string, unknown>
} {
  const given = Object.entries({ from, to, device, reason, topic: topic && filterPattern(topic) })
  const params = Object.fromEntries(given.filter(([, value]) => value !== undefined))
  const conditions = Object.entries(CONDITIONS).flatMap(([name, sql]) => (name in params ? [sql] : []))
  return { where: `WHERE ${['true', ...conditions].join(' AND ')}`, params }
}

export async function listDeadLetters(
  access: ClickHouseAccess,
  signal: AbortSignal,
  { limit, ...selection }: LetterSelection & { readonly limit: number },
): Promise<LetterList> {
  const { where, params } = matching(selection)
  const request = { params, settings: { output_format_json_quote_64bit_integers: 0 } } as const
  return withDatabase(access, async (database) => {
    const reasons = await database.rows<{ reason: string; letters: number }>(
      `SELECT reason, count() AS letters FROM ${deadLetters.name} ${where} GROUP BY reason ORDER BY letters DESC, reason`,
      briefly(signal),
      request,
    )
    const rows = await database.rows<Omit<DeadLetter, 'received_at' | 'payload'> & { time: number; base64: string }>(
      `SELECT toUnixTimestamp64Milli(received_at) AS time, device_key, topic, reason, detail, raw_partition, raw_offset,
         base64Encode(payload) AS base64
       FROM ${deadLetters.name} ${where} ORDER BY received_at DESC, raw_partition, raw_offset DESC LIMIT ${limit}`,
      briefly(signal),
      request,
    )
    return {
      byReason: Object.fromEntries(reasons.map(({ reason, letters }) => [reason, letters])),
      letters: rows.map(({ time, base64, ...rest }) => ({
        received_at: time,
        ...rest,
        payload: Buffer.from(base64, 'base64'),
      })),
    }
  })
}

/** A decode stage that has not committed a letter's record may yet write that letter again. */
async function awaitDecodeOf(context: Context, letters: string, params: Record<string, unknown>): Promise<void> {
  const goal = await context.database.rows<{ partition: number; last: number }>(
    `SELECT raw_partition AS partition, max(raw_offset) AS last ${letters} GROUP BY partition`,
    context.patience,
    { params },
  )
  // The letters of an earlier topic of the same name may lie beyond this one's end.
  const ends = (await progressOf(context, 'decode')).map((one) => {
    const last = Number(goal.find(({ partition }) => partition === one.partition)?.last ?? -1)
    return { ...one, end: Math.min(one.end, last + 1) }
  })
  await awaitStage(context, 'decode', ends)
}

/** Replays the raw records of the chosen dead letters. */
export async function redrive(
  settings: HistorySettings,
  job: Job,
  options: LetterSelection & Manner,
): Promise<RedriveReport> {
  const { where, params } = matching(options)
  // From storage: the view hides some retained replays, which would come to light one by one.
  const letters = `FROM ${storageName(deadLetters.name)} FINAL ${where}`
  return withContext(settings, job, async (context) => {
    const { database, patience, progress } = context
    const count = async (source: string): Promise<number> =>
      Number((await database.rows<{ n: number }>(`SELECT count() AS n ${source}`, patience, { params }))[0]?.n)
    await requireTables(context)
    const total = await count(letters)
    if (!options.dryRun) await awaitDecodeOf(context, letters, params)

    let chosen = 0
    async function* records(): RawRuns {
      for await (const page of positionPages(context, letters, params)) {
        progress('Redriving', chosen, total)
        chosen += page.length
        yield* readPositions(context, page)
      }
    }
    const report = await replayRecords(context, records(), options)
    await awaitTaskState(context, report)
    return { ...report, gone: chosen - report.read, remaining: await count(`FROM ${deadLetters.name} ${where}`) }
  })
}
