import { afterAll, beforeAll, expect, test } from 'vitest'
import { randomPort } from '../../compose/launcher/ports.ts'
import { mapOdom } from '../support/messages.ts'
import { type Pipeline, startPipeline } from '../support/pipeline.ts'

let pipeline: Pipeline
beforeAll(async () => {
  pipeline = await startPipeline({ stages: [] })
})
afterAll(() => pipeline.stop())

async function status() {
  const { code, stdout, stderr } = await pipeline.cli(['status', '--json'])
  expect(code, stderr).toBe(0)
  const report = JSON.parse(stdout)
  const by = (list: string, key: string) => Object.fromEntries(report[list].map((one: never) => [one[key], one]))
  return { ...report, stages: by('stages', 'stage'), topics: by('topics', 'topic'), tables: by('tables', 'table') }
}

test('a pipeline that never ran has no member, lag or message', async () => {
  const idle = { members: 0, lag_messages: 0, lag_seconds: 0 }
  expect(await status()).toMatchObject({
    bridges: [],
    stages: { decode: idle, state: idle, sink: idle },
    raw: { oldest: null },
    dead_letters: [],
    errors: [],
  })
})

test('lag is counted in messages, and in seconds from the oldest one that waits', async () => {
  await pipeline.start('bridge')
  const poses = Array.from({ length: 40 }, (_, seq) => mapOdom(`robot-${seq % 5}`, seq, Date.now()))
  await pipeline.publish(poses, { topic: poses[0].topic, payload: '{' })
  await pipeline.bridged()
  const records = await pipeline.records('raw')
  const oldest = Math.min(...records.map(({ timestamp }) => timestamp))

  const before = Date.now()
  const { stages, raw, topics } = await status()
  expect(stages.decode).toMatchObject({ members: 0, lag_messages: records.length })
  expect(stages.decode.lag_seconds).toBeGreaterThanOrEqual((before - oldest) / 1000)
  expect(stages.decode.lag_seconds).toBeLessThanOrEqual((Date.now() - oldest) / 1000)
  expect(raw).toEqual({ oldest: new Date(oldest).toISOString(), complete_from: new Date(oldest).toISOString() })
  expect(topics[pipeline.topic('raw')]).toMatchObject({ partitions: 3, messages: records.length })
  const payloadBytes = records.reduce((sum, { value }) => sum + (value?.length ?? 0), 0)
  expect(topics[pipeline.topic('raw')].bytes).toBeGreaterThan(payloadBytes / 20)
  expect(topics[pipeline.topic('raw')].bytes).toBeLessThan(payloadBytes * 5)
  expect(topics[pipeline.topic('telemetry')].bytes).toBe(0)
  expect((await pipeline.cli(['status'])).stdout).toMatch(/^decode +0 +43 +[\d.]+ +not running$/m)
})

test('with the stages at work it shows members, dead letters by reason and tables', async () => {
  await Promise.all([pipeline.start('process'), pipeline.start('sink'), pipeline.start('sink')])
  await pipeline.processed()
  const { bridges, stages, dead_letters, tables } = await status()
  expect(bridges).toMatchObject([{ client_id: `${pipeline.prefix}-bridge`, state: 'connected' }])
  expect(stages).toMatchObject({
    decode: { members: 1, lag_messages: 0, lag_seconds: 0 },
    sink: { members: 2, lag_messages: 0, lag_seconds: 0 },
  })
  expect(dead_letters).toMatchObject([{ reason: 'malformed_json', last_hour: 1, last_day: 1, total: 1 }])
  expect(tables.stored_telemetry.rows).toBeGreaterThanOrEqual(40)
  expect(tables.stored_telemetry.bytes).toBeGreaterThan(0)
})

test('a stopped bridge stays listed until it is retired', async () => {
  await pipeline.stages[0].stop()
  expect((await status()).bridges).toMatchObject([{ state: 'stopped' }])
  expect((await pipeline.cli(['bridge', '--retire'])).code).toBe(0)
  expect((await status()).bridges).toEqual([])
})

test('with one server away it shows the rest, names the server and exits with 1', async () => {
  const nobody = `127.0.0.1:${await randomPort()}`
  const [noKafka, noClickHouse] = await Promise.all([
    pipeline.cli(['status'], { KAFKA_BROKERS: nobody }),
    pipeline.cli(['status', '--json'], { CLICKHOUSE_URL: `http://me:hunter2@${nobody}` }),
  ])
  expect([noKafka.code, noClickHouse.code]).toEqual([1, 1])
  expect(noKafka.stdout).toMatch(/^malformed_json +1 +1 +1 /m)
  expect(noKafka.stderr).toContain(`fleetstream: Kafka at ${nobody} is not available`)
  expect(JSON.parse(noClickHouse.stdout)).toMatchObject({
    stages: { length: 3 },
    errors: [expect.stringContaining(`ClickHouse at http://${nobody} is not available`)],
  })
  expect(noClickHouse.stdout + noClickHouse.stderr).not.toContain('hunter2')
})
