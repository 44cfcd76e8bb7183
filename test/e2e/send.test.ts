import { spawn } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { connectAsync } from 'mqtt'
import { beforeAll, expect, onTestFinished, test } from 'vitest'
import { sendCommand } from '../../control/library.ts'
import { Fleet } from '../../simulator/fleet.ts'
import { publish } from '../../simulator/publisher.ts'
import { eventually } from '../support/eventually.ts'
import { type Pipeline, startPipeline } from '../support/pipeline.ts'
import { privateServers } from '../support/servers.ts'
import { inorbitPython } from '../support/tools.ts'

let pipeline: Pipeline
beforeAll(async () => {
  pipeline = await startPipeline()
  return pipeline.stop
})

const send = (...args: string[]) => pipeline.cli(['send', ...args])

/** A robot that answers each command with these results. Returns the packets that it heard. */
async function scriptedRobot(id: string, results: object[], url = pipeline.env.MQTT_URL) {
  const client = await connectAsync(url, { protocolVersion: 5, reconnectPeriod: 100 })
  onTestFinished(() => client.endAsync(true))
  const heard = []
  client
    .on('error', () => {})
    .on('message', (_, payload, packet) => {
      heard.push(packet)
      const { command_id } = JSON.parse(payload.toString())
      for (const result of results) {
        client.publish(
          `sys/eu/acme/${id}/uplink`,
          JSON.stringify({ msg_type: 'command_result', command_id, ...result }),
          { qos: 1 },
        )
      }
    })
  await client.subscribeAsync(`sys/eu/acme/${id}/downlink`, { qos: 1, rap: true })
  return heard
}

test.for([
  { id: 'willing', results: [{ status: 'accepted' }, { status: 'succeeded' }], code: 0, says: 'c1: succeeded.' },
  {
    id: 'busy',
    results: [{ status: 'rejected', error_code: 'device_busy\x1b[2J' }],
    code: 1,
    says: 'device_busy\\u001b',
  },
  { id: 'unsure', results: [{ status: 'timeout' }], code: 3, says: 'c1: unconfirmed.' },
  { id: 'silent', results: [], args: ['--timeout', '2s'], code: 3, says: 'may still have run it' },
  { id: 'unheeded', results: [], args: ['--no-wait'], code: 0, says: 'c1: sent.' },
])(
  'a $id robot that was never seen gets the command once, and send exits $code',
  async ({ id, results, args = [], code, says }) => {
    const heard = await scriptedRobot(id, results)
    const sent = await send(`orsus/eu/acme/${id}`, 'task.cancel_current', '--command-id', 'c1', ...args)
    expect(sent).toMatchObject({ code, stdout: expect.stringContaining(says) })
    await expect.poll(() => heard).toMatchObject([{ qos: 1, retain: false }])
  },
)

test('a wrong parameter, a type that the robot lacks, and a dry run publish nothing', async () => {
  const register = {
    msg_type: 'register',
    boot_id: 'b',
    seq: 1,
    capabilities: { cloud_commands: ['nav.start_navigation'] },
  }
  await pipeline.publish({ topic: 'sys/eu/acme/picky/uplink', payload: register })
  await pipeline.settled()
  const key = 'orsus/eu/acme/picky'
  const [wrong, lacking, dry] = await Promise.all([
    send(key, 'nav.start_navigation', '--params', '{"x":1}'),
    send(key, 'nav.container_stop'),
    send(key, 'nav.start_navigation', '--params', '{"x":1,"y":2}', '--dry-run'),
  ])
  expect(wrong).toMatchObject({ code: 2, stderr: expect.stringContaining('params.y') })
  expect(lacking).toMatchObject({ code: 2, stderr: expect.stringContaining('cloud_commands') })
  expect(dry).toMatchObject({ code: 0, stdout: expect.stringContaining('"expires_at"') })
  await pipeline.bridged()
  expect((await pipeline.records('raw')).filter((record) => record.key.endsWith('picky/downlink'))).toEqual([])
})

test('a broker that dies leaves the command unconfirmed, and ClickHouse being away stops no command', async () => {
  const { mosquitto, env, stop } = await privateServers({ mosquitto: {} })
  onTestFinished(stop)
  const heard = await scriptedRobot('cut', [], env.MQTT_URL)
  const settings = { MQTT_URL: env.MQTT_URL, CLICKHOUSE_URL: 'http://127.0.0.1:1' }
  const result = sendCommand('orsus/eu/acme/cut', 'nav.stop_navigation', {}, { settings })
  await expect.poll(() => heard).toHaveLength(1)
  await mosquitto.kill()
  expect(await result).toMatchObject({ outcome: 'unconfirmed', cause: expect.stringContaining('was lost') })
  await expect(sendCommand('oro///a', 'ping', {}, { settings })).rejects.toThrow('Cannot connect')
})

test('simulated robots obey: --wait-task follows a task to its end, and the views record it', async () => {
  const stop = new AbortController()
  const fleet = new Fleet({ start: Date.now(), robots: 2, mishaps: 0 })
  const running = publish(fleet, { url: pipeline.env.MQTT_URL, speed: 1, signal: stop.signal })
  onTestFinished(() => {
    stop.abort()
    return running
  })
  const keys = ['oro///sim-oro-1', 'orsus/eu/harbour/sim-amr-1']
  await expect.poll(() => pipeline.count(`devices WHERE online AND device_id LIKE 'sim-%'`)).toBe(2)
  const orders = fleet.robots.map(async (robot, index) => {
    // Held still, so that the goal stays a step away however long the command takes.
    robot.pause()
    const goal = JSON.stringify({ x: robot.body.x, y: robot.body.y + 0.5 })
    const sent = send(
      keys[index],
      ['nav_goal', 'nav.start_navigation'][index],
      '--params',
      goal,
      '--wait-task',
      '--json',
    )
    await eventually(() => expect(robot.mission?.label).toMatch(/^To \(/))
    robot.resume()
    const { code, stdout } = await sent
    expect(code, stdout).toBe(0)
    return JSON.parse(stdout.trim().split('\n').at(-1)).command_id
  })
  const ids = await Promise.all(orders)
  const sql =
    'SELECT protocol, status, task_status FROM commands WHERE command_id IN {ids:Array(String)} ORDER BY protocol'
  await expect
    .poll(() => pipeline.query(sql, { ids }))
    .toMatchObject([
      { protocol: 'oro', status: 'succeeded' },
      { status: 'succeeded', task_status: 'completed' },
    ])
})

test("the real ORO SDK's command callback gets what was sent, and its answers decide the outcome", async () => {
  const python = await inorbitPython()
  const script = fileURLToPath(new URL('../support/oro-obedient.py', import.meta.url))
  const robot = spawn(python.command, [...python.args, script, new URL(pipeline.env.MQTT_URL).port], {
    env: { PATH: process.env.PATH, ...python.env },
  })
  onTestFinished(() => void robot.kill('SIGKILL'))
  let printed = ''
  robot.stdout.on('data', (text) => {
    printed += text
  })
  const outcome = async (type, params, options = {}) =>
    (await sendCommand('oro///sdk', type, params, { settings: pipeline.env, ...options })).outcome
  await expect.poll(() => outcome('ping', {}, { timeoutMs: 1000 })).toBe('succeeded')

  expect(await outcome('nav_goal', { x: 1.5, y: 2, theta: 0.25 }, { waitForTask: true })).toBe('succeeded')
  expect(await outcome('set_pose', { x: 0.5, y: 0 }, { waitForTask: true })).toBe('succeeded')
  expect(await outcome('script', { file_name: 'dock.sh', args: ['2'] })).toBe('succeeded')
  expect(await outcome('script', { file_name: 'broken.sh' })).toBe('failed')
  expect(await outcome('ros_message', { cmd: 'beep' })).toBe('succeeded')
  expect(await outcome('get_state', {})).toBe('succeeded')
  expect(await outcome('load_module', { module_name: 'RosImageAgentlet' })).toBe('succeeded')
  expect(await outcome('map_request', { label: 'map', data_hash: 1 })).toBe('succeeded')
  await expect
    .poll(() =>
      printed
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    )
    .toEqual([
      ['navGoal', [{ x: '1.5', y: '2', theta: '0.25' }]],
      ['initialPose', [{ x: '0.5', y: '0', theta: '0' }]],
      ['customCommand', ['dock.sh', ['2']]],
      ['customCommand', ['broken.sh', []]],
      ['message', ['beep']],
    ])
})
