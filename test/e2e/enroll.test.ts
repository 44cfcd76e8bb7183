import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { request } from 'node:https'
import { json } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { connectAsync, type MqttClient } from 'mqtt'
import { PNG } from 'pngjs'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { MapMessage, MapRequest, toInt64 } from '../../proto/oro/messages.ts'
import { type Certificates, makeCertificates } from '../support/certificates.ts'
import type { Env } from '../support/cli.ts'
import { type Pipeline, startPipeline } from '../support/pipeline.ts'
import { privateServers, sharedServers } from '../support/servers.ts'
import { inorbitPython } from '../support/tools.ts'

const [KEY, OLD_KEY, VIEWER_KEY, SECRET] = ['fleet', 'old', 'viewer', 'server'].map(
  (name) => `${name}-S3CRET-0123456789`,
)
const startBroker = () => privateServers({ mosquitto: { accounts: {} } })
let servers: Awaited<ReturnType<typeof startBroker>>
let pipeline: Pipeline
let files: Certificates
let service: Awaited<ReturnType<typeof startEnroll>>

async function startEnroll(env: Env = {}) {
  const run = pipeline.spawn(['enroll'], env)
  const { url } = await run.logged(/^enrolling robots/)
  async function post(body: object | string, path = '/mqtt_config') {
    const text = typeof body === 'string' ? body : JSON.stringify(body)
    const response = await fetch(new URL(path, url), { method: 'POST', body: text })
    return { status: response.status, ...((await response.json()) as object) } as Record<string, never>
  }
  return { run, url, post, ask: (robotId: unknown, appKey = KEY) => post({ robotId, appKey }) }
}

/** Another instance, for the length of a test. It leaves the agents to the first, unless told otherwise. */
async function secondEnroll(env: Env = {}) {
  const second = await startEnroll({ ENROLL_MODULES: 'none', ENROLL_REQUEST_MAPS: 'false', ...env })
  onTestFinished(() => second.run.stop('SIGKILL').then(() => {}))
  return second
}

async function logIn({ url, protocol, hostname, port, username, password }: Record<string, string>) {
  const options = { username, password, protocolVersion: 5 as const, reconnectPeriod: 0 }
  const client = await connectAsync(url ?? `${protocol}${hostname}:${port}`, options, false)
  onTestFinished(() => client.endAsync(true))
  return client.on('error', () => {})
}

async function listen(client: MqttClient, ...filters: string[]) {
  const heard: { topic: string; payload: Buffer }[] = []
  client.on('message', (topic, payload) => heard.push({ topic, payload }))
  await client.subscribeAsync(filters, { qos: 1 })
  return heard
}

async function sdkRobot(robotId: string, keyName: string, key: string) {
  const python = await inorbitPython()
  const script = fileURLToPath(new URL('../support/oro-enrolling.py', import.meta.url))
  const map = await files.write(`${robotId}.png`, PNG.sync.write(new PNG({ width: 4, height: 3 })) as never)
  const robot = spawn(python.command, [...python.args, script, service.url, robotId, keyName, key, map], {
    env: { PATH: process.env.PATH, ...python.env },
  })
  onTestFinished(() => void robot.kill('SIGKILL'))
  return robot
}

beforeAll(async () => {
  ;[servers, files] = await Promise.all([startBroker(), makeCertificates()])
  const keys = { ENROLL_API_KEY: `${KEY},${OLD_KEY}`, ENROLL_VIEWER_KEY: VIEWER_KEY, ENROLL_SECRET: SECRET }
  const addresses = { ENROLL_PORT: '0', ENROLL_WEBSOCKET_URL: servers.mosquitto.websocketUrl }
  pipeline = await startPipeline({ env: { ...servers.env, ...keys, ...addresses, LOG_LEVEL: 'debug' } })
  service = await startEnroll()
})

afterAll(async () => {
  await pipeline?.stop()
  await Promise.all([servers?.stop(), files?.remove()])
})

describe('the real SDK', () => {
  test('enrols; its pose lands, its modules are loaded, and its map is asked for and stored', async () => {
    await sdkRobot('sdk', 'api_key', KEY)
    await expect
      .poll(() => pipeline.query("SELECT x, y FROM poses WHERE device_id = 'sdk'"))
      .toEqual([{ x: 1.5, y: 2.5 }])
    await expect.poll(() => pipeline.count("maps WHERE device_id = 'sdk' AND width = 4 AND png != ''")).toBe(1)
    await expect
      .poll(() => pipeline.count("commands WHERE device_id = 'sdk' AND command_type = 'load_module'"))
      .toBe(10)
  })

  test('does not with a wrong key', async () => {
    const robot = await sdkRobot('stranger', 'api_key', 'wrong-S3CRET-0123456789')
    let errors = ''
    robot.stderr.on('data', (text) => {
      errors += text
    })
    expect((await once(robot, 'close'))[0]).toBe(1)
    expect(errors).toContain('403')
    await pipeline.settled()
    expect(await pipeline.count("devices WHERE device_id = 'stranger'")).toBe(0)
  })

  test("enrols with a key of the robot's own, which is no good for another", async () => {
    const key = (await pipeline.cli(['enroll', 'key', 'keyed'])).stdout.trim()
    await sdkRobot('keyed', 'robot_key', key)
    await expect.poll(() => pipeline.count("poses WHERE device_id = 'keyed'")).toBe(1)
    expect(await service.ask('sdk', key)).toMatchObject({ status: 403 })
  })
})

describe('credentials', () => {
  test("are the same for the agent's form and for JSON, from any instance, and asking ends no connection", async () => {
    const answers = await Promise.all(Array.from({ length: 5 }, () => service.ask('Ünit 7 "a"')))
    const [first] = answers
    expect(first).toMatchObject({
      status: 200,
      protocol: 'mqtt://',
      hostname: '127.0.0.1',
      port: servers.mosquitto.port,
    })
    const robot = await logIn(first)
    const form = `${new URLSearchParams({ robotId: 'Ünit 7 "a"', apiKey: OLD_KEY, hostname: 'h' })}`
    answers.push(await (await secondEnroll()).post(form))
    for (const answer of answers) expect(answer).toEqual(first)
    await robot.publishAsync('r/Ünit 7 "a"/custom', '', { qos: 1 })
    expect(await service.ask('Ünit 7 "a"', first.robotApiKey)).toMatchObject({ status: 403 })
  })

  test("let a robot neither publish as another nor read another's topics, whatever the broker's defaults", async () => {
    const acls = ['publishClientSend', 'publishClientReceive', 'subscribe'].map((acltype) => ({ acltype, allow: true }))
    const payload = { commands: [{ command: 'setDefaultACLAccess', acls }] }
    await pipeline.publish({ topic: '$CONTROL/dynamic-security/v1', payload })
    const robot = await logIn(await service.ask('a'))
    for (const topic of ['r/ab/x', 'r/b/x', 'system/x', '$CONTROL/dynamic-security/v1']) {
      await expect(robot.publishAsync(topic, '{}', { qos: 1 }), topic).rejects.toThrow(/Not authorized/)
    }
    for (const filter of ['r/b/#', 'r/+/x', 'r/#', '#', '$share/g/r/b/#', '$SYS/#', '$CONTROL/#']) {
      await expect(robot.subscribeAsync(filter), filter).rejects.toThrow(/Not authorized/)
    }
    const heard = await listen(robot, 'r/a/#')
    await robot.publishAsync('r/a/x', '', { qos: 1 })
    await expect.poll(() => heard).toMatchObject([{ topic: 'r/a/x' }])
  })

  test('are refused for an id that is no single topic level, or that meets another account', async () => {
    for (const id of [
      '+',
      'a#',
      'a/b',
      '%c',
      'a\0b',
      'a\nb',
      '\ud800',
      '\uffff',
      '',
      'x'.repeat(256),
      ['a'],
      undefined,
    ]) {
      expect(await service.ask(id), JSON.stringify(id)).toMatchObject({ status: 400 })
    }
    const payload = { commands: [{ command: 'createClient', username: 'robot-operator', password: 'own' }] }
    await pipeline.publish({ topic: '$CONTROL/dynamic-security/v1', payload })
    for (const id of ['fleetstream', 'operator']) expect(await service.ask(id)).toMatchObject({ status: 409 })
    expect(await pipeline.cli(['enroll', 'revoke', 'operator'])).toMatchObject({ code: 1 })
    await logIn({ url: servers.mosquitto.websocketUrl, username: 'robot-operator', password: 'own' })
  })

  test('change with the secret, when the robot next asks', async () => {
    const before = await service.ask('rotated')
    const after = await (await secondEnroll({ ENROLL_SECRET: `${SECRET}-2` })).ask('rotated')
    await logIn(after)
    await expect(logIn(before)).rejects.toThrow(/Not authorized/)
  })

  test('end when the robot is revoked, also past a restart of the broker, until it is restored', async () => {
    const login = await service.ask('stolen')
    const robot = await logIn(login)
    await robot.publishAsync('r/stolen/state', '1|k|1.0|host', { qos: 1, retain: true })
    const online = () => pipeline.query("SELECT online FROM devices WHERE device_id = 'stolen'")
    await expect.poll(online).toEqual([{ online: true }])
    expect(await pipeline.cli(['enroll', 'revoke', 'stolen'])).toMatchObject({ code: 0, stdout: 'Revoked stolen.\n' })
    expect((await pipeline.cli(['enroll', 'revoke', 'oro///unborn'])).stdout).toContain('had never enrolled')
    await expect.poll(() => robot.connected).toBe(false)
    await expect.poll(online).toEqual([{ online: false }])

    await servers.mosquitto.stop()
    expect(await service.ask('stolen')).toMatchObject({ status: 503 })
    expect(await pipeline.cli(['enroll', 'revoke', 'a'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Cannot connect'),
    })
    await servers.mosquitto.restart()
    for (const id of ['stolen', 'unborn']) await expect.poll(() => service.ask(id)).toMatchObject({ status: 403 })
    await expect(logIn(login)).rejects.toThrow(/Not authorized/)

    for (const id of ['stolen', 'unborn'])
      expect(await pipeline.cli(['enroll', 'restore', id])).toMatchObject({ code: 0 })
    await logIn(login)
    await logIn(await service.ask('unborn'))
  })
})

describe('a viewer', () => {
  const admit = (expiresIn: string, by = service, viewerKey = VIEWER_KEY) =>
    by.post({ viewerKey, robotIds: ['v1', 'v2'], expiresIn }, '/viewer_config')

  test('reads its robots over WebSocket, but for the key in `state`, and publishes nothing', async () => {
    const login = await admit('1h')
    expect(login.url).toMatch(/^ws:/)
    const viewer = await logIn(login)
    const heard = await listen(viewer, 'r/v1/#', 'r/v2/state', 'r/v2/echo')
    await expect(viewer.subscribeAsync('r/v3/#')).rejects.toThrow(/Not authorized/)
    await expect(viewer.publishAsync('r/v1/in_cmd', 'restart', { qos: 1 })).rejects.toThrow(/Not authorized/)
    await pipeline.publish(
      ['v1/state', 'v2/state', 'v1/custom', 'v2/echo'].map((end) => ({ topic: `r/${end}`, payload: '' })),
    )
    await expect.poll(() => heard.map(({ topic }) => topic)).toEqual(['r/v1/custom', 'r/v2/echo'])
    expect(await admit('1h', service, KEY)).toMatchObject({ status: 403 })
    expect(await admit('2d')).toMatchObject({ status: 400 })
  })

  test('is thrown out when it expires, also if the instance that admitted it has died', async () => {
    const second = await secondEnroll()
    const logins = [await admit('4s'), await admit('4s', second)]
    const viewers = await Promise.all(logins.map(logIn))
    await second.run.stop('SIGKILL')
    await secondEnroll()
    await expect.poll(() => viewers.map((viewer) => viewer.connected)).toEqual([false, false])
    expect(Date.now()).toBeGreaterThanOrEqual(Date.parse(logins[1].expiresAt))
    for (const login of logins) await expect(logIn(login)).rejects.toThrow(/Not authorized/)
  })
})

describe('an agent', () => {
  const map = (data_hash: string, pixels = '') =>
    MapMessage.encode({ label: 'hall', data_hash, pixels: Buffer.from(pixels) })

  test("gets ORO's default modules after their settings, and one request for each map that lacks pixels", async () => {
    const robot = await logIn(await service.ask('agent'))
    const heard = await listen(robot, 'r/agent/in_cmd', 'r/agent/modules/set_state', 'r/agent/ros/loc/mapreq')
    await robot.publishAsync('r/agent/out_cmd', 'resend_modules', { qos: 1 })
    for (const payload of ['', '\xff', map('1', 'png'), map('1'), map('-9007199254740993')]) {
      await robot.publishAsync('r/agent/ros/loc/map2', payload, { qos: 1 })
    }
    await expect.poll(() => heard.at(-1)?.topic).toBe('r/agent/ros/loc/mapreq')
    const [state, ...loads] = heard.slice(0, -1).map(({ payload }) => `${payload}`)
    expect(JSON.parse(state)).toMatchObject({ module_name: 'CustomDataAgentlet', custom_data_sources: [{ id: '0' }] })
    expect(loads).toHaveLength(10)
    expect(loads).toEqual(
      expect.arrayContaining(['load_module|RosPoseAgentlet|5', 'load_module|RosOdometryAgentlet|1']),
    )
    expect(toInt64(MapRequest.decode(heard[11].payload).data_hash)).toBe(-9007199254740993n)
  })

  test("gets the operator's modules or none, and a flood of requests gets ten answers", async () => {
    await service.run.stop()
    await secondEnroll()
    const chosen = await secondEnroll({ ENROLL_MODULES: 'GPSAgentlet:2', ENROLL_MODULE_STATES: '{}' })
    const heard = await listen(await logIn({ url: servers.env.MQTT_URL }), 'r/+/in_cmd', 'r/agent/ros/loc/mapreq')
    const asking = (id: string) => ({ topic: `r/${id}/out_cmd`, payload: 'resend_modules' })
    await pipeline.publish(
      { topic: 'r/agent/ros/loc/map2', payload: map('2') },
      Array(30).fill(asking('agent')),
      asking('last'),
    )
    await expect.poll(() => heard.at(-1)?.topic).toBe('r/last/in_cmd')
    expect(heard.map(({ payload }) => `${payload}`)).toEqual(Array(11).fill('load_module|GPSAgentlet|2'))
    expect(await chosen.run.stop()).toBe(0)
  })
})

describe('the service', () => {
  test('limits size, rate and guesses, and a robot with a stale key locks nobody out', async () => {
    const { ask, post, url, run } = await secondEnroll({ ENROLL_RATE_LIMIT: '60' })
    expect(await post('x'.repeat(200_000))).toMatchObject({ status: 413 })
    expect(await post('{"appKey":"S3CRET')).toMatchObject({ status: 400 })
    expect((await fetch(url)).status).toBe(405)
    const statuses = async (count: number, key: (index: number) => string) => {
      const all = []
      for (let index = 0; index < count; index++) all.push((await ask('a', key(index))).status)
      return all
    }
    expect(await statuses(21, () => 'stale-S3CRET')).toEqual([...Array(20).fill(403), 429])
    expect(await ask('a')).toMatchObject({ status: 200 })
    expect(await statuses(20, (index) => `guess-S3CRET-${index}`)).toEqual([...Array(19).fill(403), 429])
    expect(await ask('a')).toMatchObject({ status: 429, error: expect.stringContaining('wrong keys') })
    await statuses(14, () => KEY)
    expect(await ask('a')).toMatchObject({ status: 429, error: expect.stringContaining('requests') })
    expect(await run.metric('fleetstream_enroll_requests_total', 'wrong_key')).toBe(39)
  })

  test('serves HTTPS, and gives the address that robots reach', async () => {
    const tls = { ENROLL_TLS_CERT_FILE: files.path('server.crt'), ENROLL_TLS_KEY_FILE: files.path('server.key') }
    const { url } = await secondEnroll({ ...tls, ENROLL_BROKER_URL: 'mqtts://broker.invalid' })
    const asking = request(url, { method: 'POST', ca: await files.read('ca.crt') }).end(`robotId=a&apiKey=${KEY}`)
    const [response] = await once(asking, 'response')
    expect(await json(response)).toMatchObject({ protocol: 'mqtts://', hostname: 'broker.invalid', port: 8883 })
  })

  test('does not start with weak settings, too few rights, or no plugin', async () => {
    const { username: MQTT_USERNAME, password: MQTT_PASSWORD } = await (await secondEnroll()).ask('a')
    const cases: [Env, number, RegExp][] = [
      [{ ENROLL_SECRET: '' }, 2, /ENROLL_SECRET must be set/],
      [{ ENROLL_API_KEY: 'S3CRET' }, 2, /ENROLL_API_KEY must be 12 or more/],
      [{ ENROLL_SECRET: KEY }, 2, /must all differ/],
      [{ ENROLL_MODULES: 'a|b' }, 2, /ENROLL_MODULES must be none, or/],
      [{ MQTT_USERNAME, MQTT_PASSWORD }, 1, /broker at \S+ refused .*Not authorized/],
      [
        { MQTT_URL: sharedServers().MQTT_URL, ENROLL_MODULES: 'none', ENROLL_REQUEST_MAPS: 'no' },
        1,
        /dynamic-security plugin/,
      ],
    ]
    for (const [env, code, sentence] of cases) {
      const run = pipeline.spawn(['enroll'], env)
      expect(await run.exited, run.stderr).toBe(code)
      expect(run.stderr).toMatch(sentence)
    }
  })

  test('has let no key or password into a log or a topic', async () => {
    const { password } = await (await secondEnroll()).ask('a')
    await pipeline.settled()
    const raw = (await pipeline.records('raw')).map(({ value }) => `${value}`)
    const all = [...pipeline.stages.flatMap(({ stdout, stderr }) => [stdout, stderr]), ...raw].join('\n')
    expect(all).toContain('refused a request')
    for (const secret of ['S3CRET', password, new URL(servers.env.MQTT_URL).password]) expect(all).not.toContain(secret)
  })
})
