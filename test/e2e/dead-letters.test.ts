import { beforeAll, expect, test } from 'vitest'
import { audit } from '../../history/audit.ts'
import { redrive } from '../../history/dead-letters.ts'
import { replay } from '../../history/replay.ts'
import { reject } from '../../processors/decoder.ts'
import { arrival, changedDecoders, cliJson, jobOn, writeRaw } from '../support/history.ts'
import { mapOdom } from '../support/messages.ts'
import { type Pipeline, startPipeline } from '../support/pipeline.ts'

const T = Date.now() - 3_600_000
let pipeline: Pipeline

beforeAll(async () => {
  pipeline = await startPipeline({ stages: ['process', 'sink'] })
  return pipeline.stop
})

const key = (device: string) => `orsus/eu/acme/${device}`
const pose = (device: string, seq: number) => arrival(mapOdom(device, seq, T + seq), T + seq)

async function stored(device: string) {
  const column = async (name: string, view: string) =>
    (await pipeline.query(`SELECT ${name} AS value FROM ${view} WHERE device_id = '${device}' ORDER BY 1`)).map(
      ({ value }) => value,
    )
  return { xs: await column('x', 'poses'), letters: await column('reason', 'dead_letters') }
}

test('list filters by reason, topic and time, and a payload cannot act on the terminal', async () => {
  const nasty = '\x1b]0;owned\x07\u009b2J\r\nfake line'
  const { topic } = mapOdom("it's", 0, 0)
  const bytes = Buffer.from([0xff, 0x00])
  await writeRaw(
    pipeline,
    arrival({ topic, payload: nasty }, T + 1),
    arrival({ topic: 'r/bot/ros/loc/data2', payload: bytes }, T + 2),
  )
  await pipeline.processed()

  const { stdout } = await pipeline.cli(['dead-letters', 'list'])
  expect(stdout).toContain('\\u001b]0;owned\\u0007\\u009b2J\\u000d\\u000afake line')
  expect(stdout).toContain('hex ff00')
  expect(stdout).toContain('2 dead letters')
  expect(stdout.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u)

  const list = (...args: string[]) => cliJson(pipeline, 'dead-letters', 'list', ...args)
  expect(await list('--topic', "sys/+/+/it's/#")).toMatchObject({ topic, reason: 'malformed_json', payload: nasty })
  expect(await list('--reason', 'malformed_protobuf')).toMatchObject({ payload: { base64: '/wA=' } })
  expect(await list('--to', new Date(T + 2).toISOString())).toMatchObject({
    topic,
    received_at: new Date(T + 1).toISOString(),
  })
})

test('redrive stores the rows once the decoder is fixed, and doubles nothing before or after', async () => {
  const device = key('bug')
  await writeRaw(pipeline, pose('bug', 1), pose('bug', 2), pose('bug', 3))
  const buggy = changedDecoders((one) => (one.values.x === 2 ? [one] : reject('decoder_failed', 'a bug')))
  await replay(...jobOn(pipeline, buggy), { from: T, device })
  const broken = { xs: [2], letters: ['decoder_failed', 'decoder_failed'] }
  expect(await stored('bug')).toEqual(broken)

  expect(await redrive(...jobOn(pipeline, buggy), { device })).toMatchObject({ read: 2, removed: 0, remaining: 2 })
  expect(await stored('bug')).toEqual(broken)

  const args = ['dead-letters', 'redrive', '--reason', 'decoder_failed']
  expect(await cliJson(pipeline, ...args)).toMatchObject({ read: 2, written: 2, removed: 2, remaining: 0, gone: 0 })
  expect(await pipeline.cli(args)).toMatchObject({ code: 0, stdout: 'No dead letters match.\n' })
  expect(await stored('bug')).toEqual({ xs: [1, 2, 3], letters: [] })
  expect(await pipeline.count('dead_letters')).toBe(2)
})

test("a refused row's letter stays while it is refused, also beside an older value, and goes when it lands", async () => {
  const device = key('refused')
  const letters = ['refused_by_clickhouse']
  await pipeline.execute('ALTER TABLE stored_telemetry ADD CONSTRAINT no_13 CHECK x != 13')
  await writeRaw(pipeline, pose('refused', 12), pose('refused', 13))
  expect(await replay(...jobOn(pipeline), { from: T, device })).toMatchObject({ removed: 0 })
  expect(await stored('refused')).toEqual({ xs: [12], letters })

  const all13 = changedDecoders((one) => [{ ...one, values: { ...one.values, x: 13 } }])
  await replay(...jobOn(pipeline, all13), { from: T, device })
  expect(await redrive(...jobOn(pipeline, all13), { device })).toMatchObject({ removed: 0, remaining: 2 })

  await pipeline.execute('ALTER TABLE stored_telemetry DROP CONSTRAINT no_13')
  expect(await redrive(...jobOn(pipeline), { device })).toMatchObject({ removed: 2, remaining: 0 })
  expect(await stored('refused')).toEqual({ xs: [12, 13], letters: [] })
})

test('a row too large for Kafka is a dead letter to replay and audit, and its repeat is a repeat', async () => {
  const device = key('large')
  await writeRaw(pipeline, pose('large', 1), pose('large', 1))
  await pipeline.processed()
  await pipeline.execute(`DELETE FROM stored_telemetry WHERE device_id = 'large'`)
  const huge = changedDecoders((one) => [{ ...one, values: { ...one.values, payload: 'x'.repeat(18 * 2 ** 20) } }])
  for (const _ of [1, 2])
    expect(await replay(...jobOn(pipeline, huge), { from: T, device })).toMatchObject({ removed: 0 })
  expect(await stored('large')).toEqual({ xs: [], letters: ['too_large'] })
  expect(await audit(...jobOn(pipeline, huge), { device })).toMatchObject({ dead_letters: 1, repeats: 1, missing: 0 })
})
