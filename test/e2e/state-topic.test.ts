import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { KafkaLink } from '../../runtime/kafka/link.ts'
import { deliver, Outbox } from '../../runtime/kafka/producer.ts'
import { changeTopicConfig, describeTopic, growTopic } from '../../runtime/kafka/topics.ts'
import { PartitionTransactions } from '../../runtime/kafka/transactions.ts'
import type { Env } from '../support/cli.ts'
import { eventually } from '../support/eventually.ts'
import { orsusRobot } from '../support/orsus-robot.ts'
import { type Pipeline, startPipeline } from '../support/pipeline.ts'
import { privateServers } from '../support/servers.ts'
import { topicTasks } from '../support/task-state.ts'
import { kcat, runTool } from '../support/tools.ts'

// The tests build on each other, and take turns at running the state stage.
const T = Date.now() - 60_000
const bot = orsusRobot('worker')
let pipeline: Pipeline
let servers: Awaited<ReturnType<typeof startServers>>
const startServers = () => privateServers({ mosquitto: {}, kafka: { properties: { 'log.cleaner.backoff.ms': 200 } } })

beforeAll(async () => {
  servers = await startServers()
  pipeline = await startPipeline({ env: { ...servers.env, KAFKA_PARTITIONS: '2' }, stages: ['bridge'] })
  await pipeline.start('process', {}, ['--only', 'decode'])
})
afterAll(async () => {
  await pipeline?.stop()
  await servers?.stop()
})

async function startState(env: Env = {}) {
  const stage = pipeline.spawn(['process', '--only', 'state'], env)
  onTestFinished(async () => void (await stage.stop(stage.running ? 'SIGTERM' : 'SIGKILL')))
  return Object.assign(stage, { restored: await stage.logged(/^restored/) })
}

async function send(...messages: Parameters<Pipeline['publish']>) {
  await pipeline.publish(...messages)
  await pipeline.bridged()
  await pipeline.caughtUp('decode', ['raw'])
  await pipeline.caughtUp('state', ['events'])
}

const task = async (id: string) => (await topicTasks(pipeline)).find(({ task_id }) => task_id === id)
const progress = (id: string, percent: number) => bot.task(id, 'running', T + percent, { progress_percent: percent })
const outboxFor = async (kind: 'task-state' | 'events') =>
  new Outbox(await describeTopic(pipeline.kafka, pipeline.topic(kind), pipeline.patience))

test('a new writer fences the old one', async () => {
  const writers = [1, 2].map(() => {
    const link = new KafkaLink(pipeline.kafka.settings)
    onTestFinished(() => link.close())
    return new PartitionTransactions(link, `${pipeline.prefix}.state`)
  })
  const write = async (writer: PartitionTransactions, key: string) => {
    const outbox = await outboxFor('task-state')
    outbox.append(0, Date.now(), Buffer.from(key), null)
    return writer.commit([outbox], pipeline.patience)
  }
  await writers[0].takeOver([0], pipeline.patience)
  expect([await write(writers[0], 'first'), await write(writers[0], 'second')]).toEqual([true, true])
  await writers[1].takeOver([0], pipeline.patience)
  expect([await write(writers[1], 'third'), await write(writers[0], 'stale')]).toEqual([true, false])
  const keys = async () => (await pipeline.records('task-state')).map(({ key }) => key)
  await expect.poll(keys).toEqual(['first', 'second', 'third'])
})

test('the topic gets compacted, kcat reads it, and a new owner resumes over gaps and an open transaction', async () => {
  const first = await startState()
  const topic = pipeline.topic('task-state')
  await changeTopicConfig(
    pipeline.kafka,
    topic,
    { 'segment.ms': '100', 'min.cleanable.dirty.ratio': '0' },
    pipeline.patience,
  )
  await send(bot.register('a'), bot.task('long', 'pending', T, { task_type: 'navigation' }))
  await send(progress('long', 10))
  await send(progress('long', 20))
  // Only a closed segment is compacted, and only a write closes one.
  let step = 0
  await eventually(async () => {
    await send(progress('filler', step++))
    expect((await pipeline.records('task-state')).filter(({ key }) => key === `${bot.key}/long`)).toHaveLength(1)
  })
  await first.stop()

  const [{ partition, value }] = (await pipeline.records('task-state')).filter(({ key }) => key === `${bot.key}/long`)
  const kafka = ['-b', `${pipeline.env.KAFKA_BROKERS}`, '-t', topic]
  const producer = await pipeline.kafka.use(pipeline.patience, async ({ kafka }) =>
    kafka.producer({ transactionalId: `${pipeline.prefix}.state.${partition}`, retry: { retries: 10 } }),
  )
  await producer.connect()
  const wrong = `${value}`.replaceAll('navigation', 'never committed')
  await (await producer.transaction()).send({ topic, messages: [{ partition, key: `${bot.key}/long`, value: wrong }] })

  expect((await startState()).restored).toMatchObject({ partitions: 2, tasks: 2 })
  await producer.disconnect()
  await send(bot.register('b'))
  const lastByKcat = async () => {
    const lines = `${await runTool(await kcat(), [...kafka, '-C', '-e', '-q', '-f', '%k %s\\n'])}`.split('\n')
    const last = lines.findLast((line) => line.startsWith(`${bot.key}/long `)) ?? ''
    return JSON.parse(last.slice(last.indexOf(' ')))
  }
  await expect.poll(lastByKcat).toMatchObject({
    ...{ device_id: 'worker', task_id: 'long', task_type: 'navigation', progress_percent: 20, needs_reconcile: true },
    started_at: new Date(T).toISOString(),
  })
})

test('an owner that is frozen, replaced and woken leaves no older state', async () => {
  const frozen = await startState()
  let percent = 0
  const stream = setInterval(() => void pipeline.publish(progress('race', ++percent)), 10)
  try {
    await eventually(async () => expect(await task('race')).toBeDefined())
    frozen.child.kill('SIGSTOP')
    // The answer to its fetch, with some of these reports, now waits in its socket.
    const frozenAt = percent
    await eventually(() => expect(percent).toBeGreaterThan(frozenAt + 50))
    clearInterval(stream)
    const successor = await startState()
    await send(bot.task('race', 'completed', T + 50_000))
    expect(await successor.stop()).toBe(0)
  } finally {
    clearInterval(stream)
    frozen.child.kill('SIGCONT')
  }
  await frozen.logged(/^restored/, 2)
  await send(progress('woken', 1))
  await expect.poll(() => task('woken')).toBeDefined()
  expect(await task('race')).toMatchObject({ status: 'completed' })
})

test('after a refused write it starts over, and neither that nor a crash of Kafka loses a report', async () => {
  const stage = await startState()
  await new PartitionTransactions(pipeline.kafka, `${pipeline.prefix}.state`).takeOver([0, 1], pipeline.patience)
  await send(progress('woken', 2))
  await expect.poll(() => task('woken')).toMatchObject({ progress_percent: 2 })
  expect(await stage.metric('fleetstream_state_restarts_total')).toBe(1)

  await servers.kafka[0].kill()
  await pipeline.publish(progress('woken', 3))
  await servers.kafka[0].start()
  await expect.poll(() => task('woken')).toMatchObject({ progress_percent: 3 })
})

test('a finished task gets a tombstone, and a replay does not revive it', async () => {
  const expiring = await startState({ TASK_STATE_RETENTION: '1s' })
  await eventually(async () => expect(await task('race')).toBeUndefined())
  expect((await pipeline.records('task-state')).findLast(({ key }) => key === `${bot.key}/race`)?.value).toBeNull()
  await expiring.stop()

  const stage = await startState()
  const before = await topicTasks(pipeline)
  const outbox = await outboxFor('events')
  for (const { partition, key, value } of await pipeline.records('events')) {
    outbox.append(partition, Date.now(), Buffer.from(key), value)
  }
  outbox.append(0, Date.now(), Buffer.from('task_events'), Buffer.from('no container'))
  await deliver(pipeline.kafka, [outbox], pipeline.patience)
  await pipeline.caughtUp('state', ['events'])
  expect(await topicTasks(pipeline)).toEqual(before)
  expect(before.map(({ task_id }) => task_id)).toEqual(['filler', 'long', 'woken'])
  expect(await stage.metric('fleetstream_state_skipped_total', 'tombstoned')).toBeGreaterThan(50)
  expect(await stage.metric('fleetstream_state_skipped_total', 'unreadable')).toBe(1)
})

test('the stages refuse a changed partition count, and migrate makes the state topics match the events', async () => {
  await growTopic(pipeline.kafka, pipeline.topic('events'), 3, pipeline.patience)
  for (const stage of ['state', 'decode']) {
    const { code, stderr } = await pipeline.cli(['process', '--only', stage])
    expect([code, stderr]).toEqual([1, expect.stringMatching(/events has 3 partitions, but \S+task-state has 2/)])
  }
  const topics = [pipeline.topic('task-state'), pipeline.topic('device-state')]
  await pipeline.kafka.use(pipeline.patience, async (session) => (await session.admin()).deleteTopics({ topics }))
  await pipeline.migrate()
  expect((await startState()).restored).toMatchObject({ partitions: 3, tasks: 0 })
})
