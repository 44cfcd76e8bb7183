import { tables } from '../../proto/records/index.ts'
import { ownViewColumns, sharedViewColumns, type Table, type View } from '../../proto/records/table.ts'
import { commandEvents } from '../../proto/records/tables/events.ts'
import { ACTIVITY, storageName } from '../schema/storage.ts'
import { withCommandIds } from './command-events.ts'
import type { ViewDefinition } from './view.ts'

/** Right only because all copies of a row share a partition. */
export const FINAL_SETTINGS = 'SETTINGS do_not_merge_across_partitions_select_final = 1'

/**
 * A broker's replay of a retained message that has no identity cannot be matched with its original. So only the
 * latest such replay on a topic shows, and only while that topic has no live row.
 */
export function visibleRows(record: string): string {
  const replays = `record = '${record}' AND origin = 'retained_by_receipt'`
  return `(origin != 'retained_by_receipt' OR (device_key, channel, version) IN (
  SELECT device_key, channel, -maxIf(arrival, origin = 'retained_by_receipt') FROM ${ACTIVITY}
  WHERE record = '${record}' AND (device_key, channel) IN (SELECT device_key, channel FROM ${ACTIVITY} WHERE ${replays})
  GROUP BY device_key, channel HAVING countIf(origin IN ('robot', 'cloud', 'will')) = 0
))`
}

function ownRows(table: Table, { where }: View): string[] {
  if (!where) return []
  const isSet = table.columns[where.column]?.sql === 'Bool' ? where.column : `notEmpty(${where.column})`
  return [where.isSet ? isSet : `NOT ${isSet}`]
}

function eventView(table: Table, view: View): ViewDefinition {
  const columns = { ...sharedViewColumns, ...ownViewColumns(table, view) }
  const conditions = [...ownRows(table, view), visibleRows(table.name)]
  const names = Object.keys(columns)
  const selectOf = (selected: string[]): string => `SELECT ${selected.join(', ')}
FROM ${storageName(table.name)} FINAL
WHERE ${conditions.join(' AND ')}
${FINAL_SETTINGS}`
  const select = table === commandEvents ? withCommandIds(selectOf([...names, 'version']), names) : selectOf(names)
  return { name: view.name, about: view.about, columns, select }
}

export const eventViews: readonly ViewDefinition[] = tables.flatMap((table) =>
  table.views.map((view) => eventView(table, view)),
)
