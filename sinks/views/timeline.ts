import { column } from '../../proto/records/column.ts'
import { heartbeats } from '../../proto/records/heartbeats.ts'
import { sharedViewColumns } from '../../proto/records/table.ts'
import { deviceEvents } from '../../proto/records/tables/events.ts'
import { storageName } from '../schema/storage.ts'
import { FINAL_SETTINGS, visibleRows } from './event-views.ts'
import type { ViewDefinition } from './view.ts'

const LONGEST_SUMMARY = 500

const columns = {
  ...sharedViewColumns,
  kind: column.label('`register`, `online`, `offline`, `task`, `command`, `alarm`, `event` or `log`.'),
  subject: column.text("The boot, task or command id, the alarm's code, the event's key or the log's name."),
  summary: column.text(`What happened, in the robot's own words, cut at ${LONGEST_SUMMARY} characters.`),
}

/** The parts that are not empty, between spaces. */
function words(...parts: string[]): string {
  const texts = parts.map((part) => `ifNull(toString(${part}), '')`)
  return `arrayStringConcat(arrayFilter(word -> word != '', [${texts.join(', ')}]), ' ')`
}

function labelled(before: string, value: string, after = ''): string {
  return `if(${value} != '', concat('${before}', ${value}, '${after}'), '')`
}

function entries(from: string, kind: string, subject: string, summary: string): string {
  return `SELECT ${Object.keys(sharedViewColumns).join(', ')}, toLowCardinality(${kind}) AS entry_kind,
  toString(${subject}) AS subject, leftUTF8(${summary}, ${LONGEST_SUMMARY}) AS summary
FROM ${from}`
}

const SOURCES = [
  entries(
    // The flag leads the sort key, so that heartbeats are not even read.
    `${storageName(deviceEvents.name)} FINAL
WHERE ${heartbeats.flag} = 0 AND kind != 'heartbeat' AND ${visibleRows(deviceEvents.name)} ${FINAL_SETTINGS}`,
    'kind',
    'boot_id',
    words('kind', labelled('(', 'reason', ')'), labelled('boot ', 'boot_id'), labelled('version ', 'sw_version')),
  ),
  entries(
    'task_events',
    "'task'",
    'task_id',
    words('status', "concat(round(progress_percent), '%')", labelled('(', 'error_msg', ')'), 'task_type', 'task_id'),
  ),
  entries(
    'command_events',
    "'command'",
    'command_id',
    words('status', 'error_code', labelled('(', 'message', ')'), 'command_type', 'command_id'),
  ),
  entries(
    'alarms',
    "'alarm'",
    'code',
    `coalesce(nullIf(${words('level', 'component', 'code', 'status', labelled('(', 'message', ')'))}, ''), payload)`,
  ),
  entries('key_values WHERE is_event', "'event'", 'key', "concat(key, ' = ', value)"),
  entries('logs', "'log'", 'source', 'message'),
]

export const timeline: ViewDefinition = {
  name: 'timeline',
  about: 'What happened, in one list: device events but heartbeats, task and command events, alarms, events and logs.',
  columns,
  select: `SELECT ${Object.keys(sharedViewColumns).join(', ')}, entry_kind AS kind, subject, summary
FROM (${SOURCES.map((source) => `(${source})`).join('\nUNION ALL\n')})`,
}
