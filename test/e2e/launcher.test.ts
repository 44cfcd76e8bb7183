import { connect, connectAsync } from 'mqtt'
import { expect, onTestFinished, test } from 'vitest'
import { privateServers, sharedServers } from '../support/servers.ts'
import { kcat, runTool } from '../support/tools.ts'

async function query(url: string, sql: string, timeoutMs = 60_000) {
  const { origin, username, password } = new URL(url)
  const headers = { 'X-ClickHouse-User': username, 'X-ClickHouse-Key': password }
  const response = await fetch(origin, { method: 'POST', body: sql, headers, signal: AbortSignal.timeout(timeoutMs) })
  return (await response.text()).trim()
}

test('an independent client finds the Kafka broker at the given address', async () => {
  const { KAFKA_BROKERS } = sharedServers()
  const metadata = JSON.parse(String(await runTool(await kcat(), ['-b', KAFKA_BROKERS, '-L', '-J', '-m', '60'])))
  expect(metadata.brokers).toEqual([{ id: 1, name: KAFKA_BROKERS }])
})

test('ClickHouse can be frozen, thawed and killed, and comes back with its data', async () => {
  const { clickhouse, stop } = await privateServers({ clickhouse: {} })
  onTestFinished(stop)
  await query(clickhouse.url, 'CREATE DATABASE kept')
  await query(clickhouse.url, 'CREATE TABLE kept.t ENGINE = MergeTree ORDER BY n AS SELECT 7 AS n')

  await clickhouse.freeze()
  await expect(query(clickhouse.url, 'SELECT 1', 300)).rejects.toThrow(/timeout/)
  await clickhouse.thaw()
  expect(await query(clickhouse.url, 'SELECT 1')).toBe('1')

  await clickhouse.kill()
  await expect(query(clickhouse.url, 'SELECT 1')).rejects.toThrow('fetch failed')
  await clickhouse.restart()
  expect(await query(clickhouse.url, 'SELECT n FROM kept.t')).toBe('7')
})

test('Mosquitto keeps a long queue, with QoS 0 and a 17 MiB message, for an absent client across a restart', async () => {
  const { mosquitto, stop } = await privateServers({ mosquitto: {} })
  onTestFinished(stop)
  const session = { clientId: 'absent', clean: false, reconnectPeriod: 0 }
  const before = await connectAsync(mosquitto.url, session)
  await before.subscribeAsync('queue', { qos: 1 })
  await before.endAsync()

  const sizes = [1, ...Array(3000).fill(2), 17 * 1024 * 1024]
  const robot = await connectAsync(mosquitto.url)
  await Promise.all(sizes.map((size) => robot.publishAsync('queue', Buffer.alloc(size), { qos: size === 1 ? 0 : 1 })))
  await robot.endAsync()
  await mosquitto.restart()

  const received: number[] = []
  const after = connect(mosquitto.url, session).on('message', (_, payload) => received.push(payload.length))
  onTestFinished(() => after.endAsync(true))
  await expect.poll(() => received.length).toBe(sizes.length)
  expect(received).toEqual(sizes)
})

test('a server that cannot start is reported with its own words', async () => {
  await expect(privateServers({ mosquitto: { config: ['no_such_setting 1'] } })).rejects.toThrow(
    /^Mosquitto did not start \(.*no_such_setting.*\); see .*server\.log\.$/,
  )
})

test('ClickHouse answers nobody without the password, and no web page', async () => {
  const { origin, username, password } = new URL(sharedServers().CLICKHOUSE_URL)
  const answer = async (login: string) => (await fetch(`${origin}/?query=SELECT+1${login}`)).text()
  expect(await answer('')).toContain('Authentication failed')
  expect(await answer(`&user=${username}&password=wrong`)).toContain('Authentication failed')
  for (const more of ['', '&session_id=1', '&max_sessions_for_user=0', '&profile=default']) {
    expect(await answer(`&user=default${more}`)).toContain('USER_SESSION_LIMIT_EXCEEDED')
  }
  for (const method of ['GET', 'OPTIONS']) {
    const headers = { Origin: 'http://localhost:3000', 'X-ClickHouse-User': username, 'X-ClickHouse-Key': password }
    const response = await fetch(`${origin}/?query=SELECT+1`, { method, headers })
    expect(response.ok || method === 'OPTIONS').toBe(true)
    expect(response.headers.get('access-control-allow-origin')).toBeNull()
  }
})
