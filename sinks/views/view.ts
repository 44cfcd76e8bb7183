import type { Columns } from '../../proto/records/column.ts'
import { sqlString } from '../../runtime/clickhouse.ts'

export interface ViewDefinition {
  readonly name: string
  readonly about: string
  /** In the order in which `select` gives them. */
  readonly columns: Columns
  readonly select: string
}

export function createView({ name, about, columns, select }: ViewDefinition): string {
  const lines = Object.entries(columns).map(([column, one]) => `${column} ${one.sql} COMMENT ${sqlString(one.about)}`)
  return `CREATE OR REPLACE VIEW ${name} (\n  ${lines.join(',\n  ')}\n)\nAS (${select})\nCOMMENT ${sqlString(about)}`
}
