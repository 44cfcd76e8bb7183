import { setTimeout as delay } from 'node:timers/promises'
import { connectAsync } from 'mqtt'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { changeTopicConfig, topicConfig } from '../../runtime/kafka/topics.ts'
import { eventually } from '../support/eventually.ts'
import { mapOdom } from '../support/messages.ts'
import { privateServers } from '../support/servers.ts'
import { Load } from './load.ts'
import { advances, expectRunning, groupState, memoryBytes, withAdmin } from './observe.ts'
import { proxyTo, setUp } from './scene.ts'

const MIB = 1024 * 1024
const PUBACK = Buffer.from([0x40, 2])
/** The longest time-out is that of joining a group, 20 s. */
const FREEZE_MS = 22_000
/** The least that Mosquitto allows. It hangs up after half as long again, and so does MQTT.js. */
const SHORT_KEEP_ALIVE = 'max_keepalive 10'

const bulk = (topic: string, count: number, qos: 0 | 1) =>
  Array(count).fill({ topic, qos, payload: Buffer.alloc(100 * 1024, 'x') })

async function overrunsWindow(url: string) {
  const client = await connectAsync(url)
  const version = new Promise((resolve) => client.once('message', (_topic, payload) => resolve(`${payload}`)))
  await client.subscribeAsync('$SYS/broker/version')
  const overruns = (await version) === 'mosquitto version 2.0.11'
  await client.endAsync()
  return overruns
}

const startKafka = () => privateServers({ kafka: {} })
let servers: Awaited<ReturnType<typeof startKafka>>
beforeAll(async () => {
  servers = await startKafka()
})
afterAll(() => servers.stop())

test('while Kafka is frozen there is no PUBACK, the MQTT link lives, memory is bounded and shed QoS 0 is counted', async (context) => {
  const [kafka] = servers.kafka
  const env = { KAFKA_BROKERS: kafka.address }
  const [fleet, flood] = await Promise.all([
    setUp(context, env, [SHORT_KEEP_ALIVE]),
    setUp(context, env, [SHORT_KEEP_ALIVE]),
  ])
  context.onTestFinished(() => kafka.thaw())
  const [fleetLink, floodLink] = [
    await proxyTo(context, fleet.mosquitto.url),
    await proxyTo(context, flood.mosquitto.url),
  ]
  const [run, flooded] = await Promise.all([
    fleet.pipeline.start('run', { MQTT_URL: fleetLink.url }),
    flood.pipeline.start('bridge', { MQTT_URL: floodLink.url }),
  ])
  let pubacks = 0
  fleetLink.toServer = (chunk) => {
    if (chunk.includes(PUBACK)) pubacks++
    return chunk
  }
  const load = new Load(fleet.pipeline)
  await advances(fleet.pipeline, 'sink')
  const idleMemory = await memoryBytes(flooded)

  await kafka.freeze()
  const longEnough = delay(FREEZE_MS)
  await load.sends(600)
  const pubacksBefore = pubacks
  // These 250 MiB are well within the receive window, which counts messages.
  await Promise.all([
    fleet.pipeline.publish(bulk('system/bulk', 400, 0)),
    flood.pipeline.publish(bulk('system/bulk', 2560, 1)),
  ])
  await Promise.all([
    longEnough,
    run.logged(/^waiting for Kafka/),
    flooded.logged(/^waiting for Kafka/),
    run.logged(/^shed QoS 0/),
  ])
  expect(pubacksBefore).toBeGreaterThan(0)
  expect(pubacks).toBe(pubacksBefore)
  expect((await memoryBytes(flooded)) - idleMemory).toBeLessThan(200 * MIB)
  await kafka.thaw()

  await load.expectStored({ exactReceipts: true })
  const shed = await run.metric('fleetstream_bridge_shed_messages_total')
  expect(shed).toBeGreaterThan(0)
  expect(await fleet.pipeline.count("other_messages WHERE topic = 'system/bulk'")).toBe(400 - shed)
  await eventually(async () => expect(await flooded.metric('fleetstream_bridge_messages_total')).toBe(2560))
  for (const stage of [run, flooded]) expect(stage.logs(/^subscribed|MQTT/)).toHaveLength(1)
})

test('memory is bounded when the broker overruns the receive window, as Mosquitto 2.0.11 does', async (context) => {
  const [kafka] = servers.kafka
  const env = { KAFKA_BROKERS: kafka.address, MQTT_VERSION: '3.1.1' }
  const { pipeline, mosquitto } = await setUp(context, env, ['max_inflight_messages 200'])
  context.onTestFinished(() => kafka.thaw())
  const link = await proxyTo(context, mosquitto.url)
  const bridge = await pipeline.start('bridge', { MQTT_URL: link.url })
  bridge.child.kill('SIGSTOP')
  await pipeline.publish(bulk('system/bulk', 1500, 1))

  // The window is 20 MiB, but the first PUBACKs open one more each.
  let bytes = 0
  link.toClient = (chunk) => {
    bytes += chunk.length
    return chunk
  }
  link.toServer = (chunk) => {
    if (!chunk.includes(PUBACK)) return chunk
    link.toServer = undefined
    void kafka.freeze()
    return chunk
  }
  bridge.child.kill('SIGCONT')
  await bridge.logged(/^waiting for Kafka/)
  if (await overrunsWindow(mosquitto.url)) expect(bytes).toBeGreaterThan(60 * MIB)
  // The rest of the 146 MiB waits in the broker. Sockets hold some too.
  expect(bytes).toBeLessThan(125 * MIB)
  await kafka.thaw()
  await eventually(async () => expect(await bridge.metric('fleetstream_bridge_messages_total')).toBe(1500))
})

describe.concurrent('consumers', () => {
  test('outlast a Kafka that is killed in mid-rebalance', async (context) => {
    const [kafka] = servers.kafka
    const { pipeline } = await setUp(context, { KAFKA_BROKERS: kafka.address })
    const first = await pipeline.start('run')
    const load = new Load(pipeline)
    await advances(pipeline, 'sink')

    // A member that does not answer holds the rebalance open.
    first.child.kill('SIGSTOP')
    const joiners = [pipeline.spawn(['process']), pipeline.spawn(['sink'])]
    for (const group of ['decode', 'sink'] as const) {
      await eventually(async () => expect(await groupState(pipeline, group)).toBe('PreparingRebalance'))
    }
    await kafka.kill()
    first.child.kill('SIGCONT')
    await Promise.all([kafka.restart(), ...joiners.map((joiner) => joiner.logged(/^waiting for Kafka/))])
    await Promise.all(joiners.map((joiner) => joiner.logged(/^assigned/)))

    await advances(pipeline, 'sink')
    await load.expectStored()
    expectRunning([first, ...joiners])
  })

  test('exit with 1 and the cause when they cannot recover, and lose nothing by it', async (context) => {
    const { pipeline } = await setUp(context)
    const { kafka, patience } = pipeline
    const [, , processor] = await Promise.all([
      pipeline.start('bridge'),
      pipeline.start('sink'),
      pipeline.start('process'),
    ])
    const load = new Load(pipeline)
    await advances(pipeline, 'decode')

    const topic = pipeline.topic('telemetry')
    const usual = (await topicConfig(kafka, topic, patience)).get('max.message.bytes') ?? ''
    await changeTopicConfig(kafka, topic, { 'max.message.bytes': '100' }, patience)
    expect(await processor.exited).toBe(1)
    expect(processor.stderr).toMatch(/^fleetstream: Kafka at .* refused a request: .*larger than/m)
    await changeTopicConfig(kafka, topic, { 'max.message.bytes': usual }, patience)
    await eventually(async () =>
      expect((await topicConfig(kafka, topic, patience)).get('max.message.bytes')).toBe(usual),
    )
    await pipeline.start('process')
    await load.expectStored({ exactReceipts: true })
  })

  test('resume at the earliest offset when retention has passed theirs, and report the hole', async (context) => {
    const { pipeline } = await setUp(context, { KAFKA_PARTITIONS: '1' })
    const send = async (from: number, count: number) => {
      await pipeline.publish(Array.from({ length: count }, (_, index) => mapOdom('holed', from + index, Date.now())))
      await pipeline.bridged()
    }
    const [, , first] = await Promise.all([pipeline.start('bridge'), pipeline.start('sink'), pipeline.start('process')])
    await send(0, 10)
    await pipeline.processed()
    await first.stop()
    const committed = (await pipeline.records('raw')).length
    await send(10, 50)
    const partitions = [{ partition: 0, offset: `${committed + 30}` }]
    await withAdmin(pipeline, (admin) => admin.deleteTopicRecords({ topic: pipeline.topic('raw'), partitions }))

    const second = await pipeline.start('process')
    expect(await second.logged(/deleted records before they were read/)).toMatchObject({
      level: 'error',
      wanted_offset: committed,
      missed: 30,
    })
    await pipeline.processed()
    expect(await second.metric('fleetstream_kafka_expired_records_total')).toBe(30)
    expect(await pipeline.query('SELECT count() AS n, minIf(seq, seq >= 10) AS next FROM telemetry')).toEqual([
      { n: 30, next: 40 },
    ])
  })
})
