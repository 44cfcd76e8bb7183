import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseEnv } from 'node:util'
import { connectAsync } from 'mqtt'
import { afterAll, describe, expect, onTestFinished, test } from 'vitest'
import { USUAL_PORTS } from '../../compose/launcher/launch.ts'
import { findProgram, requirePython } from '../../compose/launcher/prerequisites.ts'
import { type Env, Fleetstream, fleetstream } from '../support/cli.ts'

const home = mkdtempSync(join(tmpdir(), 'fleetstream-dev-'))
const envFile = join(home, '.fleetstream/fleetstream.env')
const started: Fleetstream[] = []

afterAll(() => {
  for (const { child } of started) child.kill('SIGKILL')
  rmSync(home, { recursive: true, maxRetries: 10 })
})

function dev(args: string[], env: Env = {}) {
  // These two lead to the downloaded servers.
  const { HOME, XDG_CACHE_HOME } = process.env
  const run = new Fleetstream(['dev', ...args], { HOME, XDG_CACHE_HOME, ...env }, { cwd: home })
  started.push(run)
  return run
}

async function ready(...args: string[]) {
  const run = dev(['--random-ports', ...args])
  await expect.poll(() => run.stdout + run.stderr).toContain('fleetstream is ready')
  return run
}

async function lastWords(run: Fleetstream) {
  expect(await run.exited).toBe(1)
  expect(run.stderr).not.toMatch(/^\s+at /m)
  return run.stderr.trim().split('\n').at(-1)
}

const settings = () => parseEnv(readFileSync(envFile, 'utf8')) as Record<string, string>

async function query(sql: string) {
  const { stdout, stderr } = await fleetstream(['query', '--format', 'TSV', sql], {}, { cwd: home })
  expect(stderr).toBe('')
  return stdout.trim()
}

function livingProcesses() {
  return execFileSync('ps', ['-A', '-o', 'pid=,ppid=,pgid=,stat=,comm='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , , state]) => !state.startsWith('Z'))
    .map(([pid, parent, group, , name]) => ({ pid: Number(pid), parent: Number(parent), group: Number(group), name }))
}

function serversOf({ child }: Fleetstream) {
  const servers = livingProcesses().filter(({ parent }) => parent === child.pid)
  expect(servers).toHaveLength(3)
  return servers
}

async function expectGone(servers: { pid: number }[]) {
  await expect.poll(() => livingProcesses().filter(({ group }) => servers.some(({ pid }) => pid === group))).toEqual([])
}

describe('one data folder, from the first start on', () => {
  let run: Fleetstream
  let poses: number
  let password: string

  test('with --simulate it shows the addresses, rows arriving and a query that works', async () => {
    run = await ready('--simulate')
    await expect.poll(() => run.stdout).toMatch(/Rows: \d+ in poses/)
    expect(run.stdout).toContain(settings().MQTT_URL)
    expect(run.stdout).toContain(settings().KAFKA_BROKERS)
    expect(await query(/ query "(.*)"/.exec(run.stdout)?.[1] ?? '')).toMatch(/^sim-\S+\t\d+\t/)
  })

  test('the password is in a private file and not on the screen', () => {
    password = new URL(settings().CLICKHOUSE_URL).password
    expect(password).toMatch(/^\w{32,}$/)
    expect(statSync(envFile).mode & 0o777).toBe(0o600)
    expect(run.stdout + run.stderr).not.toContain(password)
  })

  test.runIf(process.platform === 'linux')('all six listeners are on loopback', () => {
    const pids = [run.child.pid, ...serversOf(run).map(({ pid }) => pid)]
    const openFiles = execFileSync('ls', ['-l', ...pids.map((pid) => `/proc/${pid}/fd`)], { encoding: 'utf8' })
    const hosts = ['/proc/net/tcp', '/proc/net/tcp6']
      .filter(existsSync)
      .flatMap((table) => readFileSync(table, 'utf8').split('\n'))
      .map((line) => line.trim().split(/\s+/))
      .filter((fields) => fields[3] === '0A' && openFiles.includes(`socket:[${fields[9]}]`))
      .map((fields) => fields[1].split(':')[0])
    expect(hosts).toEqual(Array(6).fill('0100007F'))
  })

  test('a second one is refused, and leaves the first alone', async () => {
    expect(await lastWords(dev(['--random-ports']))).toMatch(/Another "fleetstream dev" is using .*--data-dir\.$/)
    poses = Number(await query('SELECT count() FROM poses'))
    expect(poses).toBeGreaterThan(0)
  })

  test('Ctrl-C stops everything', async () => {
    const servers = serversOf(run)
    run.child.kill('SIGINT')
    expect(await run.exited).toBe(0)
    expect(existsSync(envFile)).toBe(false)
    await expectGone(servers)
  })

  test('the next start has the old data and password, and takes a message at once', async () => {
    run = await ready()
    const robot = await connectAsync(settings().MQTT_URL)
    await robot.publishAsync('r/late-robot/unheard-of', 'hello', { qos: 1 })
    await robot.endAsync()
    expect(new URL(settings().CLICKHOUSE_URL).password).toBe(password)
    expect(Number(await query('SELECT count() FROM poses'))).toBeGreaterThanOrEqual(poses)
    await expect.poll(() => query("SELECT payload FROM other_messages WHERE device_id = 'late-robot'")).toBe('hello')
  })

  test('SIGKILL leaves no server behind, not even a frozen one', async () => {
    const servers = serversOf(run)
    for (const { pid } of servers.filter(({ name }) => !name.includes('java'))) process.kill(pid, 'SIGSTOP')
    run.child.kill('SIGKILL')
    await expectGone(servers)
  })

  test('with --enroll only enrolled robots get in, and the bridge has an id that they cannot guess', async () => {
    run = await ready('--enroll')
    const { MQTT_URL, MQTT_CLIENT_ID, ENROLL_URL, ENROLL_API_KEY } = settings()
    const address = `mqtt://${new URL(MQTT_URL).host}`
    await expect(connectAsync(address, { reconnectPeriod: 0 })).rejects.toThrow(/Not authorized/)
    const body = new URLSearchParams({ robotId: 'enrolled', apiKey: ENROLL_API_KEY })
    const { username, password: own } = await (await fetch(ENROLL_URL, { method: 'POST', body })).json()
    const robot = await connectAsync(address, { username, password: own })
    await robot.publishAsync('r/enrolled/unheard-of', 'hello', { qos: 1 })
    await robot.endAsync()
    await expect.poll(() => query("SELECT payload FROM other_messages WHERE device_id = 'enrolled'")).toBe('hello')
    expect(MQTT_CLIENT_ID).toMatch(/^fleet-bridge-\w{16}$/)
    for (const secret of [ENROLL_API_KEY, new URL(MQTT_URL).password])
      expect(run.stdout + run.stderr).not.toContain(secret)
    expect(await run.stop('SIGINT')).toBe(0)
  })

  test('with --servers-only it has the data still, and ends with one sentence when a server dies', async () => {
    run = await ready('--servers-only')
    expect(Number(await query('SELECT count() FROM poses'))).toBeGreaterThanOrEqual(poses)
    const servers = serversOf(run)
    for (const { pid } of servers.filter(({ name }) => name.includes('java'))) process.kill(pid, 'SIGKILL')
    expect(await lastWords(run)).toMatch(/^fleetstream: Kafka stopped unexpectedly \(SIGKILL\); see .*server\.log\.$/)
    await expectGone(servers)
  })
})

test('a busy port gets one sentence', async () => {
  // If this fails to listen, the port is busy all the same.
  const squatter = createServer().on('error', () => {})
  squatter.listen(USUAL_PORTS.mosquitto.port, '127.0.0.1')
  onTestFinished(() => void squatter.close())
  expect(await lastWords(dev([]))).toMatch(/^fleetstream: \w+ needs port \d+, which is in use: .*--random-ports\.$/)
})

test.for([
  { without: 'java', sentence: /Kafka needs Java 25 or newer.*install it/ },
  { without: 'java', fake: 'echo \'openjdk version "21.0.2"\' >&2', sentence: /Kafka needs Java 25 or newer/ },
  { without: 'python3', sentence: /ClickHouse needs Python 3\.15 or newer.*install it/ },
  { without: 'mvn', emptyCache: true, sentence: /Downloading Kafka .* needs Maven.*install it/ },
])('a missing or old $without gets one sentence', async ({ without, fake, emptyCache, sentence }) => {
  const dir = mkdtempSync(join(home, 'bare-'))
  const bin = join(dir, 'bin')
  mkdirSync(bin)
  const programs = { java: findProgram('java'), python3: (await requirePython('')).executable }
  for (const [name, path] of Object.entries(programs)) if (name !== without) symlinkSync(`${path}`, join(bin, name))
  writeFileSync(join(bin, 'mosquitto'), '')
  if (fake) writeFileSync(join(bin, without), `#!/bin/sh\n${fake}\n`, { mode: 0o755 })
  const env = { PATH: bin, ...(emptyCache && { XDG_CACHE_HOME: dir }) }
  expect(await lastWords(dev(['--random-ports', '--data-dir', dir], env))).toMatch(sentence)
})
