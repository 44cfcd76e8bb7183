import { beforeAll, expect, test } from 'vitest'
import { groupProgress } from '../../runtime/kafka/progress.ts'
import { refreshHours } from '../../sinks/hours/refresh.ts'
import { views } from '../../sinks/views/index.ts'
import { cliJson } from '../support/history.ts'
import { mapOdom } from '../support/messages.ts'
import { Pipeline, startPipeline } from '../support/pipeline.ts'

const BEGAN = Math.floor(Date.now() / 1000)
let live: Pipeline
let original: Awaited<ReturnType<typeof contents>>

/** Every view, and the last arrivals that the views read. */
async function contents(pipeline: Pipeline) {
  const all: Record<string, string[]> = {}
  for (const { name, columns } of views) {
    const shown = Object.keys(columns).filter((column) => column !== 'inserted_at')
    // The running hour grows with the clock.
    const where = name === 'device_hours' ? `WHERE hour < toStartOfHour(toDateTime(${BEGAN}))` : ''
    const rows = await pipeline.query(`SELECT toString(tuple(${shown})) AS row FROM ${name} ${where} ORDER BY row`)
    all[name] = rows.map(({ row }) => row)
  }
  all.activity = await pipeline.query(
    'SELECT * REPLACE (toString(arrival) AS arrival) FROM stored_activity FINAL ORDER BY ALL',
  )
  return all
}

async function taskState(pipeline: Pipeline) {
  return Object.fromEntries(
    (await pipeline.records('task-state')).map(({ key, value }) => [key, JSON.parse(`${value}`)]),
  )
}

beforeAll(async () => {
  live = await startPipeline()
  const faults = ['--repeat', '0.1', '--reorder', '0.05', '--corrupt', '0.02', '--mishaps', '20', '--qos', '1']
  const { code, stderr } = await live.cli([
    'simulate',
    '--robots',
    '6',
    '--start',
    '1h',
    '--messages',
    '6000',
    ...faults,
  ])
  expect(code, stderr).toBe(0)
  await live.publish(mapOdom('unset-clock', 1, 5), { topic: 'r/x/unknown', payload: 'hi' })
  await live.settled()
  await live.caughtUp('state', ['events'])
  await refreshHours(live.database, live.patience)
  original = await contents(live)
  for (const name of ['poses', 'tasks', 'devices', 'commands', 'dead_letters'])
    expect(original[name], name).not.toEqual([])
  return live.stop
})

test('a dropped database is rebuilt with every view equal, as a copy and in place', async ({ onTestFinished }) => {
  const ends = async () =>
    (
      await groupProgress(
        live.kafka,
        'none',
        ['raw', 'telemetry', 'events'].map((kind) => live.topic(kind)),
        live.patience,
      )
    ).map(({ end }) => end)
  const endsBefore = await ends()
  await live.execute(`DROP DATABASE ${live.database.name} SYNC`)
  expect(await live.cli(['replay', '--from', '1d'])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/fleetstream migrate/),
  })

  const prefix = `${live.prefix}.copy`
  const copy = new Pipeline({ TOPIC_PREFIX: prefix, CLICKHOUSE_DATABASE: `${live.prefix}_copy` })
  onTestFinished(copy.stop)
  for (const _ of ['fresh', 'again']) {
    expect(await cliJson(live, 'replay', '--into', prefix)).toMatchObject({
      removed: 0,
      into: { database: copy.database.name },
    })
    expect(await contents(copy)).toEqual(original)
  }
  await expect.poll(() => taskState(copy)).toEqual(await taskState(live))
  expect(await ends()).toEqual(endsBefore)

  await live.migrate()
  await cliJson(live, 'replay', '--from', '1d')
  expect(await contents(live)).toEqual(original)
  expect(await cliJson(live, 'audit')).toMatchObject({ missing: 0, unprocessed: 0 })
})

test('a dropped table is named, and comes back with migrate and replay', async () => {
  await live.execute('DROP TABLE stored_device_events SYNC')
  expect(await live.cli(['replay', '--from', '1d'])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/stored_device_events is missing/),
  })
  await live.migrate()
  await cliJson(live, 'replay', '--from', '1d')
  expect(await contents(live)).toEqual(original)
})

test('a copy takes over neither the live pipeline nor a database that is in use', async () => {
  const refusal = async (args: string[], env = {}) => (await live.cli(['replay', '--into', ...args], env)).stderr
  const elsewhere = { CLICKHOUSE_DATABASE: 'elsewhere' }
  expect(await refusal([live.prefix])).toMatch(/must differ/)
  expect(await refusal(['other', '--into-database', live.database.name])).toMatch(/live database/)
  expect(await refusal([`${live.prefix}x`, '--into-database', live.database.name], elsewhere)).toMatch(
    /holds tables already/,
  )
})
