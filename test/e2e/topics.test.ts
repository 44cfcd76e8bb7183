import { beforeAll, expect, test } from 'vitest'
import { mapOdom } from '../support/messages.ts'
import { type Pipeline, startPipeline } from '../support/pipeline.ts'
import { kcat, runTool } from '../support/tools.ts'

const pose = mapOdom('amr-1', 5, Date.now())
let pipeline: Pipeline

async function kcatRead(topic: string, format: string[]) {
  return runTool(await kcat(), ['-b', `${pipeline.env.KAFKA_BROKERS}`, '-C', '-e', '-q', '-t', topic, ...format])
}

async function tail(...args: string[]) {
  const { code, stdout } = await pipeline.cli(['tail', ...args])
  expect(code).toBe(0)
  return stdout.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []))
}

beforeAll(async () => {
  pipeline = await startPipeline()
  const properties = { contentType: 'text/plain', userProperties: { site: ['a', 'b'] } }
  await pipeline.publish(
    pose,
    { topic: 'r/bot/state', payload: '1|api-key|4.22.0.ros2|bot', retain: true },
    { topic: 'r/bot/at-most-once', payload: 'zero', qos: 0 },
    { topic: 'r/bot/exactly-once', payload: 'two', qos: 2, properties },
  )
  await pipeline.settled()
  return pipeline.stop
})

test('kcat reads the raw topic: MQTT topic as key, payload as value, QoS and receipt in one header', async () => {
  const lines = (await kcatRead(pipeline.topic('raw'), ['-f', '%k %h %s\n'])).toString().split('\n')
  const run = /receipt=(\w+)-/.exec(lines[0])?.[1]
  expect(lines.filter((line) => line !== '' && !line.includes('marker')).sort()).toEqual([
    `r/bot/at-most-once mqtt=qos=0;retain=0;dup=0;receipt=${run}-3 zero`,
    `r/bot/exactly-once mqtt=qos=1;retain=0;dup=0;receipt=${run}-4,mqtt.content-type=text/plain,mqtt.user.site=a,mqtt.user.site=b two`,
    `r/bot/state mqtt=qos=1;retain=0;dup=0;receipt=${run}-2;masked=1 1|***|4.22.0.ros2|bot`,
    `${pose.topic} mqtt=qos=1;retain=0;dup=0;receipt=${run}-1 ${JSON.stringify(pose.payload)}`,
  ])
})

test('ClickHouse reads a value of the telemetry topic as Avro, with no schema given', async () => {
  const record = (await pipeline.records('telemetry')).find(({ key }) => key === 'telemetry')
  const position = ['-p', `${record.partition}`, '-o', `${record.offset}`, '-c', '1']
  const value = await kcatRead(pipeline.topic('telemetry'), [...position, '-f', '%s'])
  const rows = await pipeline.query(
    `SELECT device_id, seq, x, toUnixTimestamp64Milli(ts) AS ms FROM format(Avro, unhex('${value.toString('hex')}'))`,
  )
  expect(rows).toEqual([{ device_id: 'amr-1', seq: 5, x: 5, ms: pose.payload.device_ts }])
})

test('tail prints raw messages and decoded rows as JSON lines', async () => {
  expect(await tail('raw', '--exit')).toContainEqual(
    expect.objectContaining({ topic: 'r/bot/at-most-once', qos: 0, retain: false, payload: 'zero' }),
  )
  expect(await tail(pipeline.topic('telemetry'), '--exit')).toContainEqual(
    expect.objectContaining({ table: 'telemetry', x: 5, ts: new Date(pose.payload.device_ts).toISOString() }),
  )
  expect(await tail('raw', '--from-start', '--limit', '2')).toHaveLength(2)
})
