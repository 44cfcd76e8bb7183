import { readFileSync } from 'node:fs'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { parseAllDocuments } from 'yaml'
import { deliver, Outbox } from '../../runtime/kafka/producer.ts'
import { describeTopic } from '../../runtime/kafka/topics.ts'
import type { Fleetstream } from '../support/cli.ts'
import { eventually } from '../support/eventually.ts'
import { mapOdom } from '../support/messages.ts'
import { Pipeline } from '../support/pipeline.ts'
import { startPrometheus } from '../support/prometheus.ts'
import { privateServers } from '../support/servers.ts'
import { helm, prometheus, promtool, runTool, toolOrSkip } from '../support/tools.ts'

let servers: Awaited<ReturnType<typeof privateServers<{ mosquitto: object; kafka: object; clickhouse: object }>>>
let pipeline: Pipeline
let run: Fleetstream
let port: number
let seq = 0

beforeAll(async () => {
  servers = await privateServers({ mosquitto: {}, kafka: {}, clickhouse: {} })
  pipeline = new Pipeline(servers.env, servers.stop)
})
afterAll(() => pipeline?.stop())

async function get(path: string, from = port) {
  const response = await fetch(`http://127.0.0.1:${from}${path}`)
  return `${response.status} ${await response.text()}`
}

/** One scrape, as values by series, without the prefix and the pipeline's label. */
async function scrape(from = port): Promise<Record<string, number>> {
  const lines = (await get('/metrics', from)).replace(/,?pipeline="\w+"|fleetstream_|"/g, '').replaceAll('{}', '')
  return Object.fromEntries([...lines.matchAll(/^(\S+) (\S+)$/gm)].map(([, series, value]) => [series, Number(value)]))
}

const untilReady = () => expect.poll(() => get('/readyz')).toBe('200 ready\n')
const pose = () => mapOdom('SN-0451', ++seq, Date.now())

test('it is alive at once, and ready only when every stage is at work', async () => {
  await servers.clickhouse.freeze()
  run = pipeline.spawn(['run'])
  port = (await run.logged(/serving metrics/)).port
  expect([await get('/healthz'), await get('/readyz')]).toEqual(['200 alive\n', '503 no stage has started\n'])
  await servers.clickhouse.thaw()
  await untilReady()
  // Nothing is waited for here: a broker keeps no message for a bridge that has yet to subscribe.
  await pipeline.publish(pose())
  expect(run.logs(/^(subscribed|assigned|restored)/).length).toBeGreaterThanOrEqual(5)
  await expect.poll(() => pipeline.count('poses')).toBe(1)
})

test('messages are counted by outcome and reason, in a form that promtool accepts', async ({ skip }) => {
  const repeated = pose()
  await pipeline.publish(repeated, repeated, { topic: repeated.topic, payload: '{' })
  await expect
    .poll(() => scrape())
    .toMatchObject({
      bridge_messages_total: 4,
      'decode_messages_total{outcome=decoded,reason=}': 2,
      'decode_messages_total{outcome=repeat,reason=}': 1,
      'decode_messages_total{outcome=dead_letter,reason=malformed_json}': 1,
      'decode_messages_total{outcome=dead_letter,reason=too_large}': 0,
      'sink_rows_total{table=telemetry}': 2,
      'consumer_lag_messages{stage=sink}': 0,
      'consumer_lag_seconds{stage=sink}': 0,
    })
  const input = (await get('/metrics')).slice('200 '.length)
  expect(input).not.toContain('SN-0451')
  await runTool(await toolOrSkip(promtool, skip), ['check', 'metrics'], { input })
})

test("every query of the dashboard and the chart finds data in Prometheus, and no alert is raised but the loss's", async ({
  skip,
}) => {
  const values = `autoscaling.enabled=true,autoscaling.prometheusUrl=unused,settings.TOPIC_PREFIX=${pipeline.prefix}`
  const chart = await runTool(await toolOrSkip(helm, skip), ['template', 'compose/helm/fleetstream', '--set', values])
  const scaling = parseAllDocuments(`${chart}`).flatMap((one) => one.toJS().spec?.triggers?.[0].metadata.query ?? [])
  const { panels, templating } = JSON.parse(readFileSync('compose/grafana/dashboards/pipeline.json', 'utf8'))
  const graphs = panels.flatMap(({ targets }) => targets.map(({ expr }) => expr))
  const [, series, label] = /^label_values\((\w+), (\w+)\)$/.exec(templating.list[1].query)
  expect([scaling.length, graphs.length >= panels.length]).toEqual([2, true])

  const { query, stop } = await startPrometheus(await toolOrSkip(prometheus, skip), port)
  onTestFinished(stop)
  const chosen = await eventually(async () => (await query(series))[0].metric[label])
  expect(chosen).toBe(pipeline.prefix)
  const foreign = new Outbox(await describeTopic(pipeline.kafka, pipeline.topic('telemetry'), pipeline.patience))
  foreign.append(0, Date.now(), Buffer.from('telemetry'), Buffer.from('no container'))
  await deliver(pipeline.kafka, [foreign], pipeline.patience)
  await pipeline.publish(pose(), { topic: pose().topic, payload: '{' })

  for (const text of [...graphs, ...scaling]) {
    const filled = text.replaceAll('$pipeline', chosen).replaceAll('$__rate_interval', '10m')
    const hasNumbers = (found) => found.length > 0 && found.every(({ value }) => Number.isFinite(value))
    await expect.poll(() => query(filled), { message: filled }).toSatisfy(hasNumbers)
  }
  const firing = async () => (await query('ALERTS{alertstate="firing"}')).map(({ metric }) => metric.alertname)
  await expect.poll(firing).toEqual(['FleetstreamRowsRefused'])
})

test('a frozen ClickHouse shows while nothing flows; then lag grows, and latency tells of the wait', async () => {
  await pipeline.processed()
  const before = await scrape()
  await servers.clickhouse.freeze()
  onTestFinished(() => servers.clickhouse.thaw())
  const sentAfter = Date.now()
  await expect.poll(() => get('/readyz')).toMatch(/^503 waiting for ClickHouse at \S+\n$/)
  expect(await get('/healthz')).toBe('200 alive\n')

  await pipeline.publish(pose())
  const stuck = await eventually(async () => {
    const now = await scrape()
    expect(now['consumer_lag_seconds{stage=sink}']).toBeGreaterThan(1)
    expect(now).toMatchObject({
      'consumer_lag_messages{stage=sink}': 1,
      'consumer_lag_messages{stage=decode}': 0,
      'server_up{stage=sink,server=clickhouse}': 0,
      'stage_ready{stage=sink}': 0,
      'stage_ready{stage=decode}': 1,
    })
    return now
  })
  expect(stuck['consumer_lag_seconds{stage=sink}']).toBeLessThan((Date.now() - sentAfter) / 1000)

  await servers.clickhouse.thaw()
  await untilReady()
  await pipeline.processed()
  const after = await scrape()
  const waited = after.receive_to_row_seconds_sum - before.receive_to_row_seconds_sum
  expect(after.receive_to_row_seconds_count - before.receive_to_row_seconds_count).toBe(1)
  expect(waited).toBeGreaterThan(stuck['consumer_lag_seconds{stage=sink}'])
  expect(waited).toBeLessThan((Date.now() - sentAfter) / 1000)
  expect(after['consumer_lag_seconds{stage=sink}']).toBe(0)
})

test('a replay writes rows and leaves the latency alone', async () => {
  const before = await scrape()
  const { code, stderr } = await pipeline.cli(['replay', '--from', '1h'])
  expect(code, stderr).toBe(0)
  await pipeline.processed()
  const after = await scrape()
  expect(after['sink_rows_total{table=telemetry}']).toBeGreaterThan(before['sink_rows_total{table=telemetry}'])
  expect(after.receive_to_row_seconds_count).toBe(before.receive_to_row_seconds_count)
})

test('a frozen broker and a frozen Kafka show while nothing flows, and lag is then unknown', async () => {
  await Promise.all([servers.mosquitto.freeze(), servers.kafka[0].freeze()])
  const [ready, alive, metrics] = await Promise.all([get('/readyz'), get('/healthz'), scrape()])
  await Promise.all([servers.mosquitto.thaw(), servers.kafka[0].thaw()])
  expect(ready).toMatch(/^503 waiting for Kafka at \S+\nwaiting for the MQTT broker at \S+\n$/)
  expect(alive).toBe('200 alive\n')
  expect(metrics).toMatchObject({
    'server_up{stage=bridge,server=mqtt}': 0,
    'server_up{stage=bridge,server=kafka}': 0,
    'server_up{stage=state,server=kafka}': 0,
    'server_up{stage=sink,server=clickhouse}': 1,
  })
  expect(Object.keys(metrics).filter((series) => series.includes('lag'))).toEqual([])
  await untilReady()
})

test('being watched does not keep it from stopping', async () => {
  expect(await run.stop()).toBe(0)
})

test('a sink that starts while ClickHouse is down reports that, its lag, and that it is the only stage', async () => {
  await servers.clickhouse.kill()
  const outbox = new Outbox(await describeTopic(pipeline.kafka, pipeline.topic('events'), pipeline.patience))
  for (const age of [600_000, 1000]) outbox.append(0, Date.now() - age, Buffer.from('any'), Buffer.alloc(1))
  await deliver(pipeline.kafka, [outbox], pipeline.patience)
  const sinkPort = (await pipeline.spawn(['sink']).logged(/serving metrics/)).port
  await expect.poll(() => get('/readyz', sinkPort)).toMatch(/^503 waiting for ClickHouse at \S+\nsink is starting\n$/)
  await expect
    .poll(() => scrape(sinkPort))
    .toMatchObject({
      'consumer_lag_messages{stage=sink}': 2,
      'consumer_lag_seconds{stage=sink}': expect.toSatisfy((seconds) => seconds >= 600 && seconds < 900),
      'stage_running{stage=sink}': 1,
      'stage_running{stage=bridge}': 0,
    })
})
