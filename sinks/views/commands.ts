import { column } from '../../proto/records/column.ts'
import { deviceColumns } from '../../proto/records/table.ts'
import { commandEvents } from '../../proto/records/tables/events.ts'
import { storageName } from '../schema/storage.ts'
import { withCommandIds } from './command-events.ts'
import { FINAL_SETTINGS, visibleRows } from './event-views.ts'
import { DEVICE, millisecondsBetween, selectList, sqlList, timeOfArrival } from './state-sql.ts'
import { mergedTasks } from './tasks.ts'
import type { ViewDefinition } from './view.ts'

const OUTCOMES = ['succeeded', 'failed', 'rejected', 'cancelled']
const OUTCOME_RANK = 6

const own = commandEvents.columns
const columns = {
  ...deviceColumns,
  command_id: column.text('Unique within the device. A command that holds no id gets its type and `event_id`.'),
  command_type: column.label('Kind of command. Empty when no message on it says.'),
  status: column.label(
    '`sent`, `received`, `accepted`, `running`, `timeout` (unconfirmed), or an outcome: `succeeded`, `failed`, `rejected` or `cancelled`.',
  ),
  robot_task_id: own.robot_task_id,
  task_status: column.nullable(column.label('Status of the task that it started. Null when none is known.')),
  error_code: own.error_code,
  message: own.message,
  params: own.params,
  data: own.data,
  sent_at: column.nullable(column.time('When the command passed the bridge. Null when it was not seen live.')),
  updated_at: column.time('When the message that gives `status` arrived. Repeats do not count.'),
  accept_ms: column.nullable(column.int64('From `sent_at` until `accepted` arrived. Null if the outcome came first.')),
  result_ms: column.nullable(column.int64('From `sent_at` until its outcome arrived.')),
}

const READ = [
  ...Object.keys({ ...deviceColumns, ...own }).filter((name) => name !== 'payload'),
  ...['received_at', 'event_id', 'version', 'origin'],
]

const STORED = `SELECT ${READ.join(', ')} FROM ${storageName(commandEvents.name)} FINAL
WHERE ${visibleRows(commandEvents.name)} ${FINAL_SETTINGS}`

/** A status that we do not know ranks with `running`. */
const RANK = `multiIf(status IN ${sqlList(OUTCOMES)}, ${OUTCOME_RANK}, status = 'timeout', 5, status = 'accepted', 3,
  status = 'received', 2, status = 'sent', 1, status = '', 0, 4)`

/** A broker's replay arrives when the bridge subscribes, which says nothing of when it was sent. */
const LIVE_AT = "if(origin IN ('retained', 'retained_by_receipt'), NULL, received_at)"

const MERGED = `
SELECT ${DEVICE}, command_id, max(rank) AS top_rank,
  ${['status', 'error_code', 'message', 'arrival'].map((name) => `argMax(${name}, place) AS top_${name}`).join(', ')},
  argMax(tuple(live_at), place).1 AS top_at,
  argMaxIf(command_type, if(status = 'sent', bitShiftLeft(toInt128(1), 100), 0) + place, command_type != '') AS known_type,
  ${['robot_task_id', 'params', 'data'].map((name) => `argMaxIf(${name}, place, ${name} != '') AS known_${name}`).join(',\n  ')},
  minOrNullIf(live_at, status = 'sent') AS first_sent, minOrNullIf(live_at, status = 'accepted') AS first_accepted,
  ifNull(minOrNullIf(arrival, rank = ${OUTCOME_RANK}) < minIf(arrival, status = 'accepted'), 0) AS is_accepted_late
FROM (SELECT *, -version AS arrival, ${RANK} AS rank, bitShiftLeft(toInt128(rank), 64) + arrival AS place, ${LIVE_AT} AS live_at
  FROM (${withCommandIds(STORED, READ)}) WHERE command_id != '')
GROUP BY ${DEVICE}, command_id`

const TASKS_BY_ID = `SELECT ${DEVICE}, task_id AS known_robot_task_id, merged_status AS status_by_id FROM (${mergedTasks()})`

const TASKS_BY_COMMAND = `
SELECT ${DEVICE}, assumeNotNull(merged_command_id) AS command_id,
  argMax(merged_status, last_arrival) AS status_by_command, argMax(task_id, last_arrival) AS started_task_id
FROM (${mergedTasks()}) WHERE merged_command_id IS NOT NULL GROUP BY ${DEVICE}, command_id`

export const commands: ViewDefinition = {
  name: 'commands',
  about: 'One row a command: how far it got, and what became of the task that it started.',
  columns,
  select: `SELECT ${selectList(columns, {
    command_type: 'known_type',
    status: 'top_status',
    robot_task_id: "if(known_robot_task_id = '', started_task_id, known_robot_task_id)",
    task_status: 'coalesce(status_by_id, status_by_command)',
    error_code: 'top_error_code',
    message: 'top_message',
    params: 'known_params',
    data: 'known_data',
    sent_at: 'first_sent',
    updated_at: timeOfArrival('top_arrival'),
    accept_ms: `if(is_accepted_late, NULL, ${millisecondsBetween('first_sent', 'first_accepted')})`,
    result_ms: `if(top_rank = ${OUTCOME_RANK}, ${millisecondsBetween('first_sent', 'top_at')}, NULL)`,
  })}
FROM (
  SELECT * FROM (${MERGED}) AS merged LEFT JOIN (${TASKS_BY_ID}) AS by_id USING (${DEVICE}, known_robot_task_id)
  SETTINGS join_use_nulls = 0
) AS linked
LEFT JOIN (${TASKS_BY_COMMAND}) AS by_command USING (${DEVICE}, command_id)
SETTINGS join_use_nulls = 0`,
}
