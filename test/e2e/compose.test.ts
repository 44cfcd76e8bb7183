// What the Compose file gives its containers, tried on real servers that run without any.
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir, userInfo } from 'node:os'
import { join, resolve } from 'node:path'
import { connectAsync } from 'mqtt'
import { expect, onTestFinished, test } from 'vitest'
import { parse } from 'yaml'
import { systemProgram } from '../../compose/launcher/packages.ts'
import { mapOdom } from '../support/messages.ts'
import { Pipeline } from '../support/pipeline.ts'
import { privateServers } from '../support/servers.ts'
import { runTool } from '../support/tools.ts'

const shipped = (name: string) => readFileSync(join('compose', name), 'utf8')

test("the generated passwords last, let in the stages and the robots, and leave Grafana's user only reading", async () => {
  const dir = mkdtempSync(join(tmpdir(), 'fleetstream-passwords-'))
  onTestFinished(() => rmSync(dir, { recursive: true }))
  const password = (name: string) => readFileSync(join(dir, name), 'utf8')
  const { env } = await systemProgram('mosquitto_passwd', 'mosquitto')
  async function generate() {
    const args = ['-c', 'cd "$1" && . "$2"', 'sh', dir, resolve('compose/containers/passwords.sh')]
    await runTool({ command: 'sh', args, env }, [], { env: { BROKER_USER: `${userInfo().uid}` } })
    return readdirSync(dir)
      .filter((name) => name !== 'mosquitto.passwd')
      .map(password)
  }
  const passwords = await generate()
  expect(new Set(passwords.filter((one) => /^[0-9a-f]{36}$/.test(one))).size).toBe(6)
  expect(await generate()).toEqual(passwords)

  const local = (text: string) => text.replaceAll('/passwords/', `${dir}/`)
  const reader = /<reader>.*<\/reader>/s.exec(shipped('containers/clickhouse-reader.xml'))[0]
  const servers = await privateServers({
    mosquitto: { config: local(shipped('containers/mosquitto.conf')).match(/^(allow_anonymous|password_file) .*/gm) },
    clickhouse: {
      users: `${reader.replace(' from_env="READER_PASSWORD"/>', `>${password('clickhouse-reader')}</password>`)}
        <owner><password>${password('clickhouse')}</password><profile>default</profile></owner>`,
    },
  })
  const clickhouse = `127.0.0.1:${servers.clickhouse.httpPort}`
  const settings = parse(local(shipped('compose.yaml')), { merge: true }).services.bridge.environment
  const pipeline = new Pipeline({ ...servers.env, CLICKHOUSE_DATABASE: settings.CLICKHOUSE_DATABASE }, servers.stop)
  onTestFinished(pipeline.stop)
  await pipeline.start('run', {
    ...settings,
    MQTT_URL: settings.MQTT_URL.replace('mosquitto:1883', `127.0.0.1:${servers.mosquitto.port}`),
    KAFKA_BROKERS: servers.env.KAFKA_BROKERS,
    CLICKHOUSE_URL: settings.CLICKHOUSE_URL.replace('fleetstream@clickhouse:8123', `owner@${clickhouse}`),
  })

  await expect(connectAsync(servers.mosquitto.url, { reconnectPeriod: 0 })).rejects.toThrow(/not authorized/i)
  const robot = await connectAsync(servers.mosquitto.url, { username: 'robot', password: password('mqtt-robot') })
  const { topic, payload } = mapOdom('SN1', 1, Date.now())
  await robot.publishAsync(topic, JSON.stringify(payload), { qos: 1 })
  await robot.endAsync()

  const { datasources } = parse(local(shipped('grafana/provisioning/datasources/fleetstream.yml')))
  const { jsonData, secureJsonData } = datasources.find(({ uid }) => uid === 'clickhouse')
  async function asGrafana(sql: string) {
    const key = readFileSync(/^\$__file\{(.*)\}$/.exec(secureJsonData.password)[1], 'utf8')
    const headers = { 'x-clickhouse-user': jsonData.username, 'x-clickhouse-key': key }
    const url = `http://${clickhouse}/?database=${jsonData.defaultDatabase}&max_execution_time=60`
    return (await fetch(url, { method: 'POST', headers, body: sql })).text()
  }
  await expect.poll(() => asGrafana('SELECT count() FROM poses')).toBe('1\n')
  expect(await asGrafana('SELECT device_id FROM devices')).toBe('SN1\n')
  for (const sql of ['TRUNCATE TABLE stored_telemetry', `SELECT * FROM file('${dir}/clickhouse', LineAsString)`]) {
    expect(await asGrafana(sql)).toContain('ACCESS_DENIED')
  }
})
