import type { Columns } from '../../proto/records/column.ts'
import { tables } from '../../proto/records/index.ts'
import { allColumns, sharedViewColumns } from '../../proto/records/table.ts'
import { storageName } from '../../sinks/schema/storage.ts'
import { views } from '../../sinks/views/index.ts'
import type { ViewDefinition } from '../../sinks/views/view.ts'
import { code, page, table } from './markdown.ts'

function columnTable(columns: Columns, include: (name: string) => boolean = () => true): string {
  const rows = Object.entries(columns).filter(([name]) => include(name))
  const shortType = (sql: string): string => sql.replace(/^LowCardinality\((.*)\)$/, '$1').replace(", 'UTC'", '')
  return table(
    ['Column', 'Type', 'Meaning'],
    rows.map(([name, { sql, about }]) => [code(name), code(shortType(sql)), about]),
  )
}

function viewSection({ name, about, columns }: ViewDefinition): string {
  const source = tables.find((one) => one.views.some((view) => view.name === name))
  if (!source) return `## ${name}\n\n${about}\n\n${columnTable(columns)}`
  const where = `An event view of ${code(storageName(source.name))}, from the topic ${code(`fleet.${source.topic}`)}.`
  return `## ${name}\n\n${about} ${where}\n\n${columnTable(columns, (column) => !(column in sharedViewColumns))}`
}

export function tablesPage(): string {
  const everyRow = (name: string): boolean => tables.every((one) => name in allColumns(one))
  const [anyTable] = tables
  return page(
    'Views',
    'Every view is already de-duplicated: a plain `SELECT count()` is right, with no `FINAL`. Times are UTC. ' +
      'The `stored_` tables behind the views can hold copies of a row, and are not an interface.',
    views.map(({ name }) => `[${name}](#${name})`).join(' · '),
    '## Columns of every event view',
    columnTable(sharedViewColumns),
    "Rows in Kafka's derived topics have no `inserted_at`, and have these as well:",
    columnTable(anyTable ? allColumns(anyTable) : {}, (name) => everyRow(name) && !(name in sharedViewColumns)),
    ...views.map(viewSection),
  )
}
