import { readFileSync } from 'node:fs'
import { beforeAll, expect, test } from 'vitest'
import { clickhouseSettings, Database } from '../../runtime/clickhouse.ts'
import { readSettings } from '../../runtime/settings.ts'
import { refreshHours } from '../../sinks/hours/refresh.ts'
import { views } from '../../sinks/views/index.ts'
import { Pipeline } from '../support/pipeline.ts'
import { privateServers } from '../support/servers.ts'

const page = readFileSync('docs/access.md', 'utf8')
const blocks = (language: string) =>
  [...page.matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 'gs'))].map(([, text]) => text)
const [user] = blocks('xml')
const OWN = 'orsus/eu/harbour/a'
/** The same id, a tenant whose name starts alike, the name in other places, and no robot at all. */
const OTHERS = ['orsus/eu/harbour2/a', 'orsus/harbour/x/harbour', 'oro///harbour', '']

let admin: Pipeline
let tenant: Database
const asTenant = (sql: string) => tenant.rows(sql, admin.patience)

/** What puts a row into the views that pick rows, and into the derived ones. */
const TELLING: Record<string, string> = {
  has_pose: 'true',
  payload: "'{}'",
  seq: 'n * 2',
  is_costmap: 'n = 1',
  kind: "['register', 'heartbeat', 'offline'][n]",
  boot_id: "'b'",
  command_id: "'c'",
  status: "'running'",
  labels: "map('site', key)",
  version: '-bitShiftLeft(toUnixTimestamp64Milli(now64(3)) - 9000 + n * 1000, 20)',
  ...Object.fromEntries(['ts', 'key_ts', 'received_at'].map((name) => [name, 'toStartOfHour(now()) + n'])),
  event_id: 'n',
  device_key: 'key',
  ...Object.fromEntries(
    ['protocol', 'region', 'tenant_id', 'device_id'].map((name, index) => [
      name,
      `splitByChar('/', key)[${index + 1}]`,
    ]),
  ),
}

const tablesWithColumns = () =>
  admin.query<{ name: string; columns: string[]; isView: number }>(`SELECT name, columns, engine LIKE '%View' AS isView
    FROM system.tables JOIN (SELECT table AS name, groupArray(columns.name) AS columns FROM system.columns WHERE database = 'fleet' GROUP BY table) AS c USING name
    WHERE database = 'fleet' AND engine != 'Null'`)

beforeAll(async () => {
  const { env, stop } = await privateServers({ clickhouse: { users: user } })
  admin = new Pipeline({ ...env, CLICKHOUSE_DATABASE: 'fleet' }, stop)
  const login = { CLICKHOUSE_USERNAME: 'harbour', CLICKHOUSE_PASSWORD: 'a long random password' }
  tenant = new Database(readSettings(clickhouseSettings, { ...admin.env, ...login }))
  await admin.migrate()
  for (const { name, columns, isView } of await tablesWithColumns()) {
    const filled = columns.filter((column) => column in TELLING)
    if (isView || !columns.includes('device_key')) continue
    await admin.execute(`INSERT INTO ${name} (${filled}) SELECT ${filled.map((column) => TELLING[column])}
      FROM (SELECT arrayJoin(['${[OWN, ...OTHERS].join("', '")}']) AS key, arrayJoin([1, 2, 3]) AS n)`)
  }
  await refreshHours(admin.database, admin.patience)
  return () => tenant.close().then(admin.stop)
})

test.each(views.map(({ name }) => name))('the tenant sees its own rows of %s, and no others', async (view) => {
  const all = await admin.query(`SELECT * FROM ${view} ORDER BY ALL`)
  const own = all.filter(({ device_key }) => device_key === OWN)
  expect(own.length, 'a view needs device_key, and rows in this test').toBeGreaterThan(0)
  expect(all.length).toBeGreaterThan(own.length)
  expect(await asTenant(`SELECT * FROM ${view} ORDER BY ALL`)).toEqual(own)
})

test('the tables behind the views show no more, not even in a count', async () => {
  for (const { name, columns } of await tablesWithColumns()) {
    if (views.some((view) => view.name === name)) continue
    if (!columns.includes('device_key')) {
      await expect(asTenant(`SELECT * FROM ${name}`), name).rejects.toThrow(/device_key/)
      continue
    }
    expect(await asTenant(`SELECT DISTINCT device_key FROM ${name}`), name).toEqual([{ device_key: OWN }])
  }
  expect(await asTenant('SELECT count() AS n FROM stored_telemetry')).toEqual([{ n: 3 }])
})

test.each([
  "INSERT INTO stored_labels (device_key) VALUES ('a')",
  'DELETE FROM stored_telemetry WHERE 1',
  'DROP VIEW poses',
  "SELECT device_key FROM mergeTreeIndex('fleet', 'stored_telemetry')",
])('the tenant may not %s', async (sql) => {
  await expect(tenant.execute(sql, admin.patience)).rejects.toThrow(/ACCESS_DENIED/)
})

test('the SQL form parses, and has the same grant and condition', async () => {
  const [recipe] = blocks('sql')
  for (const [, text] of user.matchAll(/<(?:query|filter)>(.*?)</g)) expect(recipe).toContain(`${text} TO harbour;`)
  for (const statement of blocks('sql').join('').split(';').slice(0, -1)) {
    await admin.query('SELECT formatQuery({statement:String})', { statement })
  }
})
