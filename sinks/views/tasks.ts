import { taskEvents } from '../../proto/records/tables/events.ts'
import { FINAL_STATUSES, mergedTaskColumns, taskColumns } from '../../proto/records/task.ts'
import { sqlString } from '../../runtime/clickhouse.ts'
import { storageName } from '../schema/storage.ts'
import { PRESENCE } from './devices-presence.ts'
import { FINAL_SETTINGS } from './event-views.ts'
import { DEVICE, KEY_PARTS, millisecondsBetween, selectList, sqlList, timeOfArrival } from './state-sql.ts'
import type { ViewDefinition } from './view.ts'

const STORED = `${storageName(taskEvents.name)} FINAL`
const MERGED = [...Object.keys(mergedTaskColumns), 'started_at']
const IS_FINAL = `ifNull(status IN ${sqlList(FINAL_STATUSES)}, 0)`

/** Above any `ts`, and above any arrival. */
const LIVE_TS = 2n ** 50n
const LIVE_ARRIVAL = 2n ** 63n

const unsigned = (int64: string): string => `bitXor(toUInt64(${int64}), ${2n ** 63n})`

/** How far the task has got, which orders reports that a robot gave the same time. */
const ADVANCE = `multiIf(status = 'pending', 0, status = 'stopping', 2, 1) * 1000000
  + toInt64(1000 * if(progress_percent > 0, least(assumeNotNull(progress_percent), 100), 0))`

/**
 * Four words, the lowest first, as one number: ClickHouse compares tuples ten times slower. The order must equal that
 * of the state stage, in `processors/state/task.ts`.
 */
const RANK = `reinterpretAsUInt256(concat(${[
  unsigned('event_id'),
  `if(ifNull(device_ts = ts, 0), toInt64(${ADVANCE}), arrival)`,
  unsigned('ifNull(seq, 0)'),
  'ending',
]
  .map((word) => `reinterpretAsFixedString(toUInt64(${word}))`)
  .join(', ')}))`

const timeOf = (word: string): string => `fromUnixTimestamp64Milli(toInt64(${word} % ${LIVE_TS}), 'UTC')`

/** One row a task. `argMax` passes over nulls, which keeps the fields that a report omits. `device_id` has an index. */
export function mergedTasks(prewhere = ''): string {
  return `
SELECT device_key, ${KEY_PARTS.slice(0, -1).join(', ')}, device_id, task_id,
  ${MERGED.map((name) => `argMax(${name}, rank) AS merged_${name}`).join(', ')},
  ${timeOf(`min(ms + (1 - is_live) * ${LIVE_TS})`)} AS first_ts, ${timeOf('max(ending)')} AS top_ts,
  toInt64(bitAnd(max(bitOr(toUInt64(arrival), bitShiftLeft(toUInt64(is_live), 63))), ${LIVE_ARRIVAL - 1n})) AS last_arrival
FROM (
  SELECT device_key, device_id, task_id, ${MERGED.join(', ')}, -version AS arrival, toUnixTimestamp64Milli(ts) AS ms,
    origin != 'retained_by_receipt' AS is_live, (2 * ${IS_FINAL} + is_live) * ${LIVE_TS} + ms AS ending, ${RANK} AS rank
  FROM ${STORED} ${prewhere} ${FINAL_SETTINGS}
) GROUP BY device_key, device_id, task_id`
}

function select(own: Partial<Record<keyof typeof taskColumns, string>>): string {
  return `SELECT ${selectList(taskColumns, {
    ...Object.fromEntries(MERGED.map((name) => [name, `merged_${name}`])),
    started_at: 'ifNull(merged_started_at, first_ts)',
    updated_at: timeOfArrival('last_arrival'),
    ...own,
  })}`
}

/** A pass over two narrow columns finds them, so that only their reports are merged. */
const ONLY_UNFINISHED = `PREWHERE task_hash IN (
  SELECT task_hash FROM ${STORED} GROUP BY task_hash HAVING max(${IS_FINAL}) = 0 ${FINAL_SETTINGS})`

const UNFINISHED = `${select({
  finished: 'false',
  needs_reconcile: 'toBool(interrupted > last_arrival)',
  finished_at: 'NULL',
  duration_ms: 'NULL',
})}
FROM (${mergedTasks(ONLY_UNFINISHED)}) AS merged
LEFT JOIN (SELECT ${DEVICE}, interrupted FROM (${PRESENCE})) AS presence USING (${DEVICE})
SETTINGS join_use_nulls = 0`

function finishedAs(status: string): string {
  const [usual] = FINAL_STATUSES
  const rare = `PREWHERE task_hash IN (SELECT task_hash FROM ${storageName(taskEvents.name)} WHERE status = ${sqlString(status)})`
  return `${select({
    status: sqlString(status),
    finished: 'true',
    needs_reconcile: 'false',
    finished_at: 'top_ts',
    duration_ms: millisecondsBetween('started_at', 'top_ts'),
  })}
FROM (${mergedTasks(status === usual ? '' : rare)}) WHERE merged_status = ${sqlString(status)}`
}

/** A branch for each ending, with constants: a filter that rules them out then spares ClickHouse the whole branch. */
export const tasks: ViewDefinition = {
  name: 'tasks',
  about: 'One row a task or mission: its reports merged, whatever their order.',
  columns: taskColumns,
  select: [UNFINISHED, ...FINAL_STATUSES.map(finishedAs)].map((branch) => `(${branch})`).join('\nUNION ALL\n'),
}
