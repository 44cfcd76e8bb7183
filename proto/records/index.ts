import type { Table } from './table.ts'
import * as events from './tables/events.ts'
import * as files from './tables/files.ts'
import * as health from './tables/health.ts'
import * as keyValues from './tables/key-values.ts'
import * as motion from './tables/motion.ts'
import * as telemetry from './tables/telemetry.ts'
import * as undecoded from './tables/undecoded.ts'

/** Every declared record. A file in `tables/` exports nothing else. */
export const tables: readonly Table[] = [telemetry, events, keyValues, motion, health, files, undecoded].flatMap(
  (file) => Object.values<Table>(file),
)
