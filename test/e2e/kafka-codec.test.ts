// Our record batches against three other implementations: librdkafka (kcat), the broker's Java, and kafkajs.
import { randomBytes } from 'node:crypto'
import kafkajs from 'kafkajs'
import { afterAll, describe, expect, test } from 'vitest'
import { AT, ATTRIBUTE } from '../../runtime/kafka/batch-format.ts'
import { splitBatches } from '../../runtime/kafka/batch-reader.ts'
import { COMPRESSIONS } from '../../runtime/kafka/compression.ts'
import { fetch } from '../../runtime/kafka/internals.ts'
import { askLeaders } from '../../runtime/kafka/leaders.ts'
import { KafkaLink, withKafka } from '../../runtime/kafka/link.ts'
import { partitionFor } from '../../runtime/kafka/partitioner.ts'
import { deliver, Outbox } from '../../runtime/kafka/producer.ts'
import { PartitionReader } from '../../runtime/kafka/reader.ts'
import { kafkaSettings } from '../../runtime/kafka/settings.ts'
import { createTopics, describeTopic, offsetsAt } from '../../runtime/kafka/topics.ts'
import { readSettings } from '../../runtime/settings.ts'
import { eventually } from '../support/eventually.ts'
import { sharedServers } from '../support/servers.ts'
import { kcat, runTool } from '../support/tools.ts'

const env = sharedServers()
const link = new KafkaLink(readSettings(kafkaSettings, env))
const patience = { signal: new AbortController().signal, giveUpAfterMs: 90_000 }
afterAll(() => link.close())

const TIME = Date.now()
// Several blocks in every codec, and so repetitive that no reader can guess the size from the compressed one.
const records = Array.from({ length: 3000 }, (_, index) => ({
  key: `robot/${index % 7}/é`,
  value: `${index}:${'pose '.repeat(index % 200)}`,
}))
const lines = records.map(({ key, value }) => `${key}|${value}\n`).join('')

async function newTopic(config = {}, partitions = 1) {
  const name = `codec-${randomBytes(5).toString('hex')}`
  await createTopics(link, [{ name, partitions, config }], patience)
  return describeTopic(link, name, patience)
}

async function runKcat(topic, args, input = '') {
  return `${await runTool(await kcat(), ['-b', env.KAFKA_BROKERS, '-t', topic.name, '-q', ...args], { input })}`
}

const kcatReads = (topic, format) => runKcat(topic, ['-C', '-e', '-Z', '-X', 'check.crcs=true', '-f', format])

async function write(topic, list, KAFKA_COMPRESSION = 'none') {
  const outbox = new Outbox(topic)
  for (const [index, { key, value }] of list.entries()) {
    const headers = [{ key: 'mqtt', value: `n=${index}` }]
    outbox.append(0, TIME - index, Buffer.from(key), value === null ? null : Buffer.from(value), headers)
  }
  await withKafka(readSettings(kafkaSettings, { ...env, KAFKA_COMPRESSION }), (own) => deliver(own, [outbox], patience))
}

async function read(topic, offset = 0) {
  const partitions = [{ topic: topic.name, partition: 0 }]
  const [end] = await link.use(patience, (session) => offsetsAt(session, partitions, 'end'))
  const all = []
  for await (const fetched of new PartitionReader(link, [{ ...end, offset, end: end.offset }]).batches(patience)) {
    for (const { records } of fetched) all.push(...records)
  }
  return all
}

const plain = (list) => list.map(({ key, value }) => ({ key, value: value === null ? null : `${value}` }))

/** The largest batch as the broker keeps it. */
async function storedBatch(topic) {
  const start = [{ topic: topic.name, partition: 0, offset: 0 }]
  const limits = { maxWaitTime: 0, minBytes: 0, maxBytes: 4e6 }
  const [[{ bytes }]] = await link.use(patience, (session) =>
    askLeaders(session, start, (leader, led) => fetch(leader, led, limits)),
  )
  const batch = splitBatches(bytes).sort((a, b) => b.length - a.length)[0]
  return { batch, compression: COMPRESSIONS[batch.readInt16BE(AT.attributes) & ATTRIBUTE.compression] }
}

describe.each(COMPRESSIONS)('%s', (compression) => {
  test('kcat reads what we write', async () => {
    const topic = await newTopic()
    await write(topic, [...records, { key: 'gone', value: null }], compression)
    expect((await storedBatch(topic)).compression).toBe(compression)
    const expected = [...records, { key: 'gone', value: 'NULL' }].map(
      ({ key, value }, index) => `${index} ${TIME - index} mqtt=n=${index} ${key}|${value}\n`,
    )
    expect(await kcatReads(topic, '%o %T %h %k|%s\n')).toBe(expected.join(''))
  })

  test('we read what kcat writes, also from the middle of a batch', async () => {
    const topic = await newTopic()
    await runKcat(
      topic,
      ['-P', '-K|', '-Hmqtt=qos=1', '-X', `compression.codec=${compression}`, '-Xlinger.ms=100'],
      lines,
    )
    expect((await storedBatch(topic)).compression).toBe(compression)
    expect(plain(await read(topic))).toEqual(records)
    const [first] = await read(topic, 1234)
    expect([first.offset, `${first.value}`, first.header('mqtt')]).toEqual([1234, records[1234].value, 'qos=1'])
  })
})

test.each([
  ['gzip', () => true],
  ['snappy', (body) => body.includes('SNAPPY')],
  ['lz4', (body) => body.readUInt32LE() === 0x184d2204],
  ['zstd', (body) => body[4] >> 5 === 0], // The frame does not say its size.
])("we read %s as Kafka's Java code frames it", async (compression, isJavaFraming) => {
  const topic = await newTopic({ 'compression.type': compression })
  await write(topic, records)
  const stored = await storedBatch(topic)
  expect([stored.compression, isJavaFraming(stored.batch.subarray(AT.records))]).toEqual([compression, true])
  expect(plain(await read(topic))).toEqual(records)
})

test("keys go to the partitions that Java's partitioner gives them", async () => {
  const topic = await newTopic({}, 7)
  const keys = Array.from({ length: 300 }, (_, index) => `r/${'ü'.repeat(index % 3)}${index}`.padEnd(index % 23, 'x'))
  await runKcat(topic, ['-P', '-K|', '-X', 'partitioner=murmur2_random'], keys.map((key) => `${key}|1\n`).join(''))
  const ours = keys.map((key) => `${key} ${partitionFor(Buffer.from(key), 7)}`)
  expect((await kcatReads(topic, '%k %p\n')).trim().split('\n').sort()).toEqual(ours.sort())
})

test('of overlapping transactions we read the committed ones, as kcat does, from any offset', async () => {
  const topic = await newTopic()
  const kafka = new kafkajs.Kafka({ brokers: env.KAFKA_BROKERS.split(','), logLevel: kafkajs.logLevel.NOTHING })
  const begin = async (name) => {
    const createPartitioner = kafkajs.Partitioners.DefaultPartitioner
    const producer = kafka.producer({ transactionalId: `${topic.name}-${name}`, createPartitioner })
    await producer.connect()
    const transaction = await producer.transaction()
    const send = (value) =>
      transaction.send({ topic: topic.name, messages: [{ value }], compression: kafkajs.CompressionTypes.GZIP })
    return { send, end: (how) => transaction[how]().then(() => producer.disconnect()) }
  }
  const [a, b, c] = await Promise.all(['a', 'b', 'c'].map(begin))
  for (const [producer, value] of [
    [b, 'aborted'],
    [a, 'aborted'],
    [c, 'first'],
    [a, 'aborted'],
    [b, 'aborted'],
  ]) {
    await producer.send(value)
  }
  await a.end('abort')
  await b.send('aborted')
  await c.send('second')
  await c.end('commit')
  await b.end('abort')
  await runKcat(topic, ['-P', '-X', `transactional.id=${topic.name}-a`], 'third\n')

  const values = async (offset) => (await read(topic, offset)).map(({ value }) => `${value}`)
  await eventually(async () => expect(await values(0)).toEqual(['first', 'second', 'third']))
  expect(await kcatReads(topic, '%s ')).toBe('first second third ')
  for (const offset of [3, 4, 5]) expect(await values(offset)).toEqual(['second', 'third'])
})

test('compacted batches keep their offsets, and a reader gets past the gaps', async () => {
  const eager = { 'segment.ms': '100', 'min.cleanable.dirty.ratio': '0' }
  const topic = await newTopic({ 'cleanup.policy': 'compact', 'message.timestamp.type': 'LogAppendTime', ...eager })
  await write(topic, records.slice(0, 100), 'zstd')
  await write(topic, [...records.slice(100, 200), { key: records[0].key, value: null }], 'lz4')
  // Only a closed segment is compacted, and a write closes it.
  await eventually(async () => {
    await write(topic, [{ key: 'tick', value: '' }])
    expect((await read(topic)).filter(({ key }) => key !== 'tick')).toHaveLength(7)
  })
  const robots = (all) => all.filter((line) => line.includes('robot/'))
  const ours = (await read(topic, 50)).map((one) => `${one.offset} ${one.timestamp} ${one.key} ${one.value ?? 'NULL'}`)
  expect(robots(ours)).toEqual(robots((await kcatReads(topic, '%o %T %k %s\n')).split('\n')))
  expect(robots(ours).map((line) => Number.parseInt(line, 10))).toEqual([193, 194, 195, 197, 198, 199, 200])
})
