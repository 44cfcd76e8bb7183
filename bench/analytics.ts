import { Argument, Command } from 'commander'
import { table } from '../docs/generate/markdown.ts'
import { clickhouseSettings, type Database, withDatabase } from '../runtime/clickhouse.ts'
import { readSettings } from '../runtime/settings.ts'
import { shutdownSignal } from '../runtime/shutdown.ts'
import { DAY_S, HOUR_S, startOf } from '../sinks/hours/reach.ts'
import { refreshHours } from '../sinks/hours/refresh.ts'
import { HOURS, LABELS, TOUCHED_HOURS } from '../sinks/schema/derived.ts'
import type { Lane } from './contender.ts'
import { type Choice, panelQueries } from './dashboard.ts'
import { migrate, settingsFor } from './fleetstream.ts'
import { figure } from './report.ts'
import { withRig } from './rig.ts'
import type { Measurement } from './state-fleet.ts'
import { insert, time } from './state-views.ts'
import { cpuSeconds } from './usage.ts'

const ROBOTS = 2000
const MONTH_HOURS = 30 * 24
const THIS_HOUR = startOf(HOUR_S, Date.now() / 1000)

/** One row a robot and `period`, numbered by `step`, in the `seconds` that end with the last whole hour. */
function rows(table: string, robots: number, seconds: number, period: number, columns: Record<string, string>): string {
  const values = `number % ${robots} AS robot, intDiv(number, ${robots}) AS step,
    toInt64((${THIS_HOUR - seconds} + step * ${period}) * 1000) AS at`
  return insert(table, (robots * seconds) / period, values, { key_ts: 'ts', ...columns })
}

/** One in 10,000 is lost. */
function poses(database: string, robots: number, seconds: number): string {
  const columns = { stream: "'map_odom'", seq: 'step', has_pose: 'true', x: '20 * sin(step / 20 + robot)', y: 'robot' }
  return `${rows(`${database}.stored_telemetry`, robots, seconds, 1, columns)} WHERE intHash64(number) % 10000 > 0`
}

async function cpuOf({ rig }: Lane, about: string, work: () => Promise<unknown>, runs = 1): Promise<Measurement> {
  const { pid } = rig.servers.clickhouse
  const [cpu, began] = [cpuSeconds(pid), performance.now()]
  for (let run = 0; run < runs; run++) await work()
  const took = (performance.now() - began) / runs
  return [about, `${figure(took)} ms, ${figure((1000 * (cpuSeconds(pid) - cpu)) / runs)} ms of ClickHouse's CPU`]
}

async function mergesDone({ rig }: Lane): Promise<void> {
  while ((await rig.numbers('SELECT count() FROM system.merges'))[0] !== 0) await rig.execute('SELECT sleep(0.5)')
}

/** Every panel of the fleet dashboard over the month, by itself and then all at once, as Grafana asks. */
async function dashboard(lane: Lane, database: Database, about: string, choice: Choice): Promise<Measurement[]> {
  const panels = panelQueries(THIS_HOUR - MONTH_HOURS * HOUR_S, THIS_HOUR, choice)
  const read = ([, sql]: [string, string]): Promise<unknown> =>
    database.rows(sql, lane.rig.patience, { settings: { use_query_condition_cache: 0 } })
  const measurements: Measurement[] = []
  for (const panel of panels) measurements.push(await cpuOf(lane, `${about}: ${panel[0]}`, () => read(panel), 3))
  const together = (): Promise<unknown> => Promise.all(panels.map(read))
  return [...measurements, await cpuOf(lane, `${about}: ${panels.length} panels at once`, together, 3)]
}

async function hours(lane: Lane): Promise<Measurement[]> {
  const { rig, name } = lane
  const statements = [
    `INSERT INTO ${name}.${HOURS} (hour, device_key, protocol, region, tenant_id, device_id, metres, moving, reporting, connected, busy,
       tasks_completed, tasks_failed)
     SELECT ${THIS_HOUR} - ${HOUR_S} * (1 + intDiv(number, ${ROBOTS})), concat('orsus/eu/acme/', id), 'orsus', 'eu', 'acme',
       concat('robot-', toString(number % ${ROBOTS})) AS id, randUniform(0, 3000), randUniform(0, 3001), 3600, 3600, randUniform(0, 3600),
       randUniform(0, 20), randUniform(0, 1.2)
     FROM numbers(${ROBOTS * MONTH_HOURS})`,
    rows(`${name}.stored_device_events`, ROBOTS, 30 * DAY_S, 3 * HOUR_S, {
      kind: "if(step % 2, 'register', 'offline')",
      boot_id: 'toString(intDiv(step + 1, 2))',
    }),
    rows(`${name}.stored_task_events`, ROBOTS, 2 * DAY_S, 180, {
      task_id: 'toString(intDiv(step, 2))',
      status: "multiIf(step % 2 = 0, 'running', intHash32(number) % 30 = 0, 'failed', 'completed')",
    }),
    rows(`${name}.stored_alarms`, ROBOTS, 30 * DAY_S, 6 * HOUR_S, { code: "'E1'", message: "'The path is blocked'" }),
    `INSERT INTO ${name}.${LABELS} (device_id, labels)
     SELECT concat('robot-', toString(number)), map('site', toString(number % 20)) FROM numbers(${ROBOTS})`,
    `DELETE FROM ${name}.${TOUCHED_HOURS} WHERE record = 'device_events'`,
  ]
  for (const statement of statements) await rig.execute(statement)

  const others = await withDatabase(readSettings(clickhouseSettings, settingsFor(lane)), async (database) => {
    const refresh = (): Promise<void> => refreshHours(database, rig.patience)
    await refresh()
    await rig.execute(`TRUNCATE ${name}.${TOUCHED_HOURS}`)
    await rig.execute(poses(name, ROBOTS, HOUR_S))
    await rig.execute(
      `INSERT INTO ${name}.${TOUCHED_HOURS} SELECT 'task_events', hour, device_key, touched_at FROM ${name}.${TOUCHED_HOURS}`,
    )
    await mergesDone(lane)
    await rig.execute('SELECT sleep(2)')
    const busy = await cpuOf(lane, 'A refresh at the end of an hour with a pose a second from every robot', refresh)
    await mergesDone(lane)
    return [
      busy,
      await cpuOf(lane, 'A refresh with nothing to do', refresh, 50),
      ...(await dashboard(lane, database, 'Dashboard', { tenant: 'all', site: 'all' })),
      ...(await dashboard(lane, database, 'Dashboard of one site', { tenant: 'all', site: '37' })),
    ]
  })
  const totals = `sum(distance_m), sum(moving_seconds), sum(busy_seconds) / sum(online_seconds) FROM ${name}.device_hours
    WHERE hour >= now() - INTERVAL 30 DAY`
  return [
    await time(lane, 'A month of `device_hours`, by day', `SELECT toDate(hour) AS day, ${totals} GROUP BY day`),
    await time(lane, 'A month of `device_hours`, by robot', `SELECT device_key, ${totals} GROUP BY device_key`),
    await time(lane, 'A month of `device_sessions`', `SELECT count(), sum(duration_ms) FROM ${name}.device_sessions`),
    await time(lane, "One robot's sessions", `SELECT * FROM ${name}.device_sessions WHERE device_id = 'robot-7'`),
    ...others,
  ]
}

async function gaps(lane: Lane): Promise<Measurement[]> {
  const { rig, name } = lane
  await rig.execute(poses(name, 50, 4 * DAY_S))
  await mergesDone(lane)
  const [robot, hour] = ["device_key = 'orsus/eu/acme/robot-7'", `hour = ${THIS_HOUR - DAY_S}`]
  const filters = {
    'no filter': '1',
    'one robot': robot,
    'one `device_id`': "device_id = 'robot-7'",
    'one hour': hour,
    'one robot and hour': `${robot} AND ${hour}`,
  }
  const measurements: Measurement[] = []
  for (const [about, filter] of Object.entries(filters)) {
    const query = `SELECT * FROM ${name}.sequence_gaps WHERE ${filter}`
    const answer = await rig.database.client.query({
      query,
      format: 'JSON',
      clickhouse_settings: { use_query_condition_cache: 0 },
    })
    const { statistics } = await answer.json()
    const read = `${figure(1000 * (statistics?.elapsed ?? 0))} ms, reading ${statistics?.rows_read.toLocaleString('en-US')} rows`
    measurements.push([`\`sequence_gaps\`, ${about}`, read])
  }
  return measurements
}

/** The same inserts with and without the view that notes their hours. */
async function inserts(lane: Lane): Promise<Measurement[]> {
  const { rig, name } = lane
  const burst = async (about: string): Promise<Measurement> => {
    await rig.execute(`TRUNCATE ${name}.stored_telemetry`)
    return cpuOf(lane, about, () => rig.execute(poses(name, 1000, 50)), 60)
  }
  await rig.execute(`SYSTEM STOP MERGES ${name}.stored_telemetry`)
  await burst('')
  const noted = await burst('An insert of 50,000 poses')
  await rig.execute(`DROP VIEW ${name}.${TOUCHED_HOURS}_from_telemetry`)
  return [noted, await burst('The same without noting its hours')]
}

const parts = { hours, gaps, inserts }
const command = new Command('npm run bench -- analytics')
  .description('Times the derived views, and what keeps `device_hours` fresh, on rows written straight to storage.')
  .addArgument(new Argument('[part...]').choices(Object.keys(parts)))
  .parse()

await withRig(shutdownSignal(), async (rig) => {
  for (const [part, measure] of Object.entries(parts)) {
    if (command.args.length > 0 && !command.args.includes(part)) continue
    const measurements = await rig.withName(async (name) => {
      await migrate({ rig, name, partitions: 1 })
      return measure({ rig, name, partitions: 1 })
    })
    console.log(`\n${table([part, 'Result'], measurements)}`)
  }
})
