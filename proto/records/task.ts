import { column, type ValuesOf } from './column.ts'
import { deviceColumns } from './table.ts'
import { taskEvents } from './tables/events.ts'

export const OPEN_STATUSES: readonly string[] = ['pending', 'running', 'stopping']
export const FINAL_STATUSES: readonly string[] = ['completed', 'failed', 'cancelled']

const { task_id, task_type, status, progress_percent, command_id, error_msg } = taskEvents.columns

/** Each keeps the value of the highest-ranking event that has one. */
export const mergedTaskColumns = { task_type, status, progress_percent, command_id, error_msg }

/** A task as the view `tasks` and the task state topic show it. */
export const taskColumns = {
  ...deviceColumns,
  task_id,
  ...mergedTaskColumns,
  finished: column.boolean('Whether its status is `completed`, `failed` or `cancelled`.'),
  needs_reconcile: column.boolean(
    'Unfinished, and its robot went offline or rebooted after the last report arrived, so reports may be missing.',
  ),
  started_at: column.time('When the task began, if a report says so, else the `ts` of its earliest report.'),
  finished_at: column.nullable(column.time('The `ts` of the report that ended it. Null while it is unfinished.')),
  duration_ms: column.nullable(column.int64('From start to finish. Null while unfinished, or if the clock ran back.')),
  updated_at: column.time('When the last report on it arrived. Repeats do not count.'),
}

export type Task = ValuesOf<typeof taskColumns>
