import * as fc from 'fast-check'
import { afterEach, beforeAll, describe, expect, test } from 'vitest'
import { CustomDataMessage, Echo } from '../../proto/oro/messages.ts'
import { MQTT_HEADER } from '../../proto/raw.ts'
import { deliver, Outbox } from '../../runtime/kafka/producer.ts'
import { describeTopic } from '../../runtime/kafka/topics.ts'
import { mapOdom } from '../support/messages.ts'
import { orsusRobot } from '../support/orsus-robot.ts'
import { type Message, type Pipeline, startPipeline } from '../support/pipeline.ts'
import { histories, messagesOf, modelTasks } from '../support/task-model.ts'
import { expectSameTasks, stateSettled, viewTasks } from '../support/task-state.ts'

const T = Date.now() - 3_600_000
let pipeline: Pipeline

// With the window off, every repeat reaches storage and the state stage.
beforeAll(async () => {
  pipeline = await startPipeline({ env: { DEDUP_WINDOW: '0' } })
  return pipeline.stop
})

async function send(...messages: (Message | Message[])[]) {
  await pipeline.publish(...messages)
  await stateSettled(pipeline)
}

/** Stores what a bridge does when the broker replays these retained messages to it. */
async function replayRetained(...messages: Message[]) {
  const outbox = new Outbox(await describeTopic(pipeline.kafka, pipeline.topic('raw'), pipeline.patience))
  const now = Date.now()
  for (const [index, { topic, payload }] of messages.entries()) {
    const value = Buffer.from(typeof payload === 'string' ? payload : JSON.stringify(payload))
    const header = { key: MQTT_HEADER, value: `qos=1;retain=1;dup=0;receipt=r${now}-${index}` }
    outbox.append(0, now, Buffer.from(topic), value, [header])
  }
  await deliver(pipeline.kafka, [outbox], pipeline.patience)
  await stateSettled(pipeline)
}

const rowsOf = (view: string, device: string) =>
  pipeline.query(`SELECT * FROM ${view} WHERE device_id = {device:String} ORDER BY ALL`, { device })
const device = async (id: string) => (await rowsOf('devices', id))[0]
const oroState = (id: string, payload: string) => ({ topic: `r/${id}/state`, payload })
const oroPair = (id: string, key: string, value: string) => ({
  topic: `r/${id}/custom`,
  payload: CustomDataMessage.encode({ key_value_payload: { pairs: [{ key, value }] } }),
})

describe('tasks, in the view and the topic', () => {
  afterEach(() => expectSameTasks(pipeline))

  test('an ending stays, in every order and with repeats, and omitted fields are kept', async () => {
    const bot = orsusRobot('orders')
    const orders = ['012', '021', '102', '120', '201', '210']
    const reports = (id: string) => [
      bot.task(id, 'running', T, { task_type: 'navigation', command_id: 'c', progress_percent: 10 }),
      bot.task(id, 'completed', T + 1000, { progress_percent: 100 }),
      bot.task(id, 'running', T + 2000, { progress_percent: 99 }),
    ]
    await send(...orders.map((order) => [...order, ...order].map((index) => reports(order)[Number(index)])))
    const done = { status: 'completed', progress_percent: 100, task_type: 'navigation', command_id: 'c' }
    expect(await rowsOf('tasks', bot.id)).toMatchObject(
      orders.map((task_id) => ({ task_id, ...done, duration_ms: 1000 })),
    )
  })

  test('a clock in 1970 or far ahead freezes nothing, and its repeats undo nothing', async () => {
    const bot = orsusRobot('clocks')
    const progress = (id: string, time: number, progress_percent: number) =>
      bot.task(id, 'running', time, { progress_percent })
    const early = Array.from({ length: 12 }, (_, step) => progress('1970', 5000 + step, step))
    await send(early, early.slice(0, 3), progress('future', Date.UTC(2099, 0), 1))
    await send(progress('future', Date.now(), 2))
    expect(await rowsOf('tasks', bot.id)).toMatchObject([
      { task_id: '1970', progress_percent: 11 },
      { task_id: 'future', progress_percent: 2 },
    ])
  })

  test('of reports with one time, the furthest wins', async () => {
    const bot = orsusRobot('hasty')
    const ids = [...'abcdefgh']
    const reports = (id: string) => [
      ...[30, 50.5, 50, undefined, -1].map((progress_percent) => bot.task(id, 'running', T, { progress_percent })),
      bot.task(id, 'pending', T, { progress_percent: 0 }),
    ]
    await send(...ids.map(reports), bot.task('a', 'stopping', T))
    expect(await rowsOf('tasks', bot.id)).toMatchObject(
      ids.map((id) => ({ status: id === 'a' ? 'stopping' : 'running', progress_percent: 50.5 })),
    )
  })

  test('a reboot casts doubt on a running task, until it ends', async () => {
    const bot = orsusRobot('interrupted')
    await send(bot.register('a'), bot.task('t', 'running', T), bot.register('b'), bot.task('t', 'running', T))
    expect(await rowsOf('tasks', bot.id)).toMatchObject([
      { status: 'running', needs_reconcile: true, finished_at: null },
    ])
    await send(bot.task('t', 'completed', T + 5))
    expect(await rowsOf('tasks', bot.id)).toMatchObject([
      { status: 'completed', needs_reconcile: false, duration_ms: 5 },
    ])
  })

  test('ORO missions are tasks', async () => {
    const mission = (missionId: string, more: object) =>
      oroPair('missionary', 'mission_tracking', JSON.stringify({ missionId, label: 'tour', startTs: T, ...more }))
    await send(
      [mission('m1', { state: 'Executing' }), mission('m1', { state: 'Aborted', endTs: T + 9000 })],
      [mission('m2', { state: 'Starting' }), mission('m2', { state: 'Executing', completedPercent: 0.5 })],
      oroState('missionary', '0|key'),
    )
    expect(await rowsOf('tasks', 'missionary')).toMatchObject([
      { protocol: 'oro', task_id: 'm1', task_type: 'tour', status: 'failed', duration_ms: 9000 },
      { task_id: 'm2', status: 'running', progress_percent: 50, needs_reconcile: true },
    ])
  })

  test('a retained report with no time gives way to a live one, unless it is an ending', async () => {
    const bot = orsusRobot('retaining')
    await send(bot.task('t1', 'running', undefined), bot.task('t2', 'running', undefined))
    await replayRetained(
      ...['pending', 'completed', 'running'].map((status, at) => bot.task(`t${at + 1}`, status, undefined)),
    )
    expect((await rowsOf('tasks', bot.id)).map(({ status }) => status)).toEqual(['running', 'completed', 'running'])
  })

  test('random histories, shuffled and repeated, end as a plain model says', async () => {
    const fleet = await fc.sample(histories(T, 30), { seed: 5, numRuns: 200 })
    const messages = fleet.map((arrivals, index) => messagesOf(orsusRobot(`random-${index}`), arrivals))
    // In two parts, so that the stage also resumes tasks that it has written.
    await send(...messages.map((all) => all.slice(0, all.length >> 1)))
    await send(...messages.map((all) => all.slice(all.length >> 1)))
    const found = await viewTasks(pipeline)
    for (const [index, arrivals] of fleet.entries()) {
      const tasks = found.filter(({ device_id }) => device_id === `random-${index}`)
      expect(tasks, JSON.stringify(arrivals)).toMatchObject(modelTasks(arrivals))
    }
    expect(found.filter((task) => task.needs_reconcile).length).toBeGreaterThan(20)
  })
})

describe('commands', () => {
  test('show the furthest status, and that of the task', async () => {
    const bot = orsusRobot('commanded')
    const submitted = (id: string) => bot.result(id, 'succeeded', { robot_task_id: `task-${id}` })
    await send(
      [bot.command('c1'), bot.result('c1', 'accepted'), submitted('c1'), bot.task('task-c1', 'failed', T)],
      [bot.command('c2'), bot.task('task-c2', 'failed', T), submitted('c2')],
      [bot.command('c3'), bot.command('c3')],
      [bot.command('c4'), bot.result('c4', 'timeout'), bot.result('c4', 'running')],
      [bot.result('c5', 'succeeded'), bot.result('c5', 'failed', { error_code: 'E7' }), bot.result('c5', 'succeeded')],
      [bot.command('c6'), bot.task('other', 'running', T, { command_id: 'c6' }), bot.result('', 'rejected')],
      { topic: 'r/commanded/in_cmd', payload: '7|' },
      {
        topic: 'r/commanded/echo',
        payload: Echo.encode({ topic: 'r/commanded/in_cmd', time_stamp: T, string_payload: '7|' }),
      },
    )
    const number = expect.any(Number)
    const found = await rowsOf('commands', bot.id)
    expect(found).toMatchObject([
      { protocol: 'oro', command_type: 'ping', status: 'accepted', accept_ms: number },
      { command_id: 'c1', status: 'succeeded', task_status: 'failed', accept_ms: number, result_ms: number },
      { command_id: 'c2', status: 'succeeded', task_status: 'failed', command_type: 'nav.mission.start' },
      { command_id: 'c3', status: 'sent', task_status: null, accept_ms: null, result_ms: null },
      { command_id: 'c4', status: 'timeout', result_ms: null },
      { command_id: 'c5', status: 'failed', error_code: 'E7', sent_at: null, result_ms: null },
      { command_id: 'c6', status: 'sent', task_status: 'running', robot_task_id: 'other' },
    ])
    await send(bot.result('c2', 'accepted'))
    expect(await rowsOf('commands', bot.id)).toEqual(found)
  })
})

describe('devices', () => {
  test('follow wills, heartbeats and boots', async () => {
    const [twice, rebooted, repeated, back] = ['twice', 'rebooted', 'repeated', 'back'].map((id) => orsusRobot(id))
    await send(
      [twice.register('a'), twice.will('a'), twice.heartbeat('a', 2), twice.will('a')],
      [rebooted.register('a', 1, { sw_version: '1', model: 'M1' }), rebooted.heartbeat('a', 9)],
      [rebooted.register('b', 1, { sw_version: '2' }), rebooted.will('a'), rebooted.heartbeat('a', 10)],
      [repeated.heartbeat('a', 5), repeated.will('a'), repeated.heartbeat('a', 5), repeated.heartbeat('a', 4)],
      [back.register('a'), back.will('a'), back.heartbeat('a', 2, { health: 'ok' })],
      [orsusRobot('back', 'other').will('z'), mapOdom('silent', 1, T), orsusRobot('only-commanded').command('c')],
    )
    expect(await device('twice')).toMatchObject({ online: false, boot_id: 'a' })
    expect(await device('rebooted')).toMatchObject({ online: true, boot_id: 'b', sw_version: '2', model: 'M1' })
    expect(await device('repeated')).toMatchObject({ online: false })
    expect(await rowsOf('devices', 'back')).toMatchObject([
      { device_key: 'orsus/eu/acme/back', region: 'eu', tenant_id: 'acme', online: true, health: 'ok' },
      { device_key: 'orsus/eu/other/back', online: false, boot_id: '', last_seen: null },
    ])
    expect(await device('silent')).toMatchObject({ online: null, last_seen: expect.any(String) })
    expect(await device('only-commanded')).toBeUndefined()
  })

  test('an ORO will keeps the version and host name, and only live data overrules it', async () => {
    const [online, will] = ['1|key|4.2.0|dock-7', '0|key']
    await send(
      [oroState('gone', online), oroState('gone', will), { topic: 'r/gone/in_cmd', payload: '1|' }],
      [oroState('late', online), oroState('late', will), oroPair('late', 'battery', '1')],
      [oroState('left', '0|key|4.2.0|dock-7'), oroPair('left', 'battery', '1')],
    )
    expect(await device('gone')).toMatchObject({ online: false, sw_version: '4.2.0', hostname: 'dock-7' })
    expect(await device('late')).toMatchObject({ online: true })
    expect(await device('left')).toMatchObject({ online: false })
  })

  test('a retained replay sets online and leaves last_seen', async () => {
    await send(oroState('replayed', '1|key|1|host'))
    const { last_seen } = await device('replayed')
    await replayRetained(oroState('replayed', '0|key'), orsusRobot('unheard').heartbeat('a', 3))
    expect(await device('replayed')).toMatchObject({ online: false, last_seen })
    expect(await device('unheard')).toMatchObject({ online: true, boot_id: 'a', last_seen: null })
    await replayRetained(oroState('replayed', '1|key|2|host'))
    expect(await device('replayed')).toMatchObject({ online: true, last_seen, sw_version: '2' })
  })

  test('where the will has a topic of its own, its replay beats that of the status, until a live status', async () => {
    let arrival = Date.now()
    const store = (channel: string, kind: string, origin: string) =>
      pipeline.execute(`INSERT INTO stored_device_events (device_key, protocol, device_id, channel, kind, origin, event_id, version)
        SELECT 'iso21423///amr', 'iso21423', 'amr', '${channel}', '${kind}', '${origin}', ${++arrival}, -bitShiftLeft(toInt64(${arrival}), 20)`)
    await store('disconnection', 'offline', 'retained_by_receipt')
    await store('status', 'online', 'retained_by_receipt')
    expect(await device('amr')).toMatchObject({ online: false })
    await store('status', 'online', 'robot')
    await store('status', 'online', 'retained_by_receipt')
    expect(await device('amr')).toMatchObject({ online: true })
  })

  test('heartbeats are read from their summary, which follows deletion and retention', async () => {
    const bot = orsusRobot('edited')
    await send(bot.heartbeat('a', 1, { health: 'old' }), bot.will('a'), bot.heartbeat('a', 2), bot.heartbeat('b', 1))
    await pipeline.execute(`DELETE FROM stored_device_events WHERE device_id = 'edited' AND boot_id = 'b'`)
    expect(await device(bot.id)).toMatchObject({ online: true, boot_id: 'a' })
    await pipeline.execute(`ALTER TABLE stored_device_events
      MODIFY TTL toDateTime(received_at) - INTERVAL 1 DAY WHERE device_id = 'edited' AND ifNull(seq, 0) = 2 SETTINGS mutations_sync = 1`)
    expect(await device(bot.id)).toMatchObject({ online: false, health: 'old' })
    const plan = await pipeline.query('EXPLAIN SELECT * FROM devices')
    expect(JSON.stringify(plan)).toContain('ReadFromMergeTree (summary)')
  })
})
