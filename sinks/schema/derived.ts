import { heartbeats } from '../../proto/records/heartbeats.ts'
import { deviceColumns, type Table } from '../../proto/records/table.ts'
import { deviceEvents, taskEvents } from '../../proto/records/tables/events.ts'
import { odometry } from '../../proto/records/tables/motion.ts'
import { telemetry } from '../../proto/records/tables/telemetry.ts'
import { FINAL_STATUSES } from '../../proto/records/task.ts'

/** When a device's hour last gained or lost a row of a record. It keeps a maximum, so repeats do no harm. */
export const TOUCHED_HOURS = 'stored_touched_hours'
/** What one record's rows of a device and hour say by themselves. It outlives them. */
export const HOUR_SUMMARIES = 'stored_hour_summaries'
export const HOURS = 'stored_hours'
/** Its columns that count the tasks that ended, in the order of `FINAL_STATUSES`. */
export const TASK_COUNTS = FINAL_STATUSES.map((status) => `tasks_${status}`)
export const LABELS = 'stored_labels'

/** Heartbeats are told apart from other device events, as they cannot change hours long past. */
export const BEATS = 'heartbeats'

/** The records that hours are computed from, each with SQL for the name and the time that its rows touch. */
export const TOUCHES: ReadonlyMap<Table, { readonly record: string; readonly time: string }> = new Map([
  ...[telemetry, odometry, taskEvents].map(
    (table: Table) => [table, { record: `'${table.name}'`, time: 'ts' }] as const,
  ),
  [deviceEvents, { record: `if(${heartbeats.where}, '${BEATS}', '${deviceEvents.name}')`, time: 'received_at' }],
])

const HOUR = "hour DateTime('UTC')"
const KEY = `device_key ${deviceColumns.device_key.sql}`
const DEVICE = Object.entries(deviceColumns).map(([name, { sql }]) => `${name} ${sql}`)
const COMPUTED_AT = "computed_at DateTime64(6, 'UTC') CODEC(ZSTD(1))"
const SAMPLE = 'Tuple(Int64, Int64, Int64, Float64, Float64, UInt64)'
const seconds = (name: string): string => `${name} Float32 CODEC(ZSTD(1))`
const BY_MONTH = 'ReplacingMergeTree(computed_at)\nPARTITION BY toYYYYMM(hour)'

/** Tables that no record fills directly. Each has `device_key`, so that one row policy covers them all. */
export const derivedTables: readonly { name: string; lines: string[]; engine: string }[] = [
  {
    name: TOUCHED_HOURS,
    lines: [
      'record LowCardinality(String)',
      HOUR,
      KEY,
      "touched_at SimpleAggregateFunction(max, DateTime64(3, 'UTC'))",
      'INDEX by_time touched_at TYPE minmax GRANULARITY 1',
    ],
    engine: 'AggregatingMergeTree\nORDER BY (record, hour, device_key)',
  },
  {
    name: HOUR_SUMMARIES,
    lines: [
      'record LowCardinality(String)',
      HOUR,
      KEY,
      "oldest_received_at DateTime('UTC')",
      'source LowCardinality(String)',
      'metres Float64',
      ...['moving_seconds', 'reporting_seconds'].map(seconds),
      `first_sample ${SAMPLE}`,
      `last_sample ${SAMPLE}`,
      'last_seqs Array(Tuple(String, Int64, Int64, Int64, Int64))',
      'tasks Array(Tuple(UInt64, Int64, Int64, Int64, Int64, UInt8, UInt8)) CODEC(ZSTD(1))',
      COMPUTED_AT,
    ],
    engine: `${BY_MONTH}\nORDER BY (record, hour, device_key)`,
  },
  {
    name: HOURS,
    lines: [
      HOUR,
      ...DEVICE,
      'metres Float64',
      'source LowCardinality(String)',
      ...['moving', 'reporting', 'connected', 'busy'].map(seconds),
      ...TASK_COUNTS.map((name) => `${name} UInt32 CODEC(ZSTD(1))`),
      'stays_connected Bool',
      'stays_busy Bool',
      'earlier_seqs Array(Tuple(String, Int64, Int64, Int64))',
      COMPUTED_AT,
    ],
    engine: `${BY_MONTH}\nORDER BY (hour, device_key)`,
  },
  {
    name: LABELS,
    lines: [...DEVICE, 'labels Map(String, String)', "imported_at DateTime64(6, 'UTC') DEFAULT now64(6)"],
    engine: `ReplacingMergeTree(imported_at)\nORDER BY (${Object.keys(deviceColumns).join(', ')})`,
  },
]
