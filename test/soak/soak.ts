import { setTimeout as delay } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { integer } from '../../runtime/parsers.ts'
import { readSettings, setting } from '../../runtime/settings.ts'
import { pause } from '../../runtime/shutdown.ts'
import { Random } from '../../simulator/random.ts'
import { expectRunning, memoryBytes, progressOf } from '../faults/observe.ts'
import { startProxy } from '../faults/proxy.ts'
import { expectLedger } from '../support/ledger.ts'
import { Pipeline } from '../support/pipeline.ts'
import { privateServers } from '../support/servers.ts'
import { crash, cut, freeze, Supervised, type Target } from './faults.ts'
import { MeteredFleet, publishUntil } from './traffic.ts'

const count = integer(0, 2 ** 32 - 1)
const settings = readSettings(
  {
    SOAK_SECONDS: setting('The least time under faults.', count, '120'),
    SOAK_MESSAGES: setting('The least number of messages.', count, '0'),
    SOAK_FAULTS: setting('The least number of faults.', count, '0'),
    SOAK_MOST_SECONDS: setting('Ends the faults even if those numbers are not reached.', count, '86400'),
    SOAK_RATE: setting('The most messages a second.', integer(1, 1e7), '20000'),
    SOAK_SEED: setting("Chooses the fleet's messages, and each target's faults and pauses.", count, '1'),
  },
  process.env,
)

test('random faults lose nothing and double nothing', async () => {
  const servers = await privateServers({ mosquitto: {}, kafka: { javaOptions: [] }, clickhouse: {} })
  const { mosquitto, clickhouse } = servers
  const [kafka] = servers.kafka
  const pipeline = new Pipeline({ ...servers.env, SINK_FLUSH_MS: undefined }, servers.stop)
  onTestFinished(pipeline.stop)
  await pipeline.migrate()
  const [mqttLink, insertLink] = [await startProxy(mosquitto.url), await startProxy(clickhouse.url)]
  for (const link of [mqttLink, insertLink]) onTestFinished(link.stop)
  const stages = {
    bridge: new Supervised(pipeline, 'bridge', { MQTT_URL: mqttLink.url }),
    process: new Supervised(pipeline, 'process'),
    sink: new Supervised(pipeline, 'sink', { CLICKHOUSE_URL: insertLink.url }),
  }
  await stages.bridge.process.logged(/^subscribed/)

  let partitions = Number(pipeline.env.KAFKA_PARTITIONS)
  const grow = () => pipeline.migrate({ KAFKA_PARTITIONS: `${++partitions}` })
  const targets: Target[] = [
    { name: 'bridge', meanGapSeconds: 14, faults: { ...stages.bridge.faults, cut: cut(mqttLink, 'toClient') } },
    { name: 'process', meanGapSeconds: 24, faults: { ...stages.process.faults, scaled: stages.process.scale } },
    { name: 'sink', meanGapSeconds: 24, faults: { ...stages.sink.faults, scaled: stages.sink.scale } },
    // One target, since `migrate` gives up on a server that is away.
    {
      name: 'servers',
      meanGapSeconds: 22,
      faults: {
        'Kafka killed': crash(kafka),
        'Kafka frozen': freeze(kafka, 20),
        'partition added': grow,
        'ClickHouse killed': crash(clickhouse),
        'ClickHouse frozen': freeze(clickhouse, 10),
        'insert cut': cut(insertLink, 'toServer'),
      },
    },
    {
      name: 'Mosquitto',
      meanGapSeconds: 80,
      faults: { restarted: () => mosquitto.restart(), frozen: freeze(mosquitto, 6) },
    },
  ]

  const fleet = new MeteredFleet(settings.SOAK_SEED)
  const began = Date.now()
  const elapsed = () => Math.round((Date.now() - began) / 1000)
  const say = (text: string) => console.log(`${elapsed()} s, ${fleet.ledger.messages} messages: ${text}`)
  const faults: Record<string, number> = {}
  const faultCount = () => Object.values(faults).reduce((sum, one) => sum + one, 0)
  const peakMiB: Record<string, number> = {}
  const enough = new AbortController()

  async function watch() {
    const { SOAK_SECONDS, SOAK_MESSAGES, SOAK_FAULTS } = settings
    while (elapsed() < SOAK_SECONDS || fleet.ledger.messages < SOAK_MESSAGES || faultCount() < SOAK_FAULTS) {
      if (elapsed() >= settings.SOAK_MOST_SECONDS) break
      await delay(2000, undefined, { signal: pipeline.patience.signal })
      for (const [name, stage] of Object.entries(stages)) {
        // It may be between two lives.
        const bytes = await memoryBytes(stage.process).catch(() => 0)
        peakMiB[name] = Math.max(peakMiB[name] ?? 0, Math.round(bytes / 2 ** 20))
        if (stage.process.child.exitCode) throw new Error(`${name} gave up:\n${stage.process.stderr}`)
      }
    }
    enough.abort()
  }

  async function harm({ name, meanGapSeconds, faults: kinds }: Target, index: number) {
    const random = new Random(settings.SOAK_SEED, -2 - index)
    for (;;) {
      await pause(random.between(0.1, 1.9) * meanGapSeconds * 1000, enough.signal)
      if (enough.signal.aborted) return
      const [kind, fault] = random.pick(Object.entries(kinds))
      const label = `${name}: ${kind}`
      say(label)
      await fault(random)
      faults[label] = (faults[label] ?? 0) + 1
    }
  }

  // The traffic outlasts the faults, since a cut waits for some.
  let healed = false
  const harmed = Promise.all([watch(), ...targets.map(harm)]).finally(() => {
    enough.abort()
    healed = true
  })
  await Promise.all([harmed, publishUntil(() => healed, fleet, pipeline, settings.SOAK_RATE)])
  const seconds = elapsed()

  say('waiting for the stages to catch up')
  await pipeline.bridged()
  for (const group of ['decode', 'sink', 'state'] as const) {
    for (let left = Number.POSITIVE_INFINITY, movedAt = 0; left > 0; await delay(1000)) {
      const { lag } = await progressOf(pipeline, group)
      if (lag !== left) movedAt = Date.now()
      expect(Date.now() - movedAt, `${group} is stuck`).toBeLessThan(90_000)
      left = lag
    }
  }
  expectRunning(Object.values(stages).map((stage) => stage.process))
  expect(pipeline.stages.flatMap((stage) => stage.logs(/possible loss|^shed|deleted records/))).toEqual([])
  await expectLedger(pipeline.query, fleet.ledger)
  const slowestDrainMs = Math.max(...Object.values(stages).map((stage) => stage.slowestDrainMs))
  const { committed: rawRecords } = await progressOf(pipeline, 'decode')
  const figures = { seconds, rawRecords, fleetFaults: fleet.ledger.faults, faultCount: faultCount(), faults }
  say(`the views equal the ledger: ${JSON.stringify({ ...figures, peakMiB, slowestDrainMs })}`)

  const audit = await pipeline.cli(['audit', '--json'])
  expect(audit.code, audit.stdout + audit.stderr).toBe(0)
  expect(JSON.parse(audit.stdout)).toMatchObject({ records: rawRecords, missing: 0, unprocessed: 0 })
  say(`the audit is clean: ${audit.stdout}`)
})
