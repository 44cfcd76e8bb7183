import { table } from '../../docs/generate/markdown.ts'
import { Failure } from '../../runtime/errors.ts'
import type { Lane } from '../contender.ts'
import { migrate } from '../fleetstream.ts'
import { figure } from '../report.ts'
import { withRig } from '../rig.ts'
import { median } from '../statistics.ts'
import type { Suite } from '../suite.ts'

const ROBOTS = 200
/** So 50 million poses span 29 days. */
const PERIOD_MS = 10_000
const HOUR_MS = 3_600_000
const INSERT_ROWS = 2_000_000
/** The newest rows come in small inserts that are left unmerged, as they are under a running sink. */
const FRESH_INSERTS = 8
const FRESH_ROWS = 5000
const RUNS = 9

/** Rows as the ORO decoder makes them, numbered in order of time from `first`. */
function insertPoses(database: string, start: number, first: number, count: number): string {
  const at = (expression: string): string => `fromUnixTimestamp64Milli(toInt64(${expression}))`
  return `INSERT INTO ${database}.stored_telemetry (device_key, protocol, device_id, channel, ts, device_ts, key_ts,
      received_at, event_id, raw_partition, raw_offset, version, origin, stream, has_pose, x, y, yaw, frame_id)
    WITH number % ${ROBOTS} AS robot, intDiv(number, ${ROBOTS}) AS step, intHash64(number) AS noise,
      ${start} + step * ${PERIOD_MS} + noise % 10 AS ms, toLowCardinality(concat('amr-', toString(robot))) AS id
    SELECT concat('oro///', id), 'oro', id, 'ros/loc/data2', ${at('ms')} AS time, time, time,
      ${at('ms + 20')}, toInt64(noise), robot % 12, intDiv(number, 12), -toInt64((ms + 20) * 1048576 + robot), 'robot',
      'data2', true, toFloat32(50 + 50 * sin(step / 9 + robot)), toFloat32(50 + 50 * cos(step / 13 + robot)),
      toFloat32(3 * sin(step / 5)), 'map'
    FROM numbers(${first}, ${count})`
}

async function fill({ rig, name }: Lane, start: number, poses: number): Promise<void> {
  const old = Math.max(poses - FRESH_INSERTS * FRESH_ROWS, 0)
  for (let first = 0; first < old; first += INSERT_ROWS) {
    await rig.execute(insertPoses(name, start, first, Math.min(INSERT_ROWS, old - first)))
  }
  await rig.execute(`SYSTEM STOP MERGES ${name}.stored_telemetry`)
  for (let first = old; first < poses; first += FRESH_ROWS) {
    await rig.execute(insertPoses(name, start, first, Math.min(FRESH_ROWS, poses - first)))
  }
}

export interface Queries {
  readonly poses: number
  readonly parts: number
  readonly queries: readonly { name: string; rows: number; ms: number }[]
}

export const queries: Suite<Queries> = {
  about: 'Queries through the `poses` view, over 50 million poses of 200 robots',
  run: ({ messages: poses = 50_000_000, signal }) =>
    withRig(signal, (rig) =>
      rig.withName(async (name) => {
        const end = Math.floor(Date.now() / PERIOD_MS) * PERIOD_MS
        const start = end - Math.floor(poses / ROBOTS) * PERIOD_MS
        await migrate({ rig, name, partitions: 1 })
        await fill({ rig, name, partitions: 1 }, start, poses)
        const middle = end - Math.floor(poses / ROBOTS / 3) * PERIOD_MS
        const during = (from: number, hours: number): string =>
          `FROM ${name}.poses WHERE ts >= fromUnixTimestamp64Milli(${from})
            AND ts < fromUnixTimestamp64Milli(${from + hours * HOUR_MS})`
        const perHour = HOUR_MS / PERIOD_MS
        const asked: [string, string, number][] = [
          ["One robot's hour", `SELECT 1 AS n, ts, x, y ${during(middle, 1)} AND device_id = 'amr-7' ORDER BY ts`, 1],
          [
            "The fleet's last hour",
            `SELECT count() AS n, device_id, argMax((x, y), ts) ${during(end - HOUR_MS, 1)} GROUP BY device_id`,
            ROBOTS,
          ],
          [
            "A day's heat map",
            `SELECT count() AS n, floor(x / 2) AS i, floor(y / 2) AS j ${during(middle, 24)} GROUP BY i, j`,
            24 * ROBOTS,
          ],
        ]
        const results = []
        for (const [title, sql, robotHours] of asked) {
          const times: number[] = []
          for (let run = 0; run < RUNS; run++) {
            const began = performance.now()
            const settings = { use_query_condition_cache: 0 } as const
            const answer = await rig.database.rows<{ n: number }>(sql, rig.patience, { settings })
            times.push(performance.now() - began)
            const rows = answer.reduce((sum, { n }) => sum + Number(n), 0)
            if (rows !== robotHours * perHour) throw new Failure(`${title} covers ${rows} poses.`)
          }
          results.push({ name: title, rows: robotHours * perHour, ms: median(times) })
        }
        const [parts = 0] = await rig.numbers(
          `SELECT count() FROM system.parts WHERE active AND database = '${name}' AND table = 'stored_telemetry'`,
        )
        return { poses, parts, queries: results }
      }),
    ),
  show: ({ poses, parts, queries }) =>
    table(
      [`Of ${figure(poses)} poses in ${parts} parts`, 'Poses that match', 'Milliseconds'],
      queries.map(({ name, rows, ms }) => [name, figure(rows), figure(ms)]),
    ),
}
