import { beforeAll, describe, expect, test } from 'vitest'
import { mapOdom } from '../support/messages.ts'
import { orsusRobot } from '../support/orsus-robot.ts'
import { type Pipeline, startPipeline } from '../support/pipeline.ts'

const T = Date.now() - 3_600_000
let pipeline: Pipeline

// With the window off, every repeat reaches storage.
beforeAll(async () => {
  pipeline = await startPipeline({ env: { DEDUP_WINDOW: '0' } })
  return pipeline.stop
})

async function send(...messages: Parameters<Pipeline['publish']>) {
  await pipeline.publish(...messages)
  await pipeline.settled()
}

const rowsOf = (view: string, device: string) =>
  pipeline.query(`SELECT * FROM ${view} WHERE device_id = {device:String} ORDER BY ALL`, { device })
const device = async (id: string) => (await rowsOf('devices', id))[0]
const oroState = (id: string, payload: string) => ({ topic: `r/${id}/state`, payload })

describe('devices', () => {
  test('follow wills, heartbeats and boots', async () => {
    const [twice, rebooted, repeated, back] = ['twice', 'rebooted', 'repeated', 'back'].map((id) => orsusRobot(id))
    await send(
      [twice.register('a'), twice.will('a'), twice.heartbeat('a', 2), twice.will('a')],
      [rebooted.register('a', 1, { sw_version: '1', model: 'M1' }), rebooted.heartbeat('a', 9)],
      [rebooted.register('b', 1, { sw_version: '2' }), rebooted.will('a'), rebooted.heartbeat('a', 10)],
      [repeated.heartbeat('a', 5), repeated.will('a'), repeated.heartbeat('a', 5), repeated.heartbeat('a', 4)],
      [back.register('a'), back.will('a'), back.heartbeat('a', 2, { health: 'ok' })],
      [orsusRobot('back', 'other').will('z'), mapOdom('silent', 1, T)],
    )
    expect(await device('twice')).toMatchObject({ online: false, boot_id: 'a' })
    expect(await device('rebooted')).toMatchObject({ online: true, boot_id: 'b', sw_version: '2', model: 'M1' })
    expect(await device('repeated')).toMatchObject({ online: false })
    expect(await rowsOf('devices', 'back')).toMatchObject([
      { device_key: 'orsus/eu/acme/back', region: 'eu', tenant_id: 'acme', online: true, health: 'ok' },
      { device_key: 'orsus/eu/other/back', online: false, boot_id: '', last_seen: null },
    ])
    expect(await device('silent')).toMatchObject({ online: null, last_seen: expect.any(String) })
  })

  test('an ORO will keeps the version and host name, and live data overrules it', async () => {
    const [online, will] = ['1|key|4.2.0|dock-7', '0|key']
    const echo = (id: string) => ({ topic: `r/${id}/out_cmd`, payload: 'pong|1' })
    await send(
      [oroState('gone', online), oroState('gone', will), { topic: 'r/gone/in_cmd', payload: '1|' }],
      [oroState('late', online), oroState('late', will), echo('late')],
    )
    expect(await device('gone')).toMatchObject({ online: false, sw_version: '4.2.0', hostname: 'dock-7' })
  })
})

describe('commands', () => {
  test('show the furthest status, and that of the task', async () => {
    const bot = orsusRobot('commanded')
    const submitted = (id: string) => bot.result(id, 'succeeded', { robot_task_id: `task-${id}` })
    await send(
      [bot.command('c1'), bot.result('c1', 'accepted'), submitted('c1'), bot.task('task-c1', 'failed', T)],
      [bot.command('c2'), bot.task('task-c2', 'failed', T), submitted('c2'), bot.result('c2', 'accepted')],
      [bot.command('c3'), bot.command('c3')],
      [bot.command('c4'), bot.result('c4', 'timeout'), bot.result('c4', 'running')],
      [bot.result('c5', 'succeeded'), bot.result('c5', 'failed', { error_code: 'E7' }), bot.result('c5', 'succeeded')],
      [bot.command('c6'), bot.task('other', 'running', T, { command_id: 'c6' }), bot.result('', 'rejected')],
    )
    const number = expect.any(Number)
    expect(await rowsOf('commands', bot.id)).toMatchObject([
      { command_id: 'c1', status: 'succeeded', task_status: 'failed', accept_ms: number, result_ms: number },
      { command_id: 'c2', status: 'succeeded', task_status: 'failed', command_type: 'nav.mission.start' },
      { command_id: 'c3', status: 'sent', task_status: null, accept_ms: null, result_ms: null },
      { command_id: 'c4', status: 'timeout', result_ms: null },
      { command_id: 'c5', status: 'failed', error_code: 'E7', sent_at: null, result_ms: null },
      { command_id: 'c6', status: 'sent', task_status: 'running', robot_task_id: 'other' },
    ])
  })
})

describe('tasks', () => {
  test('need reconciling after a reboot, until they end', async () => {
    const bot = orsusRobot('interrupted')
    await send(bot.register('a'), bot.task('t', 'running', T, { task_type: 'navigation' }), bot.register('b'))
    expect(await rowsOf('tasks', bot.id)).toMatchObject([{ status: 'running', needs_reconcile: true }])
    await send(bot.task('t', 'completed', T + 5))
    expect(await rowsOf('tasks', bot.id)).toMatchObject([
      { status: 'completed', task_type: 'navigation', needs_reconcile: false, duration_ms: 5 },
    ])
  })
})
