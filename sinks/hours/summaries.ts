import type { Table } from '../../proto/records/table.ts'
import { taskEvents } from '../../proto/records/tables/events.ts'
import { odometry } from '../../proto/records/tables/motion.ts'
import { telemetry } from '../../proto/records/tables/telemetry.ts'
import { FINAL_STATUSES } from '../../proto/records/task.ts'
import { HOUR_SUMMARIES } from '../schema/derived.ts'
import { storageName } from '../schema/storage.ts'
import { FINAL_SETTINGS } from '../views/event-views.ts'
import { sqlList } from '../views/state-sql.ts'
import { HOUR_S, hourSql, SILENCE_S, type TouchedHour } from './reach.ts'
import { inOrderMade, milliseconds, overPairs, samplesByTime } from './samples.ts'
import { ODOMETER_STEP, POSE_STEP } from './steps.ts'

const KEYS = 'device_key, hour'

/**
 * Takes one sample a second, so that noise in a fast stream does not add up to distance. `last_seqs` holds, for each
 * stream, the `ts`, clock and `seq` of its last record, and the `seq` of its first.
 */
function travelByStream(streams: string, step: string): string {
  const total = (field: number): string => `arraySum(steps.${field})`
  // The stream that covers most of the hour, to five minutes. `odom` wins a tie, as it never jumps.
  const coverage = `notEmpty(samples), round(${total(3)} / 300)`
  const rank = `(${coverage}, source = 'odom', ${total(3)}, source)`
  // Stops show best in the densest stream.
  const moving = `argMax(${total(2)}, (${coverage}, length(samples), source))`
  const best = (value: string): string => `argMax(${value}, ${rank})`
  return `
SELECT ${KEYS}, min(oldest) AS oldest_received_at, ${best("if(empty(samples), '', source)")} AS best_source,
  ${best(total(1))} AS metres, ${moving} AS moving_seconds, ${best(total(3))} AS reporting_seconds,
  ${best('samples[1]')} AS first_sample, ${best('samples[-1]')} AS last_sample,
  arraySort(groupArrayIf((source, last_seq.1, last_seq.2, last_seq.3, first_seq), last_seq.1 > 0)) AS last_seqs
FROM (
  SELECT *, ${overPairs('samples', step)} AS steps FROM (
    SELECT * EXCEPT made, arrayFilter((sample, is_new, place) -> is_new OR place = 1, made,
      ${overPairs('made', 'intDiv(a.2, 1000) != intDiv(b.2, 1000)')}, arrayEnumerate(made)) AS samples
    FROM (SELECT * EXCEPT by_time, ${inOrderMade('by_time')} AS made FROM (${streams}))
  )
) GROUP BY ${KEYS}`
}

const TRAVEL = ['metres', 'moving_seconds', 'reporting_seconds', 'first_sample', 'last_sample', 'last_seqs']
const TRAVEL_COLUMNS = { source: 'best_source', ...Object.fromEntries(TRAVEL.map((name) => [name, name])) }
const OLDEST = 'toDateTime(min(received_at))'

function poses(rows: string): string {
  const isPose = 'has_pose AND isFinite(x) AND isFinite(y)'
  const streams = `
SELECT ${KEYS}, toString(stream) AS source, ${OLDEST} AS oldest,
  ${samplesByTime('ifNull(seq, 0)', ['x', 'y', 'cityHash64(frame_id)'], isPose)} AS by_time,
  maxIf((${milliseconds('ts')}, ${milliseconds('ifNull(device_ts, ts)')}, ifNull(seq, 0)), seq IS NOT NULL) AS last_seq,
  ifNull(argMin(seq, (ts, seq)), 0) AS first_seq
FROM (${rows}) GROUP BY ${KEYS}, stream`
  return travelByStream(streams, POSE_STEP)
}

function odometers(rows: string): string {
  const fields = ['toFloat64(linear_distance)', `toFloat64(ifNull(${milliseconds('started_at')}, 0))`, 'toUInt64(0)']
  const isReading = 'NOT is_reset AND isFinite(linear_distance) AND linear_distance >= 0'
  const streams = `
SELECT ${KEYS}, 'odometer' AS source, ${OLDEST} AS oldest, ${samplesByTime('toInt64(0)', fields, isReading)} AS by_time,
  (0, 0, 0) AS last_seq, 0 AS first_seq
FROM (${rows}) GROUP BY ${KEYS}`
  return travelByStream(streams, ODOMETER_STEP)
}

/**
 * Each task as (id, start, first report, last report, end, whether it got past `pending`, place of its ending among
 * the final statuses). End and ending are 0 when it has none.
 */
function tasks(rows: string): string {
  const time = milliseconds('ts')
  const start = `if(ifNull(started_at BETWEEN ts - ${SILENCE_S} AND ts, 0), assumeNotNull(started_at), ts)`
  const ending = `toUInt8(indexOf(array${sqlList(FINAL_STATUSES)}, ifNull(status, '')))`
  return `
SELECT ${KEYS}, min(oldest) AS oldest_received_at, arraySort(groupArray(task)) AS tasks FROM (
  SELECT ${KEYS}, ${OLDEST} AS oldest, (cityHash64(task_id), min(${milliseconds(start)}), min(${time}), max(${time}),
    maxIf(${time}, ${ending} > 0), max(ifNull(status != 'pending', 0)),
    argMaxIf(${ending}, (ts, ifNull(seq, 0), event_id), ${ending} > 0)) AS task
  FROM (${rows}) GROUP BY ${KEYS}, task_id
) GROUP BY ${KEYS}`
}

interface Summary {
  readonly of: (rows: string) => string
  /** The columns that it fills, each with its name in the query. */
  readonly columns: Readonly<Record<string, string>>
}

export const SUMMARIES: ReadonlyMap<Table, Summary> = new Map<Table, Summary>([
  [telemetry, { of: poses, columns: TRAVEL_COLUMNS }],
  [odometry, { of: odometers, columns: TRAVEL_COLUMNS }],
  [taskEvents, { of: tasks, columns: { tasks: 'tasks' } }],
])

/**
 * Summarises these hours again from their rows. One that has no rows left gets an empty summary. One that has lost
 * rows to retention, which are those received before `expiredBefore`, keeps the summary that it has.
 */
export function summariseSql(
  [table, { of, columns }]: [Table, Summary],
  touched: readonly TouchedHour[],
  expiredBefore: number,
): string {
  const hours = touched.map(({ hour }) => hour)
  const [from, until] = [hourSql(Math.min(...hours)), hourSql(Math.max(...hours) + HOUR_S)]
  const devices = `device_key IN ${sqlList([...new Set(touched.map(({ device_key }) => device_key))])}`
  const rows = `SELECT *, toStartOfHour(ts) AS hour FROM ${storageName(table.name)} FINAL
WHERE ${devices} AND ts >= ${from} AND ts < ${until} AND (${KEYS}) IN touched AND origin != 'retained_by_receipt'
${FINAL_SETTINGS}`
  const pairs = touched.map(({ device_key, hour }) => `(${sqlList([device_key])}, ${hour})`)
  return `INSERT INTO ${HOUR_SUMMARIES} (record, ${KEYS}, oldest_received_at, ${Object.keys(columns).join(', ')}, computed_at)
WITH touched AS (SELECT pair.1 AS device_key, ${hourSql('pair.2')} AS hour FROM (SELECT arrayJoin([${pairs.join(', ')}]) AS pair))
SELECT '${table.name}', ${KEYS}, oldest_received_at, ${Object.values(columns).join(', ')}, now64(6)
FROM touched LEFT JOIN (${of(rows)}) AS summary USING (${KEYS})
WHERE (${KEYS}) NOT IN (
  SELECT ${KEYS} FROM ${HOUR_SUMMARIES} FINAL WHERE record = '${table.name}' AND hour >= ${from} AND hour < ${until}
    AND oldest_received_at > 0 AND oldest_received_at < ${expiredBefore}
)`
}
