import { UUID } from '../../proto/iso21423/topics.ts'
import { column } from '../../proto/records/column.ts'
import { deviceColumns } from '../../proto/records/table.ts'
import { LABELS } from '../schema/derived.ts'
import { ACTIVE } from './devices.ts'
import { DEVICE, selectList } from './state-sql.ts'
import type { ViewDefinition } from './view.ts'

const columns = {
  ...deviceColumns,
  device_key: column.label('`protocol/region/tenant/device`. Empty until exactly one such robot has been seen.'),
  site: column.text('The label `site`. Empty when the robot has none.'),
  customer: column.text('The label `customer`. Empty when the robot has none.'),
  labels: column.map(column.text('Every label by its name, in lower case.')),
  imported_at: column.time('When an import last changed them.'),
}

/** What an import may say of a robot beside its id. */
export const QUALIFIERS = ['protocol', 'region', 'tenant_id'] as const

/** A UUID may be written in either case. */
const ID = `if(match(lower(device_id), '${UUID.source}'), lower(device_id), device_id) AS id`

/** Each stored row, with `matches`: the robots that it can mean, if it was imported before its robot was seen. */
const ROWS = `
SELECT * EXCEPT namesakes, arrayFilter(robot -> device_key = ''
  AND ${QUALIFIERS.map((name, index) => `${name} IN ('', robot.${index + 2})`).join(' AND ')}, namesakes) AS matches
FROM (SELECT *, ${ID} FROM ${LABELS} FINAL WHERE notEmpty(labels)) AS stored
LEFT JOIN (SELECT ${ID}, groupArray((${DEVICE})) AS namesakes FROM (${ACTIVE}) GROUP BY id) AS seen USING id
SETTINGS join_use_nulls = 0`

export const deviceLabels: ViewDefinition = {
  name: 'device_labels',
  about: 'One row a labelled device, from `fleetstream labels import`.',
  columns,
  select: `SELECT ${selectList(columns, {
    ...Object.fromEntries(Object.keys(deviceColumns).map((name, index) => [name, `robot.${index + 1}`])),
    site: "latest['site']",
    customer: "latest['customer']",
    labels: 'latest',
    imported_at: 'changed_at',
  })}
FROM (
  SELECT if(length(matches) = 1, matches[1], (${DEVICE})) AS robot, argMax(labels, (imported_at, labels)) AS latest,
    toDateTime64(max(imported_at), 3, 'UTC') AS changed_at
  FROM (${ROWS}) GROUP BY robot
)`,
}
