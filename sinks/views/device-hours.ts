import { type Column, column } from '../../proto/records/column.ts'
import { deviceColumns } from '../../proto/records/table.ts'
import { HOUR_S } from '../hours/reach.ts'
import { HOURS, TASK_COUNTS } from '../schema/derived.ts'
import { FINAL_SETTINGS } from './event-views.ts'
import { selectList } from './state-sql.ts'
import type { ViewDefinition } from './view.ts'

export function hourColumn(about: string): Column<number> {
  return { ...column.time(about), sql: "DateTime('UTC')" }
}

const columns = {
  ...deviceColumns,
  hour: hourColumn('Start of the hour.'),
  distance_m: column.float64('Metres driven, from one source. Resets, jumps and changes of frame add nothing.'),
  distance_source: column.label('`odometer`, or the stream of `poses` that was followed. Empty when there is none.'),
  moving_seconds: column.float64('Seconds at 0.05 m/s or more.'),
  busy_seconds: column.float64('Seconds with at least one task under way.'),
  online_seconds: column.float64('Seconds in a session, or those covered by position reports if they are more.'),
  tasks_completed: column.int64('Tasks that were completed in this hour.'),
  tasks_failed: column.int64('Tasks that failed in this hour.'),
  tasks_cancelled: column.int64('Tasks that were cancelled in this hour.'),
}

/** What is open is stored as lasting to the end of its hour. */
const TO_COME = `greatest(toInt64(hour) + ${HOUR_S} - toInt64(now()), 0)`
const seconds = (value: string): string => `round(toFloat64(${value}), 3)`

export const deviceHours: ViewDefinition = {
  name: 'device_hours',
  about:
    'One row a device and hour in which it was online, busy or moving, or ended a task. A running sink keeps it up to date.',
  columns,
  select: `SELECT ${selectList(columns, {
    distance_m: 'metres',
    distance_source: 'source',
    moving_seconds: seconds('moving'),
    busy_seconds: seconds(`greatest(busy - stays_busy * ${TO_COME}, 0)`),
    online_seconds: seconds(`greatest(connected - stays_connected * ${TO_COME}, reporting, moving)`),
  })}
FROM ${HOURS} FINAL WHERE metres + reporting + connected + busy + ${TASK_COUNTS.join(' + ')} > 0 ${FINAL_SETTINGS}`,
}
