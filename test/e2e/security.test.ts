import { EventEmitter } from 'node:events'
import { createServer as createHttpServer } from 'node:http'
import { connect, createServer } from 'node:net'
import kafkajs from 'kafkajs'
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import type { Backlog } from '../../bridge/backlog.ts'
import { Intake } from '../../bridge/intake.ts'
import { LOOPBACK } from '../../compose/launcher/ports.ts'
import { clickhouseSettings, withDatabase } from '../../runtime/clickhouse.ts'
import { Failure } from '../../runtime/errors.ts'
import { withKafka } from '../../runtime/kafka/link.ts'
import { tokenSource } from '../../runtime/kafka/oauth.ts'
import { kafkaSettings } from '../../runtime/kafka/settings.ts'
import { changeTopicConfig, createTopics, growTopic, listPartitions, listTopics } from '../../runtime/kafka/topics.ts'
import { connectMqtt, firstConnection, mqttSettings } from '../../runtime/mqtt.ts'
import { readSettings } from '../../runtime/settings.ts'
import { KEY_PASSWORD, makeCertificates } from '../support/certificates.ts'
import type { Env } from '../support/cli.ts'
import { eventually } from '../support/eventually.ts'
import { COMMAND_USERS, leastAcls, leastGrants, printedTopics } from '../support/least-rights.ts'
import { mapOdom } from '../support/messages.ts'
import { Pipeline } from '../support/pipeline.ts'
import {
  KAFKA_PASSWORD,
  listen,
  PASSWORD,
  securedKafka,
  securedMosquitto,
  TOKEN_START,
  tlsProxy,
  token,
  tokenService,
  WRONG_PASSWORD,
} from '../support/secured.ts'
import { privateServers } from '../support/servers.ts'

const certificates = await makeCertificates()
const { path, write, pair } = certificates
const { addresses: mqtt, options: mosquitto } = await securedMosquitto(certificates)
const strict = ['select_from_system_db_requires_grant', 'table_engines_require_grant'].map(
  (name) => `<${name}>true</${name}>`,
)
const servers = await privateServers({
  mosquitto,
  kafka: await securedKafka(certificates, COMMAND_USERS),
  clickhouse: {
    config: `<access_control_improvements>${strict.join('')}</access_control_improvements>`,
    users: leastGrants(KAFKA_PASSWORD),
  },
})
const kafka = servers.kafka[0].listeners
const clickhouse = new URL(servers.env.CLICKHOUSE_URL)
const proxy = async (name: string, more = {}) => tlsProxy({ ...(await pair(name)), ...more }, Number(clickhouse.port))
const https = await proxy('server')
const httpsMisnamed = await proxy('misnamed')
const httpsMutual = await proxy('server', { requestCert: true, ca: await certificates.read('ca.crt') })
const gate = await listen(
  createHttpServer((_request, response) => response.writeHead(401).end('<h1>401 Unauthorized</h1>')),
)
const tokens = await tokenService(certificates)
const pipeline = new Pipeline(servers.env, servers.stop)
await pipeline.migrate()

afterAll(async () => {
  for (const server of [https, httpsMisnamed, httpsMutual, gate, tokens]) server.close()
  await pipeline.stop()
  await certificates.remove()
})

const SECRETS = new RegExp(`S3CRET|PRIVATE KEY|${TOKEN_START}|${clickhouse.password}`)
const trusting = (prefix: string) => ({ [`${prefix}_CA_FILE`]: path('ca.crt') })
const presenting = (prefix: string, name = 'client') => ({
  [`${prefix}_CERT_FILE`]: path(`${name}.crt`),
  [`${prefix}_KEY_FILE`]: path(`${name === 'client' ? 'locked' : name}.key`),
  [`${prefix}_KEY_PASSWORD`]: KEY_PASSWORD,
})

const mqttAt = (scheme: string, listener: keyof typeof mqtt, more: Env = {}) => ({
  MQTT_URL: `${scheme}://${mqtt[listener]}`,
  MQTT_USERNAME: 'fleet',
  MQTT_PASSWORD: PASSWORD,
  ...(/^(mqtts|wss)$/.test(scheme) && trusting('MQTT')),
  ...more,
})
const kafkaAt = (listener: string, more: Env = {}) => ({
  KAFKA_BROKERS: kafka[listener],
  ...trusting('KAFKA'),
  ...more,
})
const sasl = (mechanism: string, more: Env = {}) =>
  kafkaAt('LOGIN', { KAFKA_SASL_MECHANISM: mechanism, KAFKA_USERNAME: 'fleet', KAFKA_PASSWORD, ...more })
const bearer = (more: Env) => kafkaAt('LOGIN', { KAFKA_SASL_MECHANISM: 'OAUTHBEARER', ...more })
const clientCredentials = (more: Env = {}) =>
  bearer({
    KAFKA_OAUTH_TOKEN_URL: `https://${tokens.address}/token`,
    KAFKA_OAUTH_CLIENT_ID: 'fleet',
    KAFKA_OAUTH_CLIENT_SECRET: PASSWORD,
    KAFKA_OAUTH_SCOPE: 'kafka',
    ...trusting('KAFKA_OAUTH'),
    ...more,
  })
const clickhouseAt = ({ address }: { address: string }, more: Env = {}) => ({
  CLICKHOUSE_URL: `https://${address}`,
  CLICKHOUSE_USERNAME: clickhouse.username,
  CLICKHOUSE_PASSWORD: clickhouse.password,
  ...trusting('CLICKHOUSE'),
  ...more,
})
const NO_KAFKA_TLS = { KAFKA_TLS: 'false', KAFKA_CA_FILE: '' }

/** Connects as a stage does, waiting out all that looks like an outage. */
async function reach(env: Env, signal = AbortSignal.timeout(90_000)) {
  if (env.KAFKA_BROKERS) return withKafka(readSettings(kafkaSettings, env), (link) => listTopics(link, { signal }))
  if (env.CLICKHOUSE_URL) {
    const settings = readSettings(clickhouseSettings, env)
    return withDatabase(settings, (server) => server.execute('SELECT 1', { signal }), { enter: false })
  }
  const client = connectMqtt(readSettings(mqttSettings, env), { reconnectPeriod: 200, reconnectOnConnackError: true })
  return new Promise((resolve, reject) => {
    client.on('connect', resolve).on('error', (error) => error instanceof Failure && reject(error))
    signal.addEventListener('abort', () => reject(signal.reason))
  }).finally(() => client.end(true))
}

test.each<[string, Env]>([
  ['MQTT with a password', mqttAt('mqtt', 'plain')],
  ['MQTT with a password in the URL', { MQTT_URL: `mqtt://fleet:${encodeURIComponent(PASSWORD)}@${mqtt.plain}` }],
  [
    'MQTT with a client certificate',
    { MQTT_URL: `mqtts://${mqtt.mutual}`, ...trusting('MQTT'), ...presenting('MQTT') },
  ],
  ['MQTT with any host name', mqttAt('mqtts', 'misnamed', { MQTT_TLS_VERIFY: 'ca' })],
  ['MQTT with any certificate', mqttAt('wss', 'wss', { MQTT_TLS_VERIFY: 'none', MQTT_CA_FILE: '' })],
  ['Kafka with TLS', kafkaAt('TLS')],
  ['Kafka with a client certificate', kafkaAt('MUTUAL', presenting('KAFKA'))],
  ['Kafka with PLAIN', sasl('PLAIN')],
  ['Kafka with PLAIN and no TLS', sasl('PLAIN', { KAFKA_BROKERS: kafka.BARE, ...NO_KAFKA_TLS })],
  ['Kafka with SCRAM-SHA-256', sasl('SCRAM-SHA-256')],
  ['Kafka with SCRAM-SHA-512', sasl('SCRAM-SHA-512')],
  ['Kafka with a token', bearer({ KAFKA_OAUTH_TOKEN: token(3600), KAFKA_OAUTH_EXTENSIONS: 'pool=a,cluster=b' })],
  ['Kafka with client credentials', clientCredentials()],
  ['ClickHouse with HTTPS', clickhouseAt(https)],
  ['ClickHouse with a client certificate', clickhouseAt(httpsMutual, presenting('CLICKHOUSE'))],
])('%s connects', async (_name, env) => {
  await expect(reach(env).then(() => 'connected')).resolves.toBe('connected')
})

test.each<[string, Env]>([
  ['refused the login', mqttAt('mqtts', 'tls', { MQTT_PASSWORD: WRONG_PASSWORD })],
  ['refused the login', mqttAt('ws', 'ws', { MQTT_PASSWORD: WRONG_PASSWORD, MQTT_VERSION: '3.1.1' })],
  ['not trusted', mqttAt('mqtts', 'tls', { MQTT_CA_FILE: '' })],
  ['not trusted', mqttAt('wss', 'wss', { MQTT_CA_FILE: path('stranger.crt') })],
  ['not trusted', mqttAt('mqtts', 'tls', { MQTT_CA_FILE: '', MQTT_TLS_VERIFY: 'ca' })],
  ['for DNS:other.invalid, not for 127.0.0.1', mqttAt('mqtts', 'misnamed')],
  ['has expired', mqttAt('mqtts', 'expired')],
  ['wants a client certificate', mqttAt('mqtts', 'mutual')],
  ['wants a client certificate', mqttAt('mqtts', 'mutual', presenting('MQTT', 'stranger'))],
  ['must start with mqtts://', mqttAt('mqtt', 'tls')],
  ['must start with mqtts://', mqttAt('mqtt', 'mutual')],
  ['must start with mqtt://', mqttAt('mqtts', 'plain')],
  ['must start with mqtt://', mqttAt('ws', 'plain')],
  ['must start with ws://', mqttAt('mqtt', 'ws')],
  ['must start with ws://', mqttAt('wss', 'ws')],
  ['must start with wss://', mqttAt('ws', 'wss')],
  ['not trusted', kafkaAt('TLS', { KAFKA_CA_FILE: path('stranger.crt') })],
  ['for DNS:other.invalid, not for 127.0.0.1', kafkaAt('MISNAMED')],
  ['wants a client certificate', kafkaAt('MUTUAL')],
  ['wants a client certificate', kafkaAt('MUTUAL', presenting('KAFKA', 'stranger'))],
  ['set KAFKA_TLS=true', kafkaAt('TLS', NO_KAFKA_TLS)],
  ['set KAFKA_TLS=false', kafkaAt('PLAINTEXT')],
  ['wants a SASL login', kafkaAt('LOGIN')],
  ['uses no SASL', sasl('PLAIN', { KAFKA_BROKERS: kafka.TLS })],
  ['does not offer SCRAM-SHA-256', sasl('SCRAM-SHA-256', { KAFKA_BROKERS: kafka.BARE, ...NO_KAFKA_TLS })],
  ['refused the PLAIN login', sasl('PLAIN', { KAFKA_PASSWORD: WRONG_PASSWORD })],
  ['refused the SCRAM-SHA-512 login', sasl('SCRAM-SHA-512', { KAFKA_PASSWORD: WRONG_PASSWORD })],
  ['refused the OAuth token', bearer({ KAFKA_OAUTH_TOKEN: token(-100) })],
  ['HTTP 401, invalid_client', clientCredentials({ KAFKA_OAUTH_CLIENT_SECRET: WRONG_PASSWORD })],
  ['KAFKA_OAUTH_CA_FILE', clientCredentials({ KAFKA_OAUTH_CA_FILE: '' })],
  ['wrong user or password', clickhouseAt(https, { CLICKHOUSE_PASSWORD: WRONG_PASSWORD })],
  ['not trusted', clickhouseAt(https, { CLICKHOUSE_CA_FILE: '' })],
  ['for DNS:other.invalid, not for 127.0.0.1', clickhouseAt(httpsMisnamed)],
  ['wants a client certificate', clickhouseAt(httpsMutual)],
  ['native protocol', { CLICKHOUSE_URL: `http://${LOOPBACK}:${servers.clickhouse.nativePort}` }],
  ['a proxy that refused', { CLICKHOUSE_URL: `http://${gate.address}` }],
  ['must start with http://', clickhouseAt({ address: clickhouse.host })],
  ['must start with https://', { CLICKHOUSE_URL: `http://${https.address}` }],
])('mistake %# gets one sentence: %s', async (cause, env) => {
  const error = await reach(env).catch((thrown) => thrown)
  expect(error).toBeInstanceOf(Failure)
  expect(error.message).toContain(cause)
  expect(error.message).toContain(env.KAFKA_OAUTH_TOKEN_URL ?? env.KAFKA_BROKERS ?? env.MQTT_URL ?? env.CLICKHOUSE_URL)
  expect(error.message).not.toMatch(/\n/)
  expect(error.message).not.toMatch(SECRETS)
})

test.each<[string, Env]>([
  ['bridge', mqttAt('mqtts', 'tls', { MQTT_PASSWORD: WRONG_PASSWORD })],
  ['simulate', mqttAt('mqtt', 'tls')],
  ['process', sasl('SCRAM-SHA-256', { KAFKA_PASSWORD: WRONG_PASSWORD })],
  ['sink', { CLICKHOUSE_URL: `http://${clickhouse.username}:${WRONG_PASSWORD}@${clickhouse.host}` }],
])('%s exits with 1 and one sentence', async (command, env) => {
  const { code, stdout, stderr } = await pipeline.cli([command], { ...env, LOG_LEVEL: 'debug' })
  expect(code, stderr).toBe(1)
  expect(stderr.split('\n').filter((line) => /^[^{]/.test(line))).toEqual([
    expect.stringMatching(/ at .*127\.0\.0\.1:/),
  ])
  expect(stdout + stderr).not.toMatch(SECRETS)
})

describe('an outage is not taken for a mistake', () => {
  test.each<[string, (address: string) => Env]>([
    ['mqtts', (address) => ({ MQTT_URL: `mqtts://${address}` })],
    ['ws', (address) => ({ MQTT_URL: `ws://${address}` })],
    ['Kafka', (address) => sasl('PLAIN', { KAFKA_BROKERS: address })],
    ['ClickHouse', (address) => clickhouseAt({ address })],
  ])('%s behind a balancer that hangs up', async (_name, envOf) => {
    const enough = new AbortController()
    let calls = 0
    const balancer = await listen(createServer((socket) => (++calls > 8 ? enough.abort() : socket.destroy())))
    onTestFinished(balancer.close)
    await expect(reach(envOf(balancer.address), enough.signal)).rejects.toHaveProperty('name', 'AbortError')
  })

  test('a Kafka login that is cut short', async () => {
    let cuts = 0
    const cutter = await listen(
      createServer((client) => {
        const broker = connect(Number(kafka.BARE.split(':')[1]), '127.0.0.1').on('error', () => {})
        broker.pipe(client.on('close', () => broker.destroy()))
        client.on('data', (bytes) =>
          bytes.includes(KAFKA_PASSWORD) && cuts++ < 2 ? client.end() : broker.write(bytes),
        )
      }),
    )
    onTestFinished(cutter.close)
    expect(await reach(sasl('PLAIN', { KAFKA_BROKERS: cutter.address, ...NO_KAFKA_TLS }))).toContain(
      pipeline.topic('raw'),
    )
    expect(cuts).toBeGreaterThan(2)
  })
})

test('a token is renewed at half its life, and used to its end while the service is away', async () => {
  vi.useFakeTimers({ toFake: ['Date'] })
  onTestFinished(() => {
    vi.useRealTimers()
    tokens.away = false
  })
  const nextToken = tokenSource(readSettings(kafkaSettings, clientCredentials()))
  const after = (seconds: number) => {
    vi.setSystemTime(Date.now() + 1000 * seconds)
    return nextToken()
  }
  const first = await after(0)
  expect(await after(290)).toBe(first)
  const second = await after(20)
  expect(second).not.toBe(first)
  tokens.away = true
  expect(await after(500)).toBe(second)
  await expect(after(100)).rejects.toThrow('answers HTTP 503')
})

test('the token file is read again for every login', async () => {
  const settings = readSettings(
    kafkaSettings,
    bearer({ KAFKA_OAUTH_TOKEN_FILE: await write('token', `${token(600)}\n`) }),
  )
  await withKafka(settings, async (link) => {
    await listTopics(link, pipeline.patience)
    await write('token', token(-100))
    const outcome = () => listTopics(link, pipeline.patience).catch(String)
    await expect.poll(outcome).toContain('refused the OAuth token')
  })
})

const SCHEMES = { mqtts: 'tls', ws: 'ws', wss: 'wss' } as const

test("a full bridge's pings are answered over TLS and WebSocket", async () => {
  const hold = async ([scheme, listener]: [string, keyof typeof mqtt]) => {
    const settings = readSettings(mqttSettings, mqttAt(scheme, listener))
    const client = connectMqtt(settings, { keepalive: 600, reconnectPeriod: 0, manualConnect: true })
    let [taken, pongs] = [0, 0]
    const backlog = Object.assign(new EventEmitter(), { bytes: Number.POSITIVE_INFINITY, add: () => taken++ })
    const intake = new Intake(client, backlog as unknown as Backlog)
    onTestFinished(() => void client.end(true))
    await firstConnection(client.connect(), settings)
    await client.subscribeAsync(`held/${scheme}`, { qos: 1 })
    client.on('packetreceive', ({ cmd }) => cmd === 'pingresp' && pongs++)
    const write = vi.spyOn(client.stream, 'write')
    await pipeline.publish(
      Array.from({ length: 500 }, () => ({ topic: `held/${scheme}`, payload: Buffer.alloc(1000) })),
    )
    await expect.poll(() => write.mock.calls.length).toBeGreaterThan(1)
    expect([taken, pongs]).toEqual([0, 0])
    backlog.bytes = 0
    backlog.emit('confirmed')
    await expect.poll(() => [taken, pongs]).toEqual([500, write.mock.calls.length])
    intake.close()
  }
  await Promise.all(Object.entries(SCHEMES).map(hold))
})

test('every message arrives once over TLS and WebSocket, and no secret is shown', async () => {
  const secured = {
    ...clientCredentials({ KAFKA_OAUTH_CLIENT_SECRET: '' }),
    KAFKA_OAUTH_CLIENT_SECRET_FILE: await write('client-secret', `${PASSWORD}\r\n`),
    ...clickhouseAt(httpsMutual, presenting('CLICKHOUSE')),
    LOG_LEVEL: 'debug',
  }
  tokens.away = true
  const stages = Object.entries(SCHEMES).map(([scheme, listener], index) => {
    const own = { MQTT_CLIENT_ID: scheme, MQTT_TOPICS: `sys/eu/${scheme}/#` }
    return pipeline.spawn([index === 0 ? 'run' : 'bridge'], { ...secured, ...mqttAt(scheme, listener), ...own })
  })
  expect((await stages[0].logged(/^waiting for Kafka/)).cause).toContain('answers HTTP 503')
  tokens.away = false
  for (const stage of stages) await stage.logged(/^subscribed/)

  // More than the receive window, so the last arrive only if the broker understood the PUBACKs for the first.
  const count = 21_000
  for (const tenant of Object.keys(SCHEMES)) {
    await pipeline.publish(Array.from({ length: count }, (_, seq) => mapOdom('amr', seq, 1.7e12 + seq, { tenant })))
  }
  await expect.poll(() => pipeline.count('poses'), { interval: 500 }).toBe(3 * count)
  // A connection that had broken would have been sent some of them again.
  expect(await pipeline.records('raw')).toHaveLength(3 * count)
  for (const stage of stages) expect(stage.logs(/^subscribed/)).toHaveLength(1)

  const looks = [['run', '--help'], ['status'], ['run', `--mqtt-pasword=${PASSWORD}`], ['migrate', '--print']]

  const env = { ...secured, ...mqttAt('wss', 'wss') }
  const outputs = await Promise.all(looks.map((args) => pipeline.cli(args, env)))
  expect(outputs[0].stdout).toMatch(/MQTT_PASSWORD or\s+MQTT_PASSWORD_FILE/)
  expect(await Promise.all(stages.map((stage) => stage.stop()))).toEqual([0, 0, 0])
  // Whatever the broker still waited for would come before this.
  await pipeline.publish(Object.keys(SCHEMES).map((scheme) => ({ topic: `sys/eu/${scheme}/last`, payload: '' })))
  for (const clientId of Object.keys(SCHEMES)) {
    const client = connectMqtt(readSettings(mqttSettings, { ...servers.env }), { clientId, clean: false })
    onTestFinished(() => void client.end(true))
    expect(await new Promise((resolve) => client.once('message', resolve))).toBe(`sys/eu/${clientId}/last`)
  }
  for (const { stdout, stderr } of [...stages, ...outputs]) expect(stdout + stderr).not.toMatch(SECRETS)
  expect(JSON.stringify((await pipeline.records('bridges')).map(({ key, value }) => `${key}${value}`))).not.toMatch(
    SECRETS,
  )
})

test('every command works with the least rights of the manual, on topics that an administrator made', async () => {
  const least = new Pipeline({ ...servers.env, CLICKHOUSE_DATABASE: 'fleet' })
  onTestFinished(least.stop)
  const as = (user: string) => ({
    ...sasl('PLAIN', { KAFKA_USERNAME: user }),
    CLICKHOUSE_USERNAME: user,
    CLICKHOUSE_PASSWORD: KAFKA_PASSWORD,
  })
  const succeeds = async (args: string[], env: Env = {}) => {
    const { code, stdout, stderr } = await least.cli(args, { ...as(args[0]), ...env })
    expect(code, stdout + stderr).toBe(0)
    expect(stderr).not.toContain('ACCESS_DENIED')
    return stdout
  }
  const topics = printedTopics(await succeeds(['migrate', '--print', 'topics'], { KAFKA_REPLICATION_FACTOR: '1' }))
  await least.kafka.use(least.patience, async (session) => {
    await (await session.admin()).createAcls({ acl: leastAcls(least.prefix) })
    await (await session.admin()).createTopics({ topics, waitForLeaders: false })
  })
  await listPartitions(least.kafka, topics[topics.length - 1].topic, least.patience)

  await succeeds(['migrate'], { RETENTION_VIEWS: 'all=18000d' })
  const names = ['bridge', 'process', 'sink'] as const
  const stages = await Promise.all(names.map((name) => least.start(name, { ...as(name), HOURS_REFRESH: '1s' })))
  await least.execute('ALTER TABLE stored_telemetry ADD CONSTRAINT near CHECK seq < 100')
  const task = { task_id: 'T1', status: 'running' }
  await least.publish(mapOdom('amr', 1, 1.7e12), { topic: 'sys/eu/acme/amr/task/uplink', payload: task })
  await least.settled()
  const page = least.spawn(['console'], { ...as('console'), CONSOLE_PORT: '0' })
  const [counted, printed] = await Promise.all([
    succeeds(['query', 'SELECT count() AS poses FROM poses']),
    succeeds(['tail', 'raw', '--exit']),
    succeeds(['audit']),
    succeeds(['migrate', '--check']),
    succeeds(['status']),
    succeeds(['labels', 'import', await write('labels.csv', 'device_id,site\namr,Ghent\n')]),
    succeeds(['send', 'orsus/eu/acme/amr', 'nav.start_navigation', '--params', '{"x":1,"y":2}', '--no-wait']),
  ])
  await expect.poll(() => page.stdout).toContain('http:')
  for (const question of ['pipeline', 'robots']) {
    const answer = await fetch(`http://${LOOPBACK}:${/:(\d+)/.exec(page.stdout)[1]}/api/${question}`)
    expect(answer.status, await answer.text()).toBe(200)
  }
  expect(counted).toBe('poses\n1\n')
  expect(printed).toContain('map_odom')
  await least.publish(mapOdom('amr', 100, 1.7e12))
  await expect.poll(() => least.count('dead_letters')).toBe(1)
  await least.execute('ALTER TABLE stored_telemetry DROP CONSTRAINT near')
  await succeeds(['replay', '--from', '2020-01-01'])
  expect(await least.count('dead_letters')).toBe(0)
  await expect.poll(() => least.records('task-state')).toHaveLength(1)
  for (const stage of stages)
    expect([await stage.stop(), stage.stderr]).toEqual([0, expect.not.stringContaining('ACCESS_DENIED')])

  const [topic, group] = [least.spawn(['bridge'], as('sink')), least.spawn(['process'], as('tail'))]
  await expect.poll(() => [topic.running, group.running]).toEqual([false, false])
  expect([await topic.exited, await group.exited]).toEqual([1, 1])
  expect(topic.stderr).toMatch(/^fleetstream: Kafka at .* this user may not describe the topic/m)
  expect(group.stderr).toMatch(/^fleetstream: Kafka at .* this user may not use the (consumer group|transactional id)/m)
})

test('with Create, Alter and AlterConfigs, migrate manages the topics, and does not guess the size of the cluster', async () => {
  const { CREATE, ALTER, ALTER_CONFIGS } = kafkajs.AclOperationTypes
  const least = leastAcls('managed').filter(({ principal }) => principal === 'User:migrate')
  const acl = [...least, ...[CREATE, ALTER, ALTER_CONFIGS].map((operation) => ({ ...least[0], operation }))]
  const { patience } = pipeline
  await pipeline.kafka.use(patience, async (session) => (await session.admin()).createAcls({ acl }))
  await withKafka(readSettings(kafkaSettings, sasl('PLAIN', { KAFKA_USERNAME: 'migrate' })), async (link) => {
    const topics = [{ name: 'managed.raw', partitions: 1, config: {} }]
    await eventually(() => expect(createTopics(link, topics, patience)).rejects.toThrow('set KAFKA_REPLICATION_FACTOR'))
    expect(await createTopics(link, topics, patience, 1)).toEqual(['managed.raw'])
    await listPartitions(link, 'managed.raw', patience)
    await growTopic(link, 'managed.raw', 2, patience)
    await changeTopicConfig(link, 'managed.raw', { 'retention.ms': '1000' }, patience)
  })
})
