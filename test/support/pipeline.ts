import { randomBytes } from 'node:crypto'
import { connectAsync, type IClientPublishOptions, type MqttClient } from 'mqtt'
import { expect } from 'vitest'
import { DERIVED_TOPICS, groupName, type StageGroup, type TopicKind, topicName } from '../../proto/topics.ts'
import { clickhouseSettings, Database } from '../../runtime/clickhouse.ts'
import { KafkaLink } from '../../runtime/kafka/link.ts'
import { groupProgress } from '../../runtime/kafka/progress.ts'
import { PartitionReader } from '../../runtime/kafka/reader.ts'
import { kafkaSettings } from '../../runtime/kafka/settings.ts'
import { listPartitions, offsetsAt } from '../../runtime/kafka/topics.ts'
import { readSettings } from '../../runtime/settings.ts'
import { type Env, Fleetstream, fleetstream } from './cli.ts'
import { eventually } from './eventually.ts'
import { privateServers, sharedServers } from './servers.ts'

export type Message = { topic: string; payload: string | Buffer | object } & IClientPublishOptions
type StageName = 'run' | 'bridge' | 'process' | 'sink'

/** One pipeline with a prefix and a database of its own, driven as a user would: by MQTT, the CLI and SQL. */
export class Pipeline {
  readonly env: Env
  readonly prefix: string
  readonly kafka: KafkaLink
  readonly database: Database
  readonly stages: Fleetstream[] = []
  readonly #stopped = new AbortController()
  readonly patience = { signal: this.#stopped.signal, giveUpAfterMs: 90_000 }
  readonly #stopServers: () => Promise<void>
  #publisher: Promise<MqttClient> | undefined

  constructor(env: Env, stopServers = async () => {}) {
    const name = `t${randomBytes(5).toString('hex')}`
    const own = { TOPIC_PREFIX: name, CLICKHOUSE_DATABASE: name, KAFKA_PARTITIONS: '3', METRICS_PORT: '0' }
    this.env = { ...sharedServers(), ...own, SINK_FLUSH_MS: '100', ...env }
    this.kafka = new KafkaLink(readSettings(kafkaSettings, this.env))
    this.prefix = this.kafka.settings.TOPIC_PREFIX
    this.database = new Database(readSettings(clickhouseSettings, this.env))
    this.#stopServers = stopServers
  }

  /** Runs a command to its end, with this pipeline's settings. */
  cli(args: string[], env: Env = {}) {
    return fleetstream(args, { ...this.env, ...env })
  }

  async migrate(env: Env = {}) {
    const { code, stderr } = await this.cli(['migrate'], env)
    expect(code, stderr).toBe(0)
  }

  /** Starts a command that `stop` will end. */
  spawn(args: string[], env: Env = {}) {
    const stage = new Fleetstream(args, { ...this.env, ...env })
    this.stages.push(stage)
    return stage
  }

  /** Starts a stage and waits until it is at work. */
  async start(name: StageName, env: Env = {}, args: string[] = []) {
    const stage = this.spawn([name, ...args], env)
    await stage.logged(name === 'run' || name === 'bridge' ? /^subscribed/ : /^assigned/)
    return stage
  }

  /** Publishes in order, at QoS 1 unless told otherwise, and waits for the broker. An object is sent as JSON. */
  async publish(...messages: (Message | Message[])[]) {
    this.#publisher ??= connectAsync(this.env.MQTT_URL ?? '', { protocolVersion: 5 })
    const client = await this.#publisher
    const all = messages.flat()
    for (let start = 0; start < all.length; start += 5000) {
      await Promise.all(
        all.slice(start, start + 5000).map(({ topic, payload, ...options }) => {
          const bytes = typeof payload === 'string' || Buffer.isBuffer(payload) ? payload : JSON.stringify(payload)
          return client.publishAsync(topic, bytes, { qos: 1, ...options })
        }),
      )
    }
  }

  /** Rows as objects. 64-bit integers come as numbers: select `toString(...)` where every digit counts. */
  // biome-ignore lint/suspicious/noExplicitAny: a test knows what it selected
  query = <Row = any>(sql: string, params?: Record<string, unknown>) =>
    this.database.rows<Row>(sql, this.patience, { params, settings: { output_format_json_quote_denormals: 1 } })

  /** `from` is a view, with a WHERE clause if you like. */
  async count(from: string): Promise<number> {
    return (await this.query(`SELECT count() AS n FROM ${from}`))[0].n
  }

  execute(sql: string) {
    return this.database.execute(sql, this.patience)
  }

  topic(kind: TopicKind) {
    return topicName(this.prefix, kind)
  }

  /** All that a topic holds now. */
  async records(kind: TopicKind) {
    const partitions = await listPartitions(this.kafka, this.topic(kind), this.patience)
    const [starts, ends] = [await this.#offsets(partitions, 'start'), await this.#offsets(partitions, 'end')]
    const ranges = starts.map((start, index) => ({ ...start, end: ends[index].offset }))
    const all = []
    for await (const fetched of new PartitionReader(this.kafka, ranges).batches(this.patience)) {
      for (const { partition, records } of fetched)
        for (const record of records) all.push(Object.assign(record, { partition }))
    }
    return all
  }

  /** Waits until the group has committed all that these topics hold now. */
  async caughtUp(stage: StageGroup, kinds: readonly TopicKind[]) {
    const topics = kinds.map((kind) => this.topic(kind))
    const progress = () => groupProgress(this.kafka, groupName(this.prefix, stage), topics, this.patience)
    const goal = await progress()
    const behind = async () => {
      const now = await progress()
      return goal.filter(({ topic, partition, end }) =>
        now.some((one) => one.topic === topic && one.partition === partition && one.committed < end),
      )
    }
    await eventually(async () => expect(await behind(), `${stage} did not catch up`).toEqual([]))
  }

  /**
   * Waits until the bridge has stored all that the broker has confirmed so far. It publishes two empty messages, which
   * become raw records and no rows: the second travels in a later batch than everything before the first.
   */
  async bridged(markerRoot = 'system') {
    for (const _ of [1, 2]) {
      const partitions = await listPartitions(this.kafka, this.topic('raw'), this.patience)
      const reader = new PartitionReader(this.kafka, await this.#offsets(partitions, 'end'), 20)
      const topic = `${markerRoot}/marker-${randomBytes(4).toString('hex')}`
      await this.publish({ topic, payload: '' })
      for await (const fetched of reader.batches({ signal: AbortSignal.timeout(90_000) })) {
        if (fetched.some(({ records }) => [...records].some(({ key }) => key === topic))) break
      }
    }
  }

  /** Waits until all that the raw topic holds now is in ClickHouse. */
  async processed() {
    await this.caughtUp('decode', ['raw'])
    await this.caughtUp('sink', DERIVED_TOPICS)
  }

  /** Waits until all that the broker has confirmed is in ClickHouse, so that a test can also see what is absent. */
  async settled() {
    await this.bridged()
    await this.processed()
  }

  stop = async () => {
    await Promise.all(this.stages.map((stage) => stage.stop('SIGKILL')))
    await (await this.#publisher)?.endAsync(true)
    this.#stopped.abort()
    this.kafka.close()
    await this.database.close()
    await this.#stopServers()
  }

  async #offsets(partitions: { topic: string; partition: number }[], where: 'start' | 'end') {
    const positions = await this.kafka.use(this.patience, (session) => offsetsAt(session, partitions, where))
    return positions.sort((a, b) => a.partition - b.partition)
  }
}

/**
 * A migrated pipeline on the shared Kafka and ClickHouse, with these stages at work. It gets a broker of its own unless
 * `env` names one, because every bridge would hear every test's robots.
 */
export async function startPipeline({ env = {} as Env, stages = ['run'] as StageName[] } = {}) {
  const broker = env.MQTT_URL ? undefined : await privateServers({ mosquitto: {} })
  const pipeline = new Pipeline({ ...broker?.env, ...env }, broker?.stop)
  try {
    if (!stages.includes('run')) await pipeline.migrate()
    await Promise.all(stages.map((name) => pipeline.start(name)))
  } catch (error) {
    await pipeline.stop()
    throw error
  }
  return pipeline
}
