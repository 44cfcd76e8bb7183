import { afterAll, beforeAll, expect, test } from 'vitest'
import { EXAMPLE_ROOT, EXAMPLE_TIME, orsusExamples } from '../support/orsus-examples.ts'
import { type Pipeline, startPipeline } from '../support/pipeline.ts'

const channels = {
  register: 'uplink',
  heartbeat: 'uplink',
  command: 'downlink',
  result: 'uplink',
  task: 'task/uplink',
  telemetry: 'telemetry/nav_status',
  offline: 'uplink',
}
const on = (channel, payload) => ({ topic: `${EXAMPLE_ROOT}/${channel}`, payload })

let pipeline: Pipeline
const select = (columns, view, order = 'device_ts') =>
  pipeline.query(
    `SELECT ${columns}, toUnixTimestamp64Milli(device_ts) - ${EXAMPLE_TIME} AS ms FROM ${view} ORDER BY ${order}`,
  )

beforeAll(async () => {
  // With no window, storage alone must remove the repeats.
  pipeline = await startPipeline({ env: { DEDUP_WINDOW: '0' } })
  const examples = Object.entries(channels).map(([name, channel]) => on(channel, orsusExamples[name]))
  const alarms = [on('alarm', { code: 'E1', level: 'error', ts: EXAMPLE_TIME }), on('alarm', { code: 'E2' })]
  await pipeline.publish(examples, alarms, examples, alarms, [
    on('downlink', orsusExamples.command.replace('08:00:00Z', '08:00:05Z')),
    on('uplink', orsusExamples.result.replace('08:00:01Z', '08:00:06Z')),
  ])
  await pipeline.settled()
})
afterAll(() => pipeline?.stop())

test('register and heartbeat count once, and every offline counts', async () => {
  const offline = { kind: 'offline', reason: 'connection_lost', on_arrival: 1 }
  const columns = 'device_key, kind, seq, model, capabilities, health, reason, ts = received_at AS on_arrival'
  expect(await select(columns, 'device_events', 'kind')).toMatchObject([
    { kind: 'heartbeat', seq: 2, health: 'ok', ms: 30_000, device_key: 'orsus/eu/acme/SN1234567890' },
    offline,
    offline,
    { kind: 'register', seq: 1, model: 'M1', capabilities: '{"cloud_commands":["nav.mission.start"]}' },
  ])
})

test('a command that was sent again, and its cached result, keep their first times', async () => {
  const columns = "command_id, status, command_type, robot_task_id, message, JSONExtractFloat(params, 'x') AS x"
  expect(await select(columns, 'command_events')).toMatchObject([
    { command_id: 'cmd-example-001', status: 'sent', command_type: 'nav.mission.start', x: 3.2, ms: 0 },
    { status: 'succeeded', robot_task_id: 'mission-example-id', message: 'navigation mission submitted', ms: 1000 },
  ])
})

test('a task event', async () => {
  const columns = "task_id, status, progress_percent, error_msg, JSONExtractString(progress_detail, 'phase') AS phase"
  expect(await select(columns, 'task_events')).toEqual([
    {
      task_id: 'mission-example-id',
      status: 'running',
      progress_percent: 25,
      error_msg: null,
      phase: 'waiting',
      ms: 0,
    },
  ])
})

test('a telemetry record with no pose', async () => {
  const columns = "stream, seq, JSONExtractString(payload, 'relocalization') AS relocalization"
  expect(await select(columns, 'telemetry')).toEqual([
    { stream: 'nav_status', seq: 10, relocalization: 'successful', ms: 0 },
  ])
  expect(await pipeline.count('poses')).toBe(0)
})

test('an alarm counts once if it has a time, and each time if it has none', async () => {
  expect(await select('code, level', 'alarms', 'code')).toEqual([
    { code: 'E1', level: 'error', ms: 0 },
    { code: 'E2', level: '', ms: null },
    { code: 'E2', level: '', ms: null },
  ])
})
