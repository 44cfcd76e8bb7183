import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { text } from 'node:stream/consumers'
import { promisify } from 'node:util'
import { beforeEach, expect, onTestFinished, test } from 'vitest'
import { Fleetstream, fleetstream } from '../support/cli.ts'
import { eventually } from '../support/eventually.ts'
import { sharedServers } from '../support/servers.ts'

const env = { ...sharedServers(), CLICKHOUSE_DATABASE: 'system' }
let cwd: string
const query = (...args: string[]) => fleetstream(['query', ...args], env, { cwd })

beforeEach(async () => {
  cwd = await mkdtemp(join(tmpdir(), 'fleetstream-query-'))
  return () => rm(cwd, { recursive: true })
})

test("a file's ending gives its format, and CSV holds no formula unless asked", async () => {
  const sql = "SELECT '=1+1' AS a, -2 AS b"
  const [excel, nowhere, exact] = await Promise.all([
    query(sql, '--output', 'a.xlsx'),
    query(sql, '--output', 'no/a.csv'),
    fleetstream(['query', '-', '--format', 'CSV', '--exact'], env, { input: `\uFEFF${sql};\r\n` }),
    query(sql, '--output', 'a.CSV'),
    query(sql, '--output', 'a.parquet'),
  ])
  expect(excel).toMatchObject({ code: 2, stderr: expect.stringContaining('--format') })
  expect(nowhere).toMatchObject({ code: 1, stderr: expect.stringMatching(/Cannot write no.a.csv: ENOENT[^\n]*\n$/) })
  expect(exact.stdout).toBe('"=1+1",-2\n')
  expect(await readdir(cwd)).toEqual(['a.CSV', 'a.parquet'])
  expect(await readFile(join(cwd, 'a.CSV'), 'utf8')).toBe(`"a","b"\n"'=1+1",-2\n`)
  expect(await readFile(join(cwd, 'a.parquet'), 'latin1')).toMatch(/^PAR1.*PAR1$/s)
})

test('an error in mid-stream exits 1, and leaves the output file as it was', async () => {
  const sql = "SELECT number, throwIf(number = 1000000, 'boom') FROM numbers(2000000) SETTINGS max_threads = 1"
  await writeFile(join(cwd, 'out.tsv'), 'before')
  const [piped, saved] = await Promise.all([query(sql), query(sql, '-o', 'out.tsv')])
  for (const run of [piped, saved])
    expect(run).toMatchObject({ code: 1, stderr: expect.stringMatching(/incomplete.*boom/) })
  expect(piped.stdout.length).toBeGreaterThan(1_000_000)
  expect(piped.stdout).not.toContain('exception')
  expect(await readdir(cwd)).toEqual(['out.tsv'])
  expect(await readFile(join(cwd, 'out.tsv'), 'utf8')).toBe('before')
})

test('an endless result streams, and Ctrl-C ends the query on the server and leaves no file', async () => {
  const streaming = new Fleetstream(['query', 'SELECT number FROM numbers'], env)
  await once(streaming.child.stdout, 'data')
  expect(await streaming.stop('SIGINT')).toBe(130)

  const sql = `SELECT count() FROM numbers WHERE sleepEachRow(0.1) OR '${cwd}' = '' SETTINGS max_block_size = 1`
  const running = async () =>
    (await query(`SELECT count() FROM processes WHERE position(query, '${cwd}') AND query_id != queryID() FORMAT TSV`))
      .stdout
  const silent = new Fleetstream(['query', sql, '-o', 'never.csv'], env, { cwd })
  await eventually(async () => expect(await running()).toBe('1\n'))
  expect(await silent.stop('SIGINT')).toBe(130)
  await eventually(async () => expect(await running()).toBe('0\n'))
  expect(await readdir(cwd)).toEqual([])
})

test('a statement whose connection breaks is not sent again', async () => {
  const statements: string[] = []
  const server = createServer(async (request, response) => {
    const sql = await text(request)
    if (sql === 'SELECT 1') return void response.end('1\n')
    statements.push(sql)
    request.socket.destroy()
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  const CLICKHOUSE_URL = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  const { code, stderr } = await fleetstream(['query', 'INSERT INTO t SELECT 1'], { CLICKHOUSE_URL })
  expect([code, statements]).toEqual([1, ['INSERT INTO t SELECT 1']])
  expect(stderr).toContain('may still run the statement')
})

test("a terminal gets a table, with a robot's control characters as text", async () => {
  const command = [process.execPath, resolve('dist/cli/main.js'), 'query', "SELECT 'a\\e[2J\\xE2\\x80\\xAEb' AS said"]
  const onTerminal = ['-c', 'import pty, sys; pty.spawn(sys.argv[1:])', ...command]
  const run = promisify(execFile)('python3', onTerminal, { cwd, env: { PATH: process.env.PATH, ...env } })
  const { stdout } = await run
  expect(stdout).toMatch(/┌─said─+┐\s+1\. │ a␛\[2J\\u202eb +│/)
  expect(stdout).not.toContain('\x1b')
})
