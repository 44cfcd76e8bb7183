import { readFileSync } from 'node:fs'
import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { type Choice, fleetDashboard, panelQueries } from '../../bench/dashboard.ts'
import { rounded } from '../../simulator/robot.ts'
import { SIMULATED_PROTOCOLS } from '../../simulator/robots/index.ts'
import { refreshHours } from '../../sinks/hours/refresh.ts'
import { arrive } from '../support/arrivals.ts'
import { mapOdom } from '../support/messages.ts'
import { type Observed, observeFleet } from '../support/observed-fleet.ts'
import { orsusRobot } from '../support/orsus-robot.ts'
import { type Pipeline, startPipeline } from '../support/pipeline.ts'

const SECONDS = 1200
/** The shift spans the turn of an hour. */
const START = (Math.floor(Date.now() / 3_600_000) - 1) * 3_600_000 - 600_000
const END = START + SECONDS * 1000
const MOMENT = Date.parse('2026-11-13T13:02:00Z')

const { robots, arrivals } = observeFleet({
  start: START,
  durationMs: SECONDS * 1000,
  protocols: SIMULATED_PROTOCOLS,
  mishaps: 3,
  repeat: 0.05,
  reorder: 0.05,
  shutDown: true,
})
const siteOf = ({ robot }: Observed) => (robot.account.index % 2 ? "O'Hare" : 'Ghent')
const tenantOf = ({ robot }: Observed) => robot.device.tenant_id || 'rented'
const sum = (some: Observed[], figure: (one: Observed) => number) => some.reduce((total, one) => total + figure(one), 0)
const metres = ({ robot }: Observed) => robot.account.metresDriven
const secondsOnline = ({ robot }: Observed) => SECONDS - robot.account.secondsOffline
const missions = (some: Observed[], ...statuses: string[]) =>
  some.flatMap((one) => [...one.missions]).filter(({ status }) => statuses.includes(status))
const FINISHED = ['completed', 'failed', 'cancelled']

function tally(keys: unknown[]) {
  const counts: Record<string, number> = {}
  for (const key of keys) counts[`${key}`] = (counts[`${key}`] ?? 0) + 1
  return counts
}

function expectNear(found: number, truth: number, share: number, what = '') {
  expect(Math.abs(found / truth - 1), `${what}: ${found} for ${truth}`).toBeLessThan(share)
}

// Beside the fleet: a robot that was upgraded between two tasks and is still online, and one that had an incident.
const [upgraded, amr] = [orsusRobot('upgraded', 'lab'), orsusRobot('amr-7', 'harbour')]
const LATER = END + 60_000
const scripted = [
  upgraded.register('a', 1, { sw_version: 'old', ts: LATER }),
  upgraded.task('t1', 'cancelled', LATER + 100),
  upgraded.register('b', 1, { sw_version: 'new', ts: LATER + 200 }),
  upgraded.task('t2', 'cancelled', LATER + 300),
  upgraded.command('c1', 'lift'),
  upgraded.result('c1', 'accepted'),
  upgraded.command('c2', 'lift'),
  upgraded.result('c1', 'succeeded'),
  ...[1, 2, 6].map((seq) => mapOdom('upgraded', seq, LATER + seq, { tenant: 'lab', x: 100 })),
  { topic: 'sys/eu/lab/upgraded/alarm', payload: 'not JSON' },
].map((message, index) => ({ ...message, at: LATER + index * 100 }))
const incident = [-200, -5, 0].map((second) => ({
  ...amr.task('t', second < 0 ? 'running' : 'failed', MOMENT + second * 1000),
  at: MOMENT + second * 1000,
}))

let pipeline: Pipeline
let folder: string

beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), 'fleetstream-cookbook-'))
  pipeline = await startPipeline({ env: { HOURS_REFRESH: '1d' }, stages: ['process', 'sink'] })
  await arrive(pipeline, [...arrivals, ...scripted])
  await writeFile(
    join(folder, 'a.csv'),
    `device_key,site,customer\n${robots.map((one) => `${one.key},${siteOf(one)},rented\n`).join('')}`,
  )
  expect(await pipeline.cli(['labels', 'import', join(folder, 'a.csv')])).toMatchObject({ code: 0 })
  await refreshHours(pipeline.database, pipeline.patience)
  return () => Promise.all([pipeline.stop(), rm(folder, { recursive: true })])
})

/** A column of the result, by the columns that name a row. */
async function column(sql: string, value: string, ...keys: string[]) {
  const totals: Record<string, number> = {}
  for (const row of await pipeline.query(sql)) {
    const key = `${(keys.length > 0 ? keys : ['device_key']).map((name) => row[name])}`
    totals[key] = (totals[key] ?? 0) + row[value]
  }
  return totals
}

async function expectPerRobot(sql: string, value: string, truth: (one: Observed) => number, share: number) {
  const found = await column(sql, value)
  for (const one of robots) expectNear(found[one.key], truth(one), share, `${value} of ${one.key}`)
}

describe('the Grafana dashboard', () => {
  async function panels(choice: Choice) {
    const results: Record<string, Awaited<ReturnType<Pipeline['query']>>> = {}
    for (const [title, sql] of panelQueries(START / 1000 - 1, LATER / 1000 + 60, choice)) {
      results[title] = await pipeline.query(sql)
    }
    // biome-ignore lint/suspicious/noExplicitAny: a test knows what it selected
    return results as Record<string, any[]>
  }

  test('fills every panel', async () => {
    const shown = await panels({ tenant: 'all', site: 'all' })
    for (const [title, rows] of Object.entries(shown)) expect(rows.length, title).toBeGreaterThan(0)
    expect(shown['Online now']).toEqual([{ online: 1, known: robots.length + 1 }])
    expect(shown['Mission success'][0].success).toBe(
      missions(robots, 'completed').length / missions(robots, 'completed', 'failed').length,
    )
    for (const status of FINISHED) {
      const counted = shown['Missions an hour'].reduce((total, row) => total + row[status], 0)
      expect(counted, status).toBe(await pipeline.count(`tasks WHERE status = '${status}'`))
    }
    expect(shown['Dead letters']).toEqual([{ reason: 'malformed_json', messages: 1 }])
  })

  test('narrows to a tenant and a site', async () => {
    const option = async (index: number, text: string) =>
      (await pipeline.query(fleetDashboard.templating.list[index].query)).find((row) => row.text === text).value
    const shown = await panels({ tenant: await option(0, 'harbour'), site: await option(1, "O'Hare") })
    const chosen = robots.filter((one) => tenantOf(one) === 'harbour' && siteOf(one) === "O'Hare")
    expectNear(shown.Distance[0].metres, sum(chosen, metres), 0.02)
    expectNear(shown.Utilisation[0].busy, sum(chosen, (one) => one.busySeconds) / sum(chosen, secondsOnline), 0.02)
    expect(shown['Offline now'].map(({ robot }) => robot).sort()).toEqual(chosen.map(({ key }) => key))
  })
})

const checks: Record<string, (sql: string) => Promise<void>> = {
  async 'Online now'(sql) {
    expect(await pipeline.query(sql)).toMatchObject([{ device_key: upgraded.key, sw_version: 'new' }])
  },
  async Utilisation(sql) {
    await expectPerRobot(sql, 'hours_online', (one) => secondsOnline(one) / 3600, 0.01)
    await expectPerRobot(sql, 'busy_share', (one) => one.busySeconds / secondsOnline(one), 0.02)
    await expectPerRobot(sql, 'moving_share', (one) => one.robot.account.secondsMoving / secondsOnline(one), 0.06)
  },
  'Daily distance': (sql) => expectPerRobot(sql, 'km', (one) => metres(one) / 1000, 0.02),
  async 'Heat map per site and frame'(sql) {
    const cell = (value: number) => Math.floor(rounded(value) / 2) * 2
    const truth = robots.flatMap((one) => one.places.map(({ x, y }) => [siteOf(one), cell(x), cell(y)]))
    expect(await column(sql, 'robot_seconds', 'site', 'cell_x', 'cell_y')).toEqual({ ...tally(truth), ',100,2': 1 })
  },
  async 'Mission success and duration'(sql) {
    const rows = await pipeline.query(sql)
    expect(rows.map(({ protocol }) => protocol)).toEqual(['iso21423', 'oro', 'orsus'])
    for (const { protocol, success_rate, median_seconds } of rows) {
      const own = robots.filter(({ robot }) => robot.device.protocol === protocol)
      expect(success_rate).toBe(missions(own, 'completed').length / missions(own, 'completed', 'failed').length)
      const durations = own
        .flatMap((one) =>
          missions([one], 'completed').map(
            ({ id, startedAt }) => (one.robot.account.tasks.get(id)?.time ?? 0) - startedAt,
          ),
        )
        .sort((a, b) => a - b)
      expect(median_seconds).toBeCloseTo(durations[durations.length >> 1] / 1000, 1)
    }
  },
  async 'Failure causes'(sql) {
    expect(await column(sql, 'failures', 'cause')).toEqual(tally(missions(robots, 'failed').map(({ error }) => error)))
  },
  async 'Time offline'(sql) {
    const before = Date.now()
    const found = await column(sql, 'seconds_offline')
    for (const { key, robot } of robots) {
      const sinceEnd = found[key] - robot.account.secondsOffline
      expect(sinceEnd, key).toBeGreaterThan((before - END) / 1000 - 3)
      expect(sinceEnd, key).toBeLessThan((Date.now() - END) / 1000 + 3)
    }
    expect(sum(robots, ({ robot }) => robot.account.secondsOffline)).toBeGreaterThan(100)
  },
  'Battery drain': (sql) =>
    expectPerRobot(sql, 'percent_per_hour', (one) => (360_000 * one.drained) / one.drainSeconds, 0.12),
  async 'Localisation loss'(sql) {
    const losses = robots.flatMap(({ key, robot }) => Array(robot.account.localisationLosses).fill(key))
    expect(await column(sql, 'losses')).toEqual(tally(losses))
  },
  async 'Command latency'(sql) {
    const lift = { command_type: 'lift', sent: 2, without_outcome: 1, median_accept_ms: 100, p95_result_ms: 300 }
    expect(await pipeline.query(sql)).toContainEqual(lift)
  },
  async 'An incident'(sql) {
    await arrive(pipeline, incident)
    expect(await pipeline.query(sql)).toEqual([
      { ts: '2026-11-13 13:01:55.000', kind: 'task', summary: 'running t' },
      { ts: '2026-11-13 13:02:00.000', kind: 'task', summary: 'failed t' },
    ])
    await pipeline.execute(`DELETE FROM stored_task_events WHERE device_key = '${amr.key}'`)
  },
  async 'By firmware'(sql) {
    const versions = await pipeline.query('SELECT device_key, sw_version FROM devices')
    const truth = robots.flatMap((one) =>
      missions([one], ...FINISHED).map(() => versions.find(({ device_key }) => device_key === one.key).sw_version),
    )
    expect(await column(sql, 'finished', 'version')).toEqual({ ...tally(truth), old: 1, new: 1 })
  },
  async 'By tenant'(sql) {
    expect(await column(sql, 'robots', 'tenant')).toEqual({ ...tally(robots.map(tenantOf)), lab: 1 })
    const km = await column(sql, 'km', 'tenant')
    for (const tenant of new Set(robots.map(tenantOf))) {
      expectNear(
        km[tenant],
        sum(
          robots.filter((one) => tenantOf(one) === tenant),
          metres,
        ) / 1000,
        0.02,
        tenant,
      )
    }
  },
  async 'Lost telemetry'(sql) {
    expect(await pipeline.query(sql)).toEqual([
      { device_key: upgraded.key, stream: 'map_odom', gaps: 1, records_lost: 3 },
    ])
  },
  async 'An incremental load to Parquet'(sql) {
    const [{ cut }] = await pipeline.query('SELECT now64(3) AS cut')
    const before = await pipeline.count('poses')
    await arrive(pipeline, [{ ...mapOdom('late', 1, START - 86_400_000), at: START }])
    const load = (from: string, to: string) => sql.replace(/'.*?'(.*)'.*?'/, `'${from}'$1'${to}'`)
    expect(await pipeline.count(`(${load('2020-01-01', cut)})`)).toBe(before)
    expect(await pipeline.query(load(cut, '2100-01-01'))).toMatchObject([{ device_id: 'late' }])
    const file = join(folder, 'poses.parquet')
    expect(await pipeline.cli(['query', load(cut, '2100-01-01'), '--output', file])).toMatchObject({ code: 0 })
    expect(readFileSync(file, 'latin1')).toMatch(/^PAR1.*late.*PAR1$/s)
  },
  async 'An incremental dbt model'(sql) {
    const model = sql
      .replace(/{{ source.*?}}/, 'poses')
      .replace('{{ this }}', 'loaded')
      .replace(/{{.*?}}/, '')
    await pipeline.execute(`CREATE TABLE loaded ENGINE = Memory AS ${model.replace(/{%.*%}/s, '')}`)
    await arrive(pipeline, [{ ...mapOdom('later', 1, START - 86_400_000), at: START }])
    const added = `(${model.replace(/{%.*?%}/g, '')}) WHERE event_id NOT IN (SELECT event_id FROM loaded)`
    expect(await pipeline.query(`SELECT device_id FROM ${added}`)).toEqual([{ device_id: 'later' }])
  },
}

const recipes = readFileSync('docs/cookbook.md', 'utf8')
  .split(/^## /m)
  .flatMap((section) => [...section.matchAll(/```sql\n(.*?)```/gs)].map(([, sql]) => [section.split('\n')[0], sql]))

test('every query of the cookbook has a check', () => {
  expect(recipes.map(([title]) => title)).toEqual(Object.keys(checks))
})

test.each(recipes)('%s', (title, sql) => checks[title](sql))
