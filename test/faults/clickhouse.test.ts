import { afterAll, beforeAll, expect, test } from 'vitest'
import { eventually } from '../support/eventually.ts'
import { mapOdom } from '../support/messages.ts'
import { privateServers } from '../support/servers.ts'
import { Load } from './load.ts'
import { advances, expectRunning, fallsBehind, progressOf } from './observe.ts'
import { proxyTo, setUp } from './scene.ts'

const startClickHouse = () => privateServers({ clickhouse: {} })
let servers: Awaited<ReturnType<typeof startClickHouse>>
beforeAll(async () => {
  servers = await startClickHouse()
})
afterAll(() => servers.stop())

test('ClickHouse killed, frozen, cut off and overloaded is waited out, with no commit and no dead letter', async (context) => {
  const { clickhouse } = servers
  const { pipeline } = await setUp(context, { CLICKHOUSE_URL: clickhouse.url })
  const proxy = await proxyTo(context, clickhouse.url)
  const run = await pipeline.start('run', { CLICKHOUSE_URL: proxy.url })
  const load = new Load(pipeline, { corrupt: 0 })

  /** `cause` is what the sink should give as its reason to wait. */
  async function outage(begin: () => unknown, cause: RegExp | undefined, end: () => unknown) {
    await advances(pipeline, 'sink')
    const waits = run.logs(/^waiting for ClickHouse/).length
    await begin()
    if (cause) expect((await run.logged(/^waiting for ClickHouse/, waits + 1)).cause).toMatch(cause)
    // An insert that was answered just before may still be committed.
    await fallsBehind(pipeline, 'sink', 100)
    const { committed, lag } = await progressOf(pipeline, 'sink')
    await fallsBehind(pipeline, 'sink', lag + 100)
    expect(await progressOf(pipeline, 'sink')).toMatchObject({ committed })
    await end()
  }

  await outage(
    () => clickhouse.kill(),
    /socket hang up|ECONNRESET|EPIPE/,
    () => clickhouse.restart(),
  )
  await outage(
    () => clickhouse.freeze(),
    undefined,
    () => clickhouse.thaw(),
  )
  await outage(
    () => {
      // Only an insert's rows make a chunk of this size.
      proxy.toServer = (chunk) => (chunk.length > 1500 ? chunk.subarray(0, -50) : chunk)
    },
    /socket hang up|ECONNRESET|EPIPE/,
    () => {
      expect(proxy.cuts).toBeGreaterThan(1)
      proxy.toServer = undefined
    },
  )
  await outage(
    () => pipeline.execute('ALTER TABLE stored_telemetry MODIFY SETTING parts_to_throw_insert = 1'),
    /Too many parts/,
    () => pipeline.execute('ALTER TABLE stored_telemetry RESET SETTING parts_to_throw_insert'),
  )

  await load.expectStored({ exactReceipts: true })
  expectRunning([run])
  expect(await pipeline.records('dead-letters')).toEqual([])
})

test('of 1,000 rows, the one that ClickHouse refuses is a dead letter and 999 land', async (context) => {
  const { pipeline } = await setUp(context, { CLICKHOUSE_URL: servers.clickhouse.url })
  await pipeline.execute('ALTER TABLE stored_telemetry ADD CONSTRAINT not_617 CHECK x != 617')
  await Promise.all([pipeline.start('bridge'), pipeline.start('process')])
  await pipeline.publish(Array.from({ length: 1000 }, (_, seq) => mapOdom('picky', seq, Date.UTC(2025, 0, 6) + seq)))
  await pipeline.bridged()
  await pipeline.caughtUp('decode', ['raw'])

  // It starts last, so that all the rows meet in one insert.
  await pipeline.start('sink')
  await eventually(async () => expect(await pipeline.count('dead_letters')).toBeGreaterThan(0))
  await pipeline.processed()
  expect(await pipeline.query('SELECT count() AS n, countIf(x = 617) AS refused FROM poses')).toEqual([
    { n: 999, refused: 0 },
  ])
  expect(await pipeline.count('telemetry')).toBe(999)
  expect(await pipeline.query('SELECT reason, detail, device_id FROM dead_letters')).toEqual([
    { reason: 'refused_by_clickhouse', detail: expect.stringContaining('not_617'), device_id: 'picky' },
  ])
})
