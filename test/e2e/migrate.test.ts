import { describe, expect, onTestFinished, test } from 'vitest'
import { clickhouseSettings, withDatabase } from '../../runtime/clickhouse.ts'
import { changeTopicConfig, growTopic, topicConfig } from '../../runtime/kafka/topics.ts'
import { readSettings } from '../../runtime/settings.ts'
import { declaredStorage } from '../../sinks/schema/storage.ts'
import { Fleetstream, fleetstream } from '../support/cli.ts'
import { eventually } from '../support/eventually.ts'
import { mapOdom } from '../support/messages.ts'
import { Pipeline, startPipeline } from '../support/pipeline.ts'
import { laterRelease } from '../support/release.ts'

function unmigrated() {
  const pipeline = new Pipeline({})
  onTestFinished(pipeline.stop)
  return pipeline
}

async function runSql(pipeline: Pipeline, statements: string[]) {
  const access = readSettings(clickhouseSettings, pipeline.env)
  const create = `CREATE DATABASE IF NOT EXISTS ${pipeline.database.name}`
  await withDatabase(access, (server) => server.execute(create, pipeline.patience), { enter: false })
  for (const statement of statements) await pipeline.execute(statement)
}

function storageOf(pipeline: Pipeline) {
  return pipeline.query(
    `SELECT name, replaceAll(create_table_query, database || '.', '') AS definition FROM system.tables
     WHERE database = currentDatabase() AND engine != 'View' AND name != 'stored_migrations' ORDER BY name`,
  )
}

describe('migrate', () => {
  test('killed in mid-run, then run twice at once, it adds up to the declarations', async () => {
    const pipeline = unmigrated()
    const first = pipeline.spawn(['migrate'])
    await eventually(() => pipeline.execute('SELECT 1 FROM stored_activity'))
    expect(await first.stop('SIGKILL')).toBe('SIGKILL')
    expect((await pipeline.cli(['migrate', '--check'])).code).toBe(1)

    await Promise.all([pipeline.migrate(), pipeline.migrate()])
    expect(await pipeline.cli(['migrate', '--check'])).toMatchObject({ code: 0, stderr: '' })
    const declared = unmigrated()
    await runSql(declared, declaredStorage())
    expect(await storageOf(pipeline)).toEqual(await storageOf(declared))
    expect((await pipeline.cli(['migrate'])).stderr).not.toMatch(/migrated|created/)
  })

  test('the printed SQL makes a whole database; --check names what differs, and a dropped table comes back', async () => {
    const pipeline = unmigrated()
    const retention = { RETENTION_RAW: '2d', RETENTION_VIEWS: 'logs=1d,all=forever' }
    const nowhere = { KAFKA_BROKERS: '127.0.0.1:1', CLICKHOUSE_URL: 'http://127.0.0.1:1', ...retention }
    const { stdout: topics } = await pipeline.cli(['migrate', '--print', 'topics'], nowhere)
    expect(topics).toMatch(new RegExp(`--topic ${pipeline.prefix}.raw --partitions 3 .*--config retention.ms=-1`))
    expect(topics).toContain(`--entity-name ${pipeline.prefix}.raw --add-config retention.ms=172800000`)
    const { stdout: sql } = await pipeline.cli(['migrate', '--print', 'sql'], nowhere)
    await runSql(pipeline, sql.split(/;\n/).filter(Boolean))

    const missing = (await pipeline.cli(['migrate', '--check'])).stdout.trim().split('\n')
    expect(missing).toEqual([...topics.matchAll(/--topic (\S+)/g)].map(([, name]) => `The topic ${name} is missing.`))
    expect(await pipeline.cli(['migrate'], retention)).toMatchObject({
      stdout: expect.stringMatching(/^The topic \S+raw: forever becomes 2d[^\n]*\n$/),
      stderr: expect.not.stringMatching(/migrated/),
    })

    await runSql(pipeline, ['DROP TABLE stored_alarms', 'ALTER TABLE stored_telemetry DROP COLUMN yaw'])
    await changeTopicConfig(pipeline.kafka, pipeline.topic('raw'), { 'max.message.bytes': '999999' }, pipeline.patience)
    await growTopic(pipeline.kafka, pipeline.topic('events'), 4, pipeline.patience)
    const { code, stdout } = await pipeline.cli(['migrate', '--check'], { KAFKA_PARTITIONS: '5' })
    expect(code).toBe(1)
    for (const difference of ['stored_alarms is missing', 'no column yaw', 'bytes=999999', '3 partitions, not 5']) {
      expect(stdout).toContain(difference)
    }
    expect(stdout).toContain('task-state has 3 partitions, not 4')
    expect(await pipeline.cli(['migrate'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('stored_telemetry.yaw is missing, and no migration adds it'),
    })
    await pipeline.execute('DROP TABLE stored_telemetry')
    await pipeline.migrate()
    expect([await pipeline.count('alarms'), await pipeline.count('poses')]).toEqual([0, 0])
  })

  test('retention changes only when asked, and shortening it needs --yes', async () => {
    const pipeline = unmigrated()
    const raw = () => topicConfig(pipeline.kafka, pipeline.topic('raw'), pipeline.patience)
    await pipeline.migrate({ RETENTION_RAW: '90d' })
    await pipeline.execute(
      `INSERT INTO stored_telemetry (device_key, has_pose, event_id, received_at, key_ts)
       SELECT 'a', true, number, now() - toIntervalDay(10 * number), if(number = 0, toDateTime(0), now()) FROM numbers(5)`,
    )
    const shorter = { RETENTION_VIEWS: 'poses=25d', RETENTION_RAW: '30d' }
    const refused = await pipeline.cli(['migrate'], shorter)
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('--yes') })
    expect(refused.stdout).toContain('poses and telemetry: forever becomes 25d, which deletes the 2 rows from before')
    expect(refused.stdout).toContain('90d becomes 30d, which deletes the 0 records')
    expect((await raw()).get('retention.ms')).toBe(`${90 * 86_400_000}`)
    expect(await pipeline.count('poses')).toBe(5)

    expect((await pipeline.cli(['migrate', '--yes'], shorter)).code).toBe(0)
    await expect
      .poll(() => pipeline.query('SELECT arraySort(groupArray(event_id)) AS ids FROM poses'))
      .toEqual([{ ids: [0, 1, 2] }])
    await pipeline.migrate()
    expect((await pipeline.cli(['migrate', '--check'], shorter)).code).toBe(0)

    const longer = await pipeline.cli(['migrate'], { RETENTION_VIEWS: 'all=forever', RETENTION_RAW: 'forever' })
    expect(longer).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('poses and telemetry: 25d becomes forever.'),
    })
    await expect.poll(async () => (await raw()).get('retention.ms')).toBe('-1')
    expect(Number((await raw()).get('max.message.bytes'))).toBeGreaterThan(16 * 2 ** 20)
  })

  test.each([
    ['poses=30d,telemetry=7d', 'one span for poses and telemetry'],
    ['tasks=30d', 'one of poses'],
    ['poses=30', 'such as 12h or 90d'],
  ])('RETENTION_VIEWS=%s is refused', async (RETENTION_VIEWS, hint) => {
    const { code, stderr } = await fleetstream(['migrate', '--print'], { RETENTION_VIEWS })
    expect(code).toBe(2)
    expect(stderr).toMatch(new RegExp(`^fleetstream: RETENTION_VIEWS .*${hint}`))
  })
})

describe('two releases', () => {
  test('a column is added under load, with the sink older and then newer than the processor', async () => {
    const later = laterRelease()
    later.replace('proto/records/tables/telemetry.js', 'has_pose:', "writer: column.text(''), has_pose:")
    later.replace('processors/decode/stamp.js', 'row.values', "{ ...row.values, writer: 'later' }")
    later.replace('proto/records/tables/telemetry.js', "'yaw', ", "'yaw', 'writer', ")
    later.addMigration('writer', 'ALTER TABLE stored_telemetry ADD COLUMN IF NOT EXISTS writer String;\n')
    const pipeline = await startPipeline({ stages: ['bridge', 'process', 'sink'] })
    onTestFinished(pipeline.stop)
    const [, process, sink] = pipeline.stages
    const startLater = (...args: string[]) => {
      pipeline.stages.push(new Fleetstream(args, pipeline.env, later))
      return pipeline.stages[pipeline.stages.length - 1]
    }
    let [sent, loading] = [0, true]
    const load = setInterval(
      () => loading && pipeline.publish(Array.from({ length: 10 }, () => mapOdom('a', ++sent, 1.8e12))),
      20,
    )
    onTestFinished(() => clearInterval(load))
    const more = async (where: string) => {
      const before = await pipeline.count(`poses WHERE ${where}`)
      await expect.poll(() => pipeline.count(`poses WHERE ${where}`)).toBeGreaterThan(before + 100)
    }
    await more('true')

    await process.stop()
    const laterProcess = startLater('process', '--only', 'decode')
    expect((await sink.logged(/waiting for ClickHouse/)).cause).toContain('writer')
    expect(await startLater('migrate').exited).toBe(0)
    await more(`writer = 'later'`)

    await Promise.all([sink.stop(), laterProcess.stop()])
    startLater('sink')
    await pipeline.migrate()
    await pipeline.start('process', {}, ['--only', 'decode'])
    await more(`writer = '' AND x > ${sent}`)

    loading = false
    await pipeline.settled()
    expect(await pipeline.query('SELECT count() AS n, uniqExact(x) AS distinct FROM poses')).toEqual([
      { n: sent, distinct: sent },
    ])
    expect(await pipeline.count('dead_letters')).toBe(0)
  })

  test('a release refuses to start on a schema that has ruled it out', async () => {
    const later = laterRelease()
    later.addMigration('new-keys', '-- breaking\nSELECT 1;\n')
    const pipeline = unmigrated()
    expect((await fleetstream(['migrate'], pipeline.env, later)).code).toBe(0)
    for (const command of ['sink', 'run', 'migrate', 'replay --from 1h', 'dead-letters redrive']) {
      const { code, stderr } = await pipeline.cli(command.split(' '))
      expect(code).toBe(1)
      expect(stderr).toMatch(/new-keys, which this release cannot serve/)
    }
  })
})
