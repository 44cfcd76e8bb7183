import { clickhouseErrorType, type Database, sqlString } from '../../runtime/clickhouse.ts'
import { Failure } from '../../runtime/errors.ts'
import type { Patience } from '../../runtime/outage.ts'
import { type Migration, readMigrations } from './migrations.ts'

const LEDGER = 'stored_migrations'

export const CREATE_LEDGER = `CREATE TABLE IF NOT EXISTS ${LEDGER} (
  number UInt32,
  name String,
  breaking Bool,
  applied_at DateTime64(6, 'UTC')
)
ENGINE = ReplacingMergeTree(applied_at)
ORDER BY number`

export type Applied = Omit<Migration, 'statements'>

/** A migration's last statement. */
export function markApplied({ number, name, breaking }: Migration): string {
  return `INSERT INTO ${LEDGER} SELECT ${number}, ${sqlString(name)}, ${breaking}, now64(6)`
}

export async function readLedger(database: Database, patience: Patience): Promise<Applied[]> {
  return database.rows<Applied>(`SELECT number, name, breaking FROM ${LEDGER} FINAL`, patience).catch((error) => {
    if (['UNKNOWN_TABLE', 'UNKNOWN_DATABASE'].includes(clickhouseErrorType(error) ?? '')) return []
    throw error
  })
}

/** The migrations that only a later release knows. Fails when one of them rules this release out. */
export async function refuseNewerSchema(database: Database, patience: Patience): Promise<Applied[]> {
  const latestKnown = readMigrations().length
  const newer = (await readLedger(database, patience)).filter(({ number }) => number > latestKnown)
  const breaking = newer.find((migration) => migration.breaking)
  if (breaking) {
    throw new Failure(
      `The database ${database.name} has migration ${breaking.name}, which this release cannot serve. Upgrade fleetstream.`,
    )
  }
  return newer
}
