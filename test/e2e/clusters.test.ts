import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { LOOPBACK, randomPort } from '../../compose/launcher/ports.ts'
import { clickhouseSettings, type Database, withDatabase } from '../../runtime/clickhouse.ts'
import { statementFor } from '../../runtime/clickhouse-cluster.ts'
import { createTopics, topicConfig } from '../../runtime/kafka/topics.ts'
import { readSettings } from '../../runtime/settings.ts'
import { refuseSplitData, syncReplicas } from '../../sinks/schema/replicas.ts'
import { setRetention } from '../../sinks/schema/retention.ts'
import type { Env } from '../support/cli.ts'
import { eventually } from '../support/eventually.ts'
import { Pipeline } from '../support/pipeline.ts'
import { listen } from '../support/secured.ts'
import { privateServers } from '../support/servers.ts'
import { startZooKeeper } from '../support/zookeeper.ts'

describe('Kafka', () => {
  async function create({ kafka, patience }: Pipeline, name: string, replicas?: number, giveUpAfterMs = 90_000) {
    await createTopics(kafka, [{ name, partitions: 1, config: {} }], { ...patience, giveUpAfterMs }, replicas)
    const cluster = await kafka.use(patience, (session) => session.cluster([name]))
    const inSync = (await topicConfig(kafka, name, patience)).get('min.insync.replicas')
    return [cluster.findTopicPartitionMetadata(name)[0].replicas.length, Number(inSync)]
  }

  test('a cluster of one broker gets one replica', async () => {
    const pipeline = new Pipeline({})
    onTestFinished(pipeline.stop)
    expect(await create(pipeline, pipeline.prefix)).toEqual([1, 1])
  })

  test('brokers that have yet to start are waited for, unless the operator says otherwise', async () => {
    const servers = await privateServers({ kafka: { properties: { 'offsets.topic.replication.factor': 3 } } })
    const pipeline = new Pipeline(servers.env, servers.stop)
    onTestFinished(pipeline.stop)
    expect(await create(pipeline, 'chosen', 1)).toEqual([1, 1])
    await expect(create(pipeline, 'default', undefined, 0)).rejects.toThrow('too few brokers for 3 copies')
  })

  test('a broker that is down still gets its replica', async () => {
    const properties = {
      'offsets.topic.replication.factor': 1,
      'default.replication.factor': 1,
      'min.insync.replicas': 1,
    }
    const servers = await privateServers({ kafka: { brokers: 3, properties } })
    const pipeline = new Pipeline({ KAFKA_BROKERS: servers.kafka[0].address }, servers.stop)
    onTestFinished(pipeline.stop)
    await servers.kafka[2].stop()
    const cluster = () =>
      pipeline.kafka.use(pipeline.patience, async (session) => (await session.admin()).describeCluster())
    await eventually(async () => expect((await cluster()).brokers).toHaveLength(2))
    expect(await create(pipeline, 'default')).toEqual([3, 2])
  })
})

/**
 * The embedded ClickHouse refuses ON CLUSTER once it has parsed it, and its replicated tables are read-only. This
 * proxy runs such a statement again without the clause, and answers inserts itself.
 */
async function clusterStandIn(url: string) {
  const seen: { sql: string; settings: URLSearchParams }[] = []
  const server = createServer(async (request, response) => {
    const target = new URL(request.url ?? '', new URL(url).origin)
    const sql = await text(request)
    seen.push({ sql, settings: target.searchParams })
    if (sql.startsWith('INSERT')) return response.end()
    const run = async (body: string) => {
      const answer = await fetch(target, {
        method: 'POST',
        body,
        headers: { authorization: `${request.headers.authorization}` },
      })
      return { status: answer.status, body: await answer.text() }
    }
    let answer = await run(sql)
    if (answer.body.includes('QUERY_IS_PROHIBITED')) answer = await run(sql.replace(' ON CLUSTER `pair`', ''))
    response.writeHead(answer.status).end(answer.body)
  })
  const { address, close } = await listen(server)
  return { url: url.replace(/@.*/, `@${address}`), seen, close }
}

describe('ClickHouse', () => {
  let pipeline: Pipeline
  let directUrl: string
  let standIn: Awaited<ReturnType<typeof clusterStandIn>>

  beforeAll(async () => {
    const keeper = await startZooKeeper()
    const [here, there] = [await randomPort(), await randomPort()]
    const at = (tag: string, port: number) => `<${tag}><host>${LOOPBACK}</host><port>${port}</port></${tag}>`
    const shard = (...ports: number[]) => `<shard>${ports.map((port) => at('replica', port)).join('')}</shard>`
    const config = `<zookeeper>${at('node', keeper.port)}</zookeeper>
      <macros><replica>one</replica></macros>
      <remote_servers>
        <pair>${shard(here, there)}</pair>
        <renamed>${shard(here, there)}</renamed>
        <sharded>${shard(here)}${shard(there)}</sharded>
        <remote>${shard(there)}</remote>
      </remote_servers>`
    const servers = await privateServers({ clickhouse: { nativePort: here, config } })
    directUrl = servers.clickhouse.url
    standIn = await clusterStandIn(servers.clickhouse.url)
    pipeline = new Pipeline({ CLICKHOUSE_URL: standIn.url, CLICKHOUSE_DATABASE: 'copied' }, async () => {
      standIn.close()
      await Promise.all([servers.stop(), keeper.stop()])
    })
    await pipeline.migrate({ CLICKHOUSE_CLUSTER: 'pair' })
  })
  afterAll(() => pipeline.stop())

  test('every table is replicated, every definition goes to the cluster, and the ledger waits for a quorum', async () => {
    const sent = (start: string) => standIn.seen.filter(({ sql }) => sql.startsWith(start))
    const tables = await pipeline.query(
      "SELECT name, engine_full FROM system.tables WHERE database = 'copied' AND engine NOT IN ('View', 'MaterializedView', 'Null')",
    )
    expect(tables.map(({ name }) => name)).toEqual(
      expect.arrayContaining(['stored_migrations', 'stored_activity', 'stored_telemetry']),
    )
    for (const { name, engine_full } of tables) {
      expect(engine_full).toMatch(
        new RegExp(`^Replicated\\w+\\('/clickhouse/fleetstream/pair/copied/${name}', '{replica}'`),
      )
      expect(engine_full).toContain('replicated_deduplication_window = 0')
    }
    expect(tables.find(({ name }) => name === 'stored_telemetry').engine_full).toContain("'{replica}', version)")
    const inKeeper = await pipeline.query('SELECT table FROM system.replicas WHERE total_replicas = 1')
    expect(inKeeper).toHaveLength(tables.length)
    expect(await pipeline.count('poses')).toBe(0)

    expect(sent('CREATE').length).toBeGreaterThan(2 * tables.length)
    expect(sent('CREATE').filter(({ sql }) => !sql.includes(' ON CLUSTER `pair`'))).toEqual([])
    expect(new Set(sent('INSERT').map(({ settings }) => settings.get('insert_quorum')))).toEqual(new Set(['auto']))

    const { stdout } = await pipeline.cli(['migrate', '--print', 'sql'], { CLICKHOUSE_CLUSTER: 'pair' })
    for (const { sql } of sent('CREATE')) expect(stdout).toContain(sql)
  })

  test('a change of retention is a statement that the server can parse', async () => {
    const sql = statementFor({ name: 'pair', quorum: 'auto' }, setRetention('stored_telemetry', 1000))
    const [{ parsed }] = await pipeline.query('SELECT formatQuerySingleLine({sql:String}) AS parsed', { sql })
    expect(parsed).toMatch(/^ALTER TABLE stored_telemetry ON CLUSTER pair \(?MODIFY TTL/)
  })

  test("a replay's wait for the replicas is a statement that the server takes for the cluster", async () => {
    const direct = { CLICKHOUSE_CLUSTER: 'pair', CLICKHOUSE_URL: directUrl }
    const sync = (database: Database) => syncReplicas(database, ['stored_activity'], pipeline.patience)
    await expect(withDatabase(readSettings(clickhouseSettings, direct, pipeline.env), sync)).rejects.toThrow(
      'no DistributedDDL configuration',
    )
  })

  test('a statement that cannot go to the cluster is not run on one replica', () => {
    for (const sql of ['RENAME TABLE a TO b', '-- why\nCREATE TABLE a (b UInt8)\nENGINE = Memory']) {
      expect(() => statementFor({ name: 'pair', quorum: 'auto' }, sql)).toThrow('cannot')
    }
  })

  const check = (env: Env) => {
    const settings = readSettings(clickhouseSettings, env, pipeline.env)
    const work = (database: Database) => refuseSplitData(database, settings.CLICKHOUSE_CLUSTER, pipeline.patience)
    return withDatabase(settings, work, { enter: false })
  }

  test.each<[Env, string]>([
    [{ CLICKHOUSE_CLUSTER: 'sharded' }, 'has 2 shards'],
    [{ CLICKHOUSE_CLUSTER: 'typo' }, 'has no cluster typo; it knows pair,'],
    [{ CLICKHOUSE_CLUSTER: 'remote' }, 'is no member'],
    [{ CLICKHOUSE_CLUSTER: 'renamed' }, 'is replicated under /clickhouse/fleetstream/pair/'],
    [{ CLICKHOUSE_CLUSTER: 'none' }, 'is replicated under'],
    [{}, 'is replicated under'],
    [{ CLICKHOUSE_CLUSTER: 'pair', CLICKHOUSE_INSERT_QUORUM: '3' }, 'fewer than CLICKHOUSE_INSERT_QUORUM'],
  ])('%j is refused', async (env, sentence) => {
    await expect(check(env)).rejects.toThrow(sentence)
  })

  test('one member is used alone only on request, and its tables are then refused for a cluster', async () => {
    const refused = async (command: string, CLICKHOUSE_CLUSTER: string, sentence: string) => {
      const run = pipeline.spawn([command], { CLICKHOUSE_DATABASE: 'alone', CLICKHOUSE_CLUSTER })
      expect([await run.exited, run.stderr]).toEqual([1, expect.stringContaining(sentence)])
    }
    await refused('migrate', '', 'is one of 2 servers in the cluster pair')
    expect(await pipeline.count("system.databases WHERE name = 'alone'")).toBe(0)
    await pipeline.migrate({ CLICKHOUSE_DATABASE: 'alone', CLICKHOUSE_CLUSTER: 'none' })
    await Promise.all([
      refused('sink', '', 'is one of 2 servers'),
      refused('sink', 'pair', 'is not replicated'),
      refused('migrate', 'pair', 'is not replicated'),
    ])
  })
})
