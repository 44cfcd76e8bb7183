import { heartbeats } from '../../proto/records/heartbeats.ts'
import type { Table } from '../../proto/records/table.ts'
import { deviceEvents } from '../../proto/records/tables/events.ts'
import type { Database } from '../../runtime/clickhouse.ts'
import { messageOf } from '../../runtime/errors.ts'
import { log } from '../../runtime/log.ts'
import type { Patience } from '../../runtime/outage.ts'
import { duration } from '../../runtime/parsers.ts'
import { setting } from '../../runtime/settings.ts'
import { pause } from '../../runtime/shutdown.ts'
import { BEATS, HOURS, TOUCHED_HOURS } from '../schema/derived.ts'
import { FOR_EVER, readRetention } from '../schema/retention.ts'
import { MOST_PARTITIONS, storageName } from '../schema/storage.ts'
import { deviceSessions } from '../views/device-sessions.ts'
import { batchesFor, chunks, DAY_S, HOUR_S, hourSql, startOf, type Touch, type TouchedHour } from './reach.ts'
import { SUMMARIES, summariseSql } from './summaries.ts'
import { totalsSql } from './totals.ts'

export const hoursSettings = {
  HOURS_REFRESH: setting('How often a sink brings `device_hours` up to date, at most.', duration, '15s'),
}

/** A sink rests this many times as long as a refresh took, which bounds its share of ClickHouse's time. */
const REST_FACTOR = 10
const LONGEST_REST_MS = 600_000
/** The hours whose rows one statement holds in memory. */
const SUMMARY_HOURS = 200

/**
 * A touch bears the time at which its insert began, and its rows show only once that has ended. Most inserts take less
 * than `usual`. One that takes `longest` has timed out and is sent again. So a touch is looked at once more at that age.
 */
const INSERT_MS = { usual: 2000, longest: 65_000 }

/** The row of this record among the touches holds the start of the last refresh that was completed. */
const REFRESH = 'refresh'

const SETTINGS = {
  max_threads: 1,
  max_query_size: `${2 ** 26}`,
  max_ast_elements: `${2 ** 22}`,
  max_partitions_per_insert_block: `${MOST_PARTITIONS}`,
  insert_deduplicate: 0,
  join_use_nulls: 0,
} as const

/** Milliseconds on ClickHouse's clock. */
interface Period {
  readonly last: number
  readonly now: number
}

const instant = (milliseconds: number): string => `fromUnixTimestamp64Milli(toInt64(${milliseconds}))`

async function readPeriod(database: Database, patience: Patience): Promise<Period> {
  const sql = `SELECT toUnixTimestamp64Milli(max(touched_at)) AS last, toUnixTimestamp64Milli(now64(3)) AS now
FROM ${TOUCHED_HOURS} WHERE record = '${REFRESH}'`
  const [period] = await database.rows<Period>(sql, patience)
  return { last: Number(period?.last), now: Number(period?.now) }
}

async function readTouches(database: Database, { last, now }: Period, patience: Patience): Promise<Touch[]> {
  const touched = `SELECT record, device_key, groupUniqArray(toUInt32(hour)) AS hours, min(hour) AS first_hour
FROM ${TOUCHED_HOURS} WHERE record != '${REFRESH}' AND touched_at > ${instant(last - INSERT_MS.longest)}
  AND (touched_at > ${instant(last - INSERT_MS.usual)} OR touched_at <= ${instant(now - INSERT_MS.longest)})
GROUP BY record, device_key, toDate(hour)`
  const touches = await database.rows<Touch>(
    `SELECT record, device_key, hours, 0 AS previous_will FROM (${touched})`,
    patience,
  )
  if (!touches.some(({ record }) => record === deviceEvents.name)) return touches

  const afterWills = `WITH touched AS (SELECT * FROM (${touched}) WHERE record = '${deviceEvents.name}')
SELECT record, device_key, hours, toUInt32(will_at) AS previous_will FROM touched ASOF JOIN (
  SELECT device_key, toDateTime(received_at) AS will_at FROM ${storageName(deviceEvents.name)}
  WHERE ${heartbeats.flag} = 0 AND kind = 'offline' AND device_key IN (SELECT device_key FROM touched)
) AS wills ON touched.device_key = wills.device_key AND touched.first_hour > wills.will_at`
  return touches.concat(await database.rows<Touch>(afterWills, patience))
}

/** An open session or task gains hours in which no row arrives. It is touched as if it had sent a heartbeat. */
async function readOpen(database: Database, { last, now }: Period, patience: Patience): Promise<Touch[]> {
  const lastHour = startOf(HOUR_S, last / 1000)
  if (last === 0 || lastHour === startOf(HOUR_S, now / 1000)) return []
  const sql = `SELECT DISTINCT '${BEATS}' AS record, device_key, [${lastHour}] AS hours, 0 AS previous_will FROM (
  SELECT device_key FROM ${HOURS} WHERE hour >= ${hourSql(lastHour)}
  UNION ALL SELECT device_key FROM ${deviceSessions.name} WHERE online_to IS NULL
)`
  return database.rows<Touch>(sql, patience)
}

/** The touched hours of a record, in chunks that each lie within a day. */
function summaryChunks(touches: readonly Touch[], table: Table): TouchedHour[][] {
  const byDay = new Map<number, TouchedHour[]>()
  for (const { record, device_key, hours } of touches) {
    for (const hour of record === table.name ? hours : []) {
      byDay.getOrInsert(startOf(DAY_S, hour), []).push({ device_key, hour })
    }
  }
  // Rows are stored by period and device, so neighbours in that order are read together.
  const byDevice = (a: TouchedHour, b: TouchedHour): number =>
    Number(a.device_key > b.device_key) - Number(a.device_key < b.device_key)
  return [...byDay.values()].flatMap((hours) => chunks(hours.sort(byDevice), SUMMARY_HOURS))
}

async function refresh(database: Database, period: Period, patience: Patience): Promise<void> {
  const touches = [...(await readTouches(database, period, patience)), ...(await readOpen(database, period, patience))]
  const now = Math.floor(period.now / 1000)
  if (touches.length === 0 && startOf(HOUR_S, period.last / 1000) === startOf(HOUR_S, now)) return

  const retention = await readRetention(database, patience)
  const expiredBefore = (table: Table): number =>
    Math.max(0, Math.ceil(now - (retention.get(table) ?? FOR_EVER) / 1000))
  const run = (sql: string): Promise<void> => database.execute(sql, patience, { settings: SETTINGS })
  for (const summary of SUMMARIES) {
    const [table] = summary
    for (const hours of summaryChunks(touches, table)) await run(summariseSql(summary, hours, expiredBefore(table)))
  }
  for (const batch of batchesFor(touches, now)) await run(totalsSql(batch, now, expiredBefore(deviceEvents)))
  await run(`INSERT INTO ${TOUCHED_HOURS} (record, touched_at) SELECT '${REFRESH}', ${instant(period.now)}`)
}

/**
 * Recomputes the hours that have gained or lost rows since the last refresh. It may be interrupted, and several may
 * run at once: of two results for an hour, that of the later statement stands.
 */
export async function refreshHours(database: Database, patience: Patience): Promise<void> {
  await refresh(database, await readPeriod(database, patience), patience)
}

/** Refreshes until `signal` aborts, unless another sink just has. A failure never stops the sink. */
export async function keepHoursFresh(database: Database, intervalMs: number, signal: AbortSignal): Promise<void> {
  let restMs = intervalMs
  while (!signal.aborted) {
    await pause(restMs, signal)
    const started = performance.now()
    try {
      const period = await readPeriod(database, { signal })
      if (period.now - period.last >= restMs) await refresh(database, period, { signal })
      else continue
    } catch (error) {
      if (!signal.aborted) log.warn({ cause: messageOf(error) }, 'device_hours could not be refreshed')
    }
    restMs = Math.max(intervalMs, Math.min(REST_FACTOR * (performance.now() - started), LONGEST_REST_MS))
  }
}
