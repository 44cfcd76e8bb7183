import { randomBytes } from 'node:crypto'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { type Launched, launch, type Wanted } from '../compose/launcher/launch.ts'
import { LoggedRun } from '../compose/launcher/logged-run.ts'
import type { Program } from '../compose/launcher/tether.ts'
import { clickhouseSettings, Database } from '../runtime/clickhouse.ts'
import { KafkaLink } from '../runtime/kafka/link.ts'
import { kafkaSettings } from '../runtime/kafka/settings.ts'
import type { Patience } from '../runtime/outage.ts'
import { readSettings } from '../runtime/settings.ts'

/** Saving a large queue would stall the broker at moments that differ from run to run. */
const MOSQUITTO_CONFIG = ['persistence false', 'max_queued_messages 20000000']

/** The servers that all runs share, and a scratch folder. */
export class Rig {
  readonly dir: string
  readonly servers: Launched<Required<Wanted>>
  readonly patience: Patience
  readonly kafka: KafkaLink
  readonly database: Database

  constructor(dir: string, servers: Launched<Required<Wanted>>, signal: AbortSignal) {
    this.dir = dir
    this.servers = servers
    this.patience = { signal, giveUpAfterMs: 60_000 }
    this.kafka = new KafkaLink(readSettings(kafkaSettings, { ...servers.env }))
    this.database = new Database(readSettings(clickhouseSettings, { ...servers.env }), { enter: false })
  }

  get pids(): Record<string, number> {
    const { mosquitto, kafka, clickhouse } = this.servers
    return { Mosquitto: mosquitto.pid, Kafka: kafka[0]?.pid ?? 0, ClickHouse: clickhouse.pid }
  }

  start(name: string, program: Program): LoggedRun {
    return new LoggedRun(program, { cwd: this.dir, logFile: join(this.dir, `${name}.log`) })
  }

  async execute(sql: string): Promise<void> {
    await this.database.execute(sql, this.patience)
  }

  /** The numbers in the first row of the answer. */
  async numbers(sql: string): Promise<number[]> {
    const [row = {}] = await this.database.rows<object>(sql, this.patience)
    return Object.values(row).map(Number)
  }

  /** Gives `work` a name for a database, topics and an MQTT session, and removes the first two afterwards. */
  async withName<Result>(work: (name: string) => Promise<Result>): Promise<Result> {
    const name = `b${randomBytes(4).toString('hex')}`
    const result = await work(name)
    await this.execute(`DROP DATABASE IF EXISTS ${name} SYNC`)
    await this.kafka.use(this.patience, async (session) => {
      const admin = await session.admin()
      await admin.deleteTopics({ topics: (await admin.listTopics()).filter((topic) => topic.startsWith(name)) })
    })
    return result
  }
}

export async function withRig<Result>(
  signal: AbortSignal,
  work: (rig: Rig) => Promise<Result>,
  wanted: (dir: string) => Promise<Wanted> = async () => ({}),
): Promise<Result> {
  const dir = await mkdtemp(join(tmpdir(), 'fleetstream-bench-'))
  const { mosquitto = {}, kafka = {}, clickhouse = {} } = await wanted(dir)
  const config = [...MOSQUITTO_CONFIG, ...(mosquitto.config ?? [])]
  const rig = new Rig(dir, await launch(dir, { mosquitto: { ...mosquitto, config }, kafka, clickhouse }), signal)
  try {
    return await work(rig)
  } finally {
    rig.kafka.close()
    await rig.database.close()
    await rig.servers.kill()
    await rm(dir, { recursive: true, force: true })
  }
}
