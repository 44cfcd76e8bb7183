import { taskEvents } from '../../proto/records/tables/events.ts'
import { FINAL_STATUSES, mergedTaskColumns, taskColumns } from '../../proto/records/task.ts'
import { storageName } from '../schema/storage.ts'
import { PRESENCE } from './devices-presence.ts'
import { FINAL_SETTINGS } from './event-views.ts'
import { DEVICE, millisecondsBetween, selectList, sqlList, timeOfArrival } from './state-sql.ts'
import type { ViewDefinition } from './view.ts'

const MERGED = [...Object.keys(mergedTaskColumns), 'started_at']

/** The rank must equal that of the state stage, in `processors/state/task.ts`. */
const REPORTS = `
SELECT ${DEVICE}, task_id, ${MERGED.join(', ')}, ts, -version AS arrival,
  ifNull(status IN ${sqlList(FINAL_STATUSES)}, 0) AS is_final, origin != 'retained_by_receipt' AS is_live,
  (is_final, is_live, ts, ifNull(seq, 0), if(ifNull(device_ts = ts, 0), 0, arrival), event_id) AS rank
FROM ${storageName(taskEvents.name)} FINAL ${FINAL_SETTINGS}`

/** One row a task. `argMax` passes over nulls, which keeps the fields that a report omits. */
export const MERGED_TASKS = `
SELECT ${DEVICE}, task_id, ${MERGED.map((name) => `argMax(${name}, rank) AS merged_${name}`).join(', ')},
  min((NOT is_live, ts)).2 AS first_ts, maxOrNullIf(ts, is_final AND is_live) AS live_end,
  maxOrNullIf(ts, is_final) AS any_end, max((is_live, arrival)).2 AS last_arrival
FROM (${REPORTS}) GROUP BY ${DEVICE}, task_id`

export const tasks: ViewDefinition = {
  name: 'tasks',
  about: 'One row a task or mission: its reports merged, whatever their order.',
  columns: taskColumns,
  select: `SELECT ${selectList(taskColumns, {
    ...Object.fromEntries(MERGED.map((name) => [name, `merged_${name}`])),
    needs_reconcile: 'toBool(any_end IS NULL AND interrupted > last_arrival)',
    started_at: 'ifNull(merged_started_at, first_ts)',
    finished_at: 'coalesce(live_end, any_end)',
    duration_ms: millisecondsBetween('started_at', 'finished_at'),
    updated_at: timeOfArrival('last_arrival'),
  })}
FROM (${MERGED_TASKS}) AS merged
LEFT JOIN (SELECT ${DEVICE}, interrupted FROM (${PRESENCE})) AS presence USING (${DEVICE})
SETTINGS join_use_nulls = 0`,
}
