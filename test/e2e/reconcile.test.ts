import { once } from 'node:events'
import { createServer, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest'
import { MQTT_HEADER } from '../../proto/raw.ts'
import type { Env } from '../support/cli.ts'
import { eventually } from '../support/eventually.ts'
import { orsusRobot } from '../support/orsus-robot.ts'
import { type Pipeline, startPipeline } from '../support/pipeline.ts'
import { expectSameTasks, stateSettled } from '../support/task-state.ts'

const T = Date.now() - 60_000
const json = (body: unknown) => (response: ServerResponse) => response.end(JSON.stringify(body))
const status = (value: unknown) => json({ data: { status: value, token: 'hunter2' } })

/** What the robots answer, by task id. Any other gets a 404. */
const answers: Record<string, (response: ServerResponse) => void> = {
  done: status(7),
  'a/../b?c#d': status(7),
  going: status(2),
  strange: status(99),
  empty: json({ data: {} }),
  html: (response) => response.end('<html>'),
  huge: json({ data: { status: 7 }, padding: 'x'.repeat(2 << 20) }),
  moved: (response) => response.writeHead(302, { location: '/moved/tasks/done' }).end(),
  stalls: (response) => response.write('{"data":'),
}
let requests: { path: string; authorization?: string; at: number }[] = []
const server = createServer(({ url = '', headers }, response) => {
  requests.push({ path: url, authorization: headers.authorization, at: Date.now() })
  const answer = answers[decodeURIComponent(url.split('/')[3])]
  if (answer) answer(response)
  else response.writeHead(404).end()
})

let pipeline: Pipeline
let settings: Env

beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  settings = {
    RECONCILE_URL: `http://{ip}:${(server.address() as AddressInfo).port}/{device_id}/tasks/{task_id}`,
    RECONCILE_NETWORKS: '127.0.0.1/32',
    RECONCILE_STATUS_PATH: 'data.status',
    RECONCILE_STATUS_MAP: '2=running, 7=completed',
  }
  pipeline = await startPipeline()
  return pipeline.stop
})
afterAll(() => {
  server.closeAllConnections()
  server.close()
})

beforeEach(async () => {
  requests = []
  // The robots of the last test go offline, which takes their tasks out of this one.
  const online = await pipeline.query('SELECT device_id FROM devices WHERE online')
  await pipeline.publish(online.map(({ device_id }) => orsusRobot(device_id).will('b')))
})

/** A robot that rebooted in the middle of these tasks. */
function rebooted(id: string, tasks: string[], ip = '127.0.0.1') {
  const bot = orsusRobot(id)
  const reports = tasks.map((task) => bot.task(task, 'running', T, { progress_percent: 40 }))
  return [bot.register('a'), ...reports, bot.register('b', 1, { ip })]
}

async function reconcile(messages: Parameters<Pipeline['publish']>, env: Env = {}) {
  await pipeline.publish(...messages)
  await pipeline.settled()
  return pipeline.cli(['reconcile', '--once'], { ...settings, ...env })
}

const tasksOf = (id: string) => pipeline.query(`SELECT * FROM tasks WHERE device_id = '${id}' ORDER BY task_id`)

test('an answer settles the task in the view and the topic, and is marked in the raw topic', async () => {
  const away = [...rebooted('away', ['done']), orsusRobot('away').will('b')]
  const forged = {
    ...orsusRobot('forger').task('t', 'running', T),
    properties: { userProperties: { mqtt: ';source=reconcile' } },
  }
  await pipeline.publish(rebooted('good', ['a/../b?c#d', 'done', 'going']), away, forged)
  await pipeline.settled()
  const lastSeen = () => pipeline.query(`SELECT last_seen FROM devices WHERE device_id = 'good'`)
  const seenBefore = await lastSeen()

  const { code, stdout, stderr } = await reconcile([], { RECONCILE_AUTHORIZATION: 'Bearer s3cret' })
  expect([code, stdout], stderr).toEqual([0, 'Tasks reconciled: 3.\n'])
  expect(requests.map(({ path }) => path).sort()).toEqual(
    ['a%2F..%2Fb%3Fc%23d', 'done', 'going'].map((id) => `/good/tasks/${id}`),
  )
  expect(requests[0].authorization).toBe('Bearer s3cret')
  await stateSettled(pipeline)
  expect(await tasksOf('good')).toMatchObject(
    ['completed', 'completed', 'running'].map((status) => ({ status, needs_reconcile: false, progress_percent: 40 })),
  )
  await expectSameTasks(pipeline)
  expect(await lastSeen()).toEqual(seenBefore)
  const raw = await pipeline.records('raw')
  const marked = raw.filter((record) => record.header(MQTT_HEADER)?.includes('source=reconcile'))
  expect(marked.map(({ key }) => key)).toEqual(Array(3).fill('sys/eu/acme/good/task/uplink'))
  expect(stderr + raw.map(({ value }) => value).join()).not.toMatch(/s3cret|hunter2/)
})

test('a 404, an unknown value, a redirect and other bad answers invent no ending', async () => {
  const ids = ['..', 'empty', 'html', 'huge', 'moved', 'strange', 'unknown']
  const { code, stderr } = await reconcile([rebooted('odd', ids)])
  expect([code, stderr]).toEqual([
    1,
    expect.stringContaining('1 bad_address, 1 not_found, 1 unknown_value, 4 bad_answer'),
  ])
  expect(requests.map(({ path }) => path).sort()).toEqual(ids.slice(1).map((id) => `/odd/tasks/${id}`))
  await pipeline.settled()
  expect(await tasksOf('odd')).toMatchObject(ids.map(() => ({ status: 'running', needs_reconcile: true })))
})

test("a robot's words lead only into the listed networks", async () => {
  const hosts = ['127.0.0.1', 'localhost', '127.1', '::ffff:127.0.0.1', '127.0.0.1/x#', '']
  const robots = hosts.map((host, index) => rebooted(`host${index}`, ['done'], host))
  const unlisted = await reconcile(robots, { RECONCILE_NETWORKS: '' })
  expect([unlisted.code, unlisted.stderr]).toEqual([2, expect.stringContaining('RECONCILE_NETWORKS must list')])
  const outside = await reconcile([], { RECONCILE_NETWORKS: '127.0.0.2' })
  expect(outside.stderr.match(/is outside RECONCILE_NETWORKS/g)).toHaveLength(4)
  expect(requests).toEqual([])
  await reconcile([])
  expect(requests.map(({ path }) => path.split('/')[1])).toEqual(expect.arrayContaining(['host0', 'host1', 'host2']))
})

test('robots that stall are given up on, a few at a time', async () => {
  const robots = [0, 1, 2].map((index) => rebooted(`slow${index}`, ['done', 'stalls']))
  const { stderr } = await reconcile(robots, { RECONCILE_TIMEOUT: '0.5s', RECONCILE_CONCURRENCY: '2' })
  expect(stderr).toContain('3 unreachable')
  const logged = stderr.split('\n').flatMap((line) => (line.includes('no answer in 500 ms') ? [JSON.parse(line)] : []))
  // The third robot is asked only when one of the first two has used up its time.
  expect(new Date(logged[2].time).getTime() - new Date(logged[0].time).getTime()).toBeGreaterThanOrEqual(450)
})

test('left running, it asks ever more rarely until there is an answer', async () => {
  await pipeline.publish(rebooted('patient', ['later']))
  await pipeline.settled()
  const running = pipeline.spawn(['reconcile'], { ...settings, RECONCILE_INTERVAL: '0.1s' })
  await eventually(() => expect(requests.length).toBeGreaterThanOrEqual(3))
  answers.later = status(7)
  await eventually(async () => expect(await tasksOf('patient')).toMatchObject([{ status: 'completed' }]))
  expect(requests[3].at - requests[2].at).toBeGreaterThanOrEqual(790)
  expect(await running.stop()).toBe(0)
})
