import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { catalogue } from '../../cli/catalogue.ts'
import { fleetstream } from '../support/cli.ts'
import { sharedServers } from '../support/servers.ts'

const folder = mkdtempSync(join(tmpdir(), 'fleetstream-cli-'))
afterAll(() => rmSync(folder, { recursive: true }))

test.each(Object.keys(catalogue))('%s has help', async (name) => {
  const { code, stdout } = await fleetstream([name, '--help'])
  expect(code).toBe(0)
  expect(stdout).toContain(`Usage: fleetstream ${name}`)
})

test.each([
  [['bridge'], { MQTT_URL: 'http://robot:hunter2@broker' }, 'MQTT_URL'],
  [['bridge', '--mqtt-topics', 'a/#/b'], {}, 'MQTT_TOPICS'],
  [['process'], { KAFKA_BROKERS: 'no-port' }, 'KAFKA_BROKERS'],
  [['sink'], { CLICKHOUSE_DATABASE: 'a; DROP' }, 'CLICKHOUSE_DATABASE'],
  [['migrate'], { KAFKA_PARTITIONS: '0' }, 'KAFKA_PARTITIONS'],
  [['run'], { METRICS_PORT: 'x' }, 'METRICS_PORT'],
  [['run', '--env-file', 'missing.env'], {}, '--env-file missing.env'],
  [['tail', 'nonsense'], {}, 'The topic must be one of fleet.raw'],
])('%j with %j exits 2 with one sentence that names %s', async (args, env, named) => {
  const { code, stdout, stderr } = await fleetstream(args, env)
  expect({ code, stdout }).toEqual({ code: 2, stdout: '' })
  expect(stderr).toMatch(new RegExp(`^fleetstream: ${named}.*\n$`))
  expect(stderr).not.toContain('hunter2')
})

test('a failure exits 1 with its cause and no stack trace', async () => {
  const env = { ...sharedServers(), CLICKHOUSE_DATABASE: 'system' }
  const [refused, away] = await Promise.all([
    fleetstream(['query', 'SELECT nonsense'], env),
    fleetstream(['tail', 'raw'], { KAFKA_BROKERS: '127.0.0.1:1' }),
  ])
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('nonsense') })
  expect(away).toMatchObject({ code: 1, stderr: expect.stringMatching(/Kafka at 127.0.0.1:1 .*ECONNREFUSED/) })
  expect(refused.stderr + away.stderr).not.toMatch(/\n +at /)
})

test('a flag beats the environment, which beats a settings file as Windows saves it', async () => {
  const file = join(folder, 'saved.env')
  const lines = [`CLICKHOUSE_URL="${sharedServers().CLICKHOUSE_URL}"`, '# a note', 'CLICKHOUSE_DATABASE = system ', '']
  writeFileSync(file, `\uFEFF${lines.join('\r\n')}`)
  const database = async (args: string[], env = {}) =>
    (await fleetstream(['query', 'SELECT currentDatabase() FORMAT TSV', '--env-file', file, ...args], env)).stdout
  const env = { CLICKHOUSE_DATABASE: 'information_schema' }
  expect(await database([])).toBe('system\n')
  expect(await database([], env)).toBe('information_schema\n')
  expect(await database(['--clickhouse-database', 'INFORMATION_SCHEMA'], env)).toBe('INFORMATION_SCHEMA\n')
})

test('the generated pages are current (`npm run docs` writes them)', async () => {
  const fresh = mkdtempSync(join(folder, 'docs-'))
  expect((await fleetstream([fresh], {}, { main: join(process.cwd(), 'dist/docs/generate/main.js') })).code).toBe(0)
  expect(readdirSync(fresh)).toContain('tables.md')
  for (const name of readdirSync(fresh)) {
    expect(readFileSync(join('docs', name), 'utf8'), name).toBe(readFileSync(join(fresh, name), 'utf8'))
  }
})
