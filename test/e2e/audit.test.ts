import { beforeAll, expect, test } from 'vitest'
import { mapOdom } from '../support/messages.ts'
import { type Pipeline, startPipeline } from '../support/pipeline.ts'

const NOW = Date.now()
let pipeline: Pipeline

beforeAll(async () => {
  pipeline = await startPipeline({ stages: ['bridge', 'process', 'sink'] })
  return pipeline.stop
})

async function audit(...args: string[]) {
  const { code, stdout, stderr } = await pipeline.cli(['audit', '--json', ...args])
  expect(stdout, stderr).not.toBe('')
  return { code, ...JSON.parse(stdout) }
}
const of = (device: string) => ['--device', `orsus/eu/acme/${device}`]

test('every record is stored, a repeat, ignored or a dead letter', async () => {
  await pipeline.execute('ALTER TABLE stored_telemetry ADD CONSTRAINT no_13 CHECK x != 13')
  const [one, two, refused] = [1, 2, 13].map((seq) => mapOdom('mixed', seq, NOW + seq))
  const unsetClock = mapOdom('mixed', 3, 86_400)
  await pipeline.publish(one, two, one, unsetClock, unsetClock, refused, { ...one, payload: '{"seq":' })
  await pipeline.publish({ topic: 'r/mixed/new', payload: 'hi' })
  await pipeline.settled()
  await expect.poll(() => pipeline.count('dead_letters')).toBe(2)

  const counts = { code: 0, repeats: 2, dead_letters: 2, missing: 0, unprocessed: 0 }
  expect(await audit()).toMatchObject({ ...counts, records: 10, stored: 4, ignored: 2 })
  expect(await audit(...of('mixed'))).toMatchObject({ ...counts, records: 7, stored: 3, ignored: 0 })
})

test('deleted rows are listed, and the exit code is 1', async () => {
  const device = 'holes\u202e'
  await pipeline.publish([21, 22, 23, 24].map((seq) => mapOdom(device, seq, NOW + seq)))
  await pipeline.settled()
  const gone = await pipeline.query('SELECT raw_partition, raw_offset FROM poses WHERE x IN (22, 23) ORDER BY x')
  await pipeline.execute('DELETE FROM stored_telemetry WHERE x IN (22, 23)')

  const report = await audit(...of(device))
  expect(report).toMatchObject({ code: 1, stored: 2, missing: 2, missing_rows: { telemetry: 2 } })
  expect(report.missing_records).toMatchObject([
    { ...gone[0], tables: ['telemetry'], topic: mapOdom(device, 0, 0).topic },
    { ...gone[1], tables: ['telemetry'] },
  ])
  expect(await audit('--from', report.missing_to)).toMatchObject({ code: 0, missing: 0 })

  const { code, stdout } = await pipeline.cli(['audit', '--limit', '1', '--from', '2020-01-01'])
  expect(code).toBe(1)
  expect(stdout).toContain('sys/eu/acme/holes\\u202e/telemetry/map_odom\n… and 1 more record')
  expect(stdout).toContain('starts before what Kafka still holds')
  expect(stdout).toContain(`replay --from ${report.missing_from} --to ${report.missing_to}`)
})

test('rows that a stopped sink has yet to store are not missing', async () => {
  await pipeline.stages[2].stop()
  await pipeline.publish([31, 32].map((seq) => mapOdom('late', seq, NOW + seq)))
  await pipeline.bridged()
  await pipeline.caughtUp('decode', ['raw'])
  const report = await audit(...of('late'))
  expect(report).toMatchObject({ code: 0, records: 0 })
  expect(report.unprocessed).toBeGreaterThanOrEqual(2)
})

test('the rows of a dropped table are missing, and rows past their retention are not', async () => {
  await pipeline.execute('DROP TABLE stored_other_messages')
  await pipeline.execute('ALTER TABLE stored_telemetry MODIFY TTL toDateTime(received_at) + toIntervalSecond(1)')
  await pipeline.execute('TRUNCATE TABLE stored_telemetry')
  expect(await audit(...of('mixed'))).toMatchObject({ code: 0, stored: 0, expired: 5, dead_letters: 2 })
  expect(await audit('--topic', 'r/#')).toMatchObject({ code: 1, records: 1, missing_rows: { other_messages: 1 } })
})

test.each([
  [['--from', '2027-01-04T08:00:00'], /zone/],
  [['--from', '1h', '--to', '2h'], /before --to/],
  [['--device', 'amr-7'], /device_key/],
])('%j is refused with its cause', async (args, cause) => {
  expect(await pipeline.cli(['audit', ...args])).toMatchObject({ code: 2, stderr: expect.stringMatching(cause) })
})
