import type { Database } from '../../runtime/clickhouse.ts'
import type { Patience } from '../../runtime/outage.ts'

export interface ClickHouseStatus {
  /** The unresolved ones, by the time that their messages were received. */
  readonly dead_letters: readonly {
    reason: string
    last_hour: number
    last_day: number
    total: number
    latest: string
  }[]
  /** Stored rows, which include copies that are not merged yet. */
  readonly tables: readonly { table: string; rows: number; bytes: number }[]
}

const DEAD_LETTERS = `
  SELECT reason, countIf(received_at > now() - INTERVAL 1 HOUR) AS last_hour,
    countIf(received_at > now() - INTERVAL 1 DAY) AS last_day, count() AS total, max(received_at) AS latest
  FROM dead_letters GROUP BY reason ORDER BY latest DESC`

const TABLES = `
  SELECT name AS table, total_rows AS rows, total_bytes AS bytes FROM system.tables
  WHERE database = currentDatabase() AND engine LIKE '%MergeTree' ORDER BY bytes DESC, table`

export async function clickhouseStatus(database: Database, patience: Patience): Promise<ClickHouseStatus> {
  const request = { settings: { date_time_output_format: 'iso', output_format_json_quote_64bit_integers: 0 } } as const
  return {
    dead_letters: await database.rows(DEAD_LETTERS, patience, request),
    tables: await database.rows(TABLES, patience, request),
  }
}
