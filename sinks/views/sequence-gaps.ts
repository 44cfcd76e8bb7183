import { column } from '../../proto/records/column.ts'
import { deviceColumns } from '../../proto/records/table.ts'
import { telemetry } from '../../proto/records/tables/telemetry.ts'
import { CLOCK_SLIPPED, inOrderMade, overPairs, SEQ_BEGAN_AGAIN, samplesByTime } from '../hours/samples.ts'
import { HOURS } from '../schema/derived.ts'
import { storageName } from '../schema/storage.ts'
import { hourColumn } from './device-hours.ts'
import { FINAL_SETTINGS } from './event-views.ts'
import { DEVICE, selectList } from './state-sql.ts'
import type { ViewDefinition } from './view.ts'

const columns = {
  ...deviceColumns,
  hour: hourColumn('The hour of `next_ts`. Filter on this, not on the exact times, and only those hours are read.'),
  stream: column.label('The telemetry stream whose `seq` skips.'),
  first_missing: column.int64('The first `seq` that has not arrived.'),
  last_missing: column.int64('The last `seq` that has not arrived.'),
  missing: column.int64('How many records that is.'),
  previous_ts: column.time('The `ts` of the record before the gap.'),
  next_ts: column.time('The `ts` of the record after the gap.'),
}

/** Each is a key of every grouping, so that a filter on it reaches storage. */
const KEYS = `${DEVICE}, hour, stream`

/** An hour's records of a stream, after the last earlier one if a gap may lie between. */
const RECORDS = `
SELECT ${KEYS}, arrayConcat(groupArrayArray(earlier), groupArrayArray(own)) AS by_time FROM (
  SELECT ${DEVICE}, toStartOfHour(ts) AS hour, stream, [] AS earlier, ${samplesByTime('assumeNotNull(seq)')} AS own
  FROM ${storageName(telemetry.name)} FINAL WHERE seq IS NOT NULL AND origin != 'retained_by_receipt'
  GROUP BY ${KEYS} ${FINAL_SETTINGS}
  UNION ALL
  SELECT ${DEVICE}, hour, toLowCardinality(before.1), [(before.2, before.3, before.4)], []
  FROM ${HOURS} FINAL ARRAY JOIN earlier_seqs AS before ${FINAL_SETTINGS}
) GROUP BY ${KEYS}`

/** A small fall right after the last record is only disorder. */
const RESTARTED = `${CLOCK_SLIPPED}
  OR if(b.2 - a.2 > 5000, a.3 - b.3 > if(b.3 <= 1, 0, 2), ${SEQ_BEGAN_AGAIN} OR a.3 - b.3 > 64)`

const RUNS = `
SELECT ${KEYS}, arraySort(record -> record.3, run) AS by_seq
FROM (SELECT ${KEYS}, ${inOrderMade('by_time')} AS made FROM (${RECORDS}))
ARRAY JOIN arraySplit((record, starts) -> starts, made, ${overPairs('made', RESTARTED)}) AS run`

export const sequenceGaps: ViewDefinition = {
  name: 'sequence_gaps',
  about: 'Runs of `seq` that are missing from a telemetry stream. A late record closes its gap; a restart is none.',
  columns,
  select: `SELECT ${selectList(columns, {
    first_missing: 'gap.1 + 1',
    last_missing: 'gap.2 - 1',
    missing: 'gap.2 - gap.1 - 1',
    previous_ts: "fromUnixTimestamp64Milli(gap.3, 'UTC')",
    next_ts: "fromUnixTimestamp64Milli(gap.4, 'UTC')",
  })}
FROM (${RUNS})
ARRAY JOIN arrayFilter(pair -> pair.2 - pair.1 > 1, ${overPairs('by_seq', '(a.3, b.3, a.1, b.1)')}) AS gap`,
}
