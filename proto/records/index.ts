import type { RowOf, Table } from './table.ts'
import * as events from './tables/events.ts'
import * as files from './tables/files.ts'
import * as health from './tables/health.ts'
import * as keyValues from './tables/key-values.ts'
import * as motion from './tables/motion.ts'
import * as telemetry from './tables/telemetry.ts'
import * as undecoded from './tables/undecoded.ts'

const declarations = [telemetry, events, keyValues, motion, health, files, undecoded] as const

/** Every declared record. A file in `tables/` exports nothing else. */
export const tables: readonly Table[] = declarations.flatMap((file) => Object.values<Table>(file))

type Exported<File> = File extends unknown ? File[keyof File] : never

/** The type of each record's rows, by its name. */
export type Rows = { [Declared in Exported<(typeof declarations)[number]> as Declared['name']]: RowOf<Declared> }
