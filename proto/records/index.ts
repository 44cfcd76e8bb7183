import type { Table } from './table.ts'
import * as events from './tables/events.ts'
import * as telemetry from './tables/telemetry.ts'
import * as undecoded from './tables/undecoded.ts'

/** Every declared record. A file in `tables/` exports nothing else. */
export const tables: readonly Table[] = [telemetry, events, undecoded].flatMap((file) => Object.values<Table>(file))
