import type { Program } from '../compose/launcher/tether.ts'
import type { LedgerView } from '../simulator/ledger.ts'
import type { Rig } from './rig.ts'

/** One run's place on the shared servers. */
export interface Lane {
  readonly rig: Rig
  /** Of its database and its MQTT session. Its topics start with it. */
  readonly name: string
  readonly partitions: number
}

/** A pipeline from MQTT through Kafka to ClickHouse. */
export interface Contender {
  readonly name: string
  /** Programs that must be on PATH. */
  readonly needs: readonly string[]
  readonly filters: string[]
  /** Makes topics and tables, and returns the processes to time, by name. */
  prepare(lane: Lane): Promise<Record<string, Program>>
  /** The table that is inserted into, and the SQL that gives each of a view's rows once. */
  source(lane: Lane, view: LedgerView): { stored: string; rows: string }
}
