import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { fleetstream } from '../support/cli.ts'

async function decode(args, input = '') {
  const result = await fleetstream(['decode', ...args], {}, { input })
  return { ...result, rows: result.stdout.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : [])) }
}

test('prints a line for each view, with every digit', async () => {
  const payload = '{"seq":9007199254740993,"device_ts":1700000000000,"payload":{"x":1.50,"y":2}}\n'
  const { code, rows, stdout } = await decode(['--topic', 'sys/eu/acme/r1/telemetry/odom'], payload)
  expect(code).toBe(0)
  expect(rows).toMatchObject([
    { view: 'poses', device_key: 'orsus/eu/acme/r1', ts: '2023-11-14T22:13:20.000Z', x: 1.5, y: 2, yaw: null },
    { view: 'telemetry', payload: '{"x":1.50,"y":2}' },
  ])
  expect(stdout).toContain('"seq":9007199254740993,')
})

test("a robot's text cannot steer the terminal", async () => {
  const message = '\u001b[2J\u009b2J\u202e'
  const { rows, stdout } = await decode(['-t', 'sys/eu/acme/r1/alarm'], JSON.stringify({ message }))
  expect(rows).toMatchObject([{ message }])
  expect(stdout).toMatch(/^[ -~]+\n$/)
})

test('reads hex from a file that Notepad saved', async () => {
  const folder = await mkdtemp(join(tmpdir(), 'decode-'))
  onTestFinished(() => rm(folder, { recursive: true }))
  await writeFile(join(folder, 'pose.hex'), '\ufeff08 80 D0 95 FF BC 31\r\n15 00 00 C0 3F\r\n')
  const { rows } = await decode(['--hex', '--topic', 'r/bot/ros/loc/data2', join(folder, 'pose.hex')])
  expect(rows).toMatchObject([{ view: 'poses', device_id: 'bot', x: 1.5 }])
})

test('prints a rejection without its secret, and exits with 1', async () => {
  const { code, rows, stdout, stderr } = await decode(['-t', 'sys/eu/acme/r1/downlink'], '{"passphrase":"hunter2"')
  expect(code).toBe(1)
  expect(rows).toMatchObject([{ view: 'dead_letters', reason: 'malformed_json' }])
  expect(stderr).toContain('malformed_json')
  expect(stdout + stderr).not.toContain('hunter2')
})

test('says why an empty payload gives no rows', async () => {
  expect(await decode(['-t', 'r/bot/state'])).toMatchObject({
    code: 0,
    rows: [],
    stderr: expect.stringContaining('retained_erased'),
  })
})

test.each([
  [[], '--topic'],
  [['-t', 'r/+/state'], 'wildcards'],
  [['-t', 'r/bot/state', 'no-such-file'], 'no-such-file'],
  [['-t', 'r/bot/state', '--hex'], 'hexadecimal'],
])('refuses %j with exit code 2', async (args, hint) => {
  expect(await decode(args, 'abc')).toMatchObject({ code: 2, stderr: expect.stringContaining(hint) })
})
