import { connectAsync } from 'mqtt'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { eventually } from '../support/eventually.ts'
import { action, at, isoRobot } from '../support/iso-robot.ts'
import { type Pipeline, startPipeline } from '../support/pipeline.ts'

const T = Date.now() - 3_600_000
let pipeline: Pipeline

const rowsOf = (view: string, id: string, columns = '*') =>
  pipeline.query(`SELECT ${columns} FROM ${view} WHERE device_id = {id:String} ORDER BY ALL`, { id })

async function send(...messages: Parameters<Pipeline['publish']>) {
  await pipeline.publish(...messages)
  await pipeline.settled()
}

// These robots spoke before the bridge first subscribed, so all that it hears of them is the broker's replay.
beforeAll(async () => {
  pipeline = await startPipeline({ env: { DEDUP_WINDOW: '0' }, stages: [] })
  const [healthy, crashed, left] = ['healthy', 'crashed', 'left'].map(isoRobot)
  await pipeline.publish(
    [healthy.identity(T), healthy.status(T, 'MODE_AUTO'), healthy.on('batteryStatus', T, { batterySoc: 0.5 })],
    [healthy.request('old', T), healthy.answer('old', T + 9000, 4, 'SUCCEEDED')],
    [crashed.will, crashed.identity(T), crashed.status(T, 'MODE_AUTO')],
    [left.status(T, 'OFFLINE'), left.identity(T - 1000)],
  )
  await pipeline.start('run')
  await pipeline.settled()
})
afterAll(() => pipeline?.stop())

test('a retained will beats a retained status, and replays give no times of arrival', async () => {
  expect(await pipeline.query('SELECT device_id, online, last_seen, model FROM devices ORDER BY ALL')).toEqual([
    { device_id: 'crashed', online: false, last_seen: null, model: 'L300' },
    { device_id: 'healthy', online: true, last_seen: null, model: 'L300' },
    { device_id: 'left', online: false, last_seen: null, model: 'L300' },
  ])
  expect(await rowsOf('commands', 'healthy')).toMatchObject([
    { status: 'succeeded', task_status: 'completed', sent_at: null, result_ms: null },
  ])
})

test('a crash, a reconnect that republishes the old status, and an orderly exit', async () => {
  const bot = isoRobot('bot')
  const state = [bot.identity(T), bot.status(T, 'MODE_AUTO', 'IDLE'), bot.answer('job', T + 2, 3, 'EXECUTING')]
  await pipeline.publish(bot.request('job', T), state)
  const will = { ...bot.will, payload: Buffer.from(bot.will.payload as string), qos: 1 } as const
  const connection = await connectAsync(pipeline.env.MQTT_URL ?? '', { will, reconnectPeriod: 0 })
  connection.stream.destroy()
  await eventually(async () => expect(await rowsOf('devices', 'bot')).toMatchObject([{ online: false }]))
  await send(bot.erase('disconnection'))
  expect(await rowsOf('devices', 'bot')).toMatchObject([{ online: false }])
  expect(await rowsOf('tasks', 'bot')).toMatchObject([{ status: 'running', needs_reconcile: true }])

  await send(state)
  expect(await rowsOf('devices', 'bot')).toMatchObject([
    { online: true, health: '["MODE_AUTO","IDLE"]', sw_version: 'nav 2.4', device_type: 'IMR' },
  ])
  expect([await rowsOf('telemetry', 'bot'), await rowsOf('task_events', 'bot')]).toMatchObject([[{}], [{}]])

  const failure = [action('ABORTED', { reason: 'TIMEOUT', message: 'door stayed shut' })]
  const goodbye = bot.status(T + 9, 'OFFLINE')
  await send(
    bot.answer('job', T + 8, 4, 'ABORTED', failure),
    bot.erase('request/job'),
    goodbye,
    goodbye,
    bot.erase('identity'),
  )
  expect(await rowsOf('devices', 'bot')).toMatchObject([{ online: false, model: 'L300' }])
  expect(await rowsOf('tasks', 'bot')).toMatchObject([
    { task_type: 'move', status: 'failed', error_msg: 'door stayed shut', needs_reconcile: false, duration_ms: 6 },
  ])
  expect(await rowsOf('commands', 'bot')).toMatchObject([
    {
      command_type: 'move',
      status: 'failed',
      error_code: 'TIMEOUT',
      task_status: 'failed',
      result_ms: expect.any(Number),
    },
  ])
  const events = await pipeline.query("SELECT kind FROM device_events WHERE device_id = 'bot' ORDER BY ts")
  expect(events.map(({ kind }) => kind)).toEqual(['register', 'online', 'offline', 'online', 'offline'])
})

test('statuses of one millisecond are ordered by their counter', async () => {
  const bot = isoRobot('quick')
  const steps = ['RECEIVED', 'ACCEPTED', 'EXECUTING']
  const answers = [...'abcdefgh'].flatMap((id) => steps.map((word, seq) => bot.answer(id, T, seq, word)))
  await send(answers.reverse(), bot.answer('z', T, 2, 'ACCEPTED'), bot.answer('z', T, 1, 'RECEIVED'), [
    bot.on('odometry', T, { pose: at(1, 2) }, false),
    bot.on('globalPlan', T, { globalPlan: [at(1, 2)] }),
  ])
  expect(await rowsOf('commands', 'quick', 'status, task_status')).toEqual([
    { status: 'accepted', task_status: 'pending' },
    ...Array(8).fill({ status: 'running', task_status: 'running' }),
  ])
  await pipeline.caughtUp('state', ['events'])
  const records = await pipeline.records('task-state')
  const latest = new Map(records.map(({ key, value }) => [key, JSON.parse(`${value}`).status]))
  expect([...'abcdefgh'].map((id) => latest.get(`iso21423///quick/${id}`))).toEqual(Array(8).fill('running'))
})

test('a new subscription replays everything, and changes nothing', async () => {
  const views = ['devices', 'tasks', 'commands', 'device_events', 'telemetry', 'batteries', 'paths', 'dead_letters']
  const snapshot = () => Promise.all(views.map((view) => pipeline.query(`SELECT * FROM ${view} ORDER BY ALL`)))
  const [before, records] = [await snapshot(), (await pipeline.records('raw')).length]
  await pipeline.start('bridge', { MQTT_CLIENT_ID: 'second', MQTT_TOPICS: '/ISO_21423/#' })
  await eventually(async () => expect((await pipeline.records('raw')).length).toBe(records + 22))
  await pipeline.processed()
  const after = await snapshot()
  expect(after.map((rows) => rows.length)).toEqual(before.map((rows) => rows.length))
  expect(after.slice(0, 3)).toEqual(before.slice(0, 3))
})
