import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { beforeAll, expect, test } from 'vitest'
import { Pipeline } from '../support/pipeline.ts'

let pipeline: Pipeline
let folder: string

const seen = (...keys: string[]) =>
  pipeline.execute(`INSERT INTO stored_telemetry (device_key, version) SELECT arrayJoin(['${keys.join("', '")}']), -1`)

async function load(csv: string, ...flags: string[]) {
  await writeFile(join(folder, 'labels.csv'), csv)
  return pipeline.cli(['labels', 'import', join(folder, 'labels.csv'), ...flags])
}

async function labels() {
  const rows = await pipeline.query('SELECT device_key, device_id, labels FROM device_labels')
  return Object.fromEntries(rows.map((row) => [row.device_key || row.device_id, row.labels]))
}

beforeAll(async () => {
  pipeline = new Pipeline({})
  folder = await mkdtemp(join(tmpdir(), 'fleetstream-labels-'))
  await pipeline.migrate()
  await seen('oro///007', 'oro///b', 'orsus/eu/acme/twin', 'orsus/eu/other/twin')
  return () => Promise.all([pipeline.stop(), rm(folder, { recursive: true })])
})

test('an import merges by column, and labels wait for a robot that has not been seen', async () => {
  const first = await load("device_id,tenant,site,Shift\n007,,O'Hare,day\nb,,Ghent,day\ntwin,acme,Lyon,\nnew,,Oslo,\n")
  expect(first.stdout).toMatch(/labels of 4 robots.\nNot seen yet.*1 robot \(new\)/)
  expect(await labels()).toHaveProperty('new', { site: 'Oslo' })
  await seen('oro///new')
  expect(await labels()).toHaveProperty('oro///new', { site: 'Oslo' })

  await load('device_key;customer;shift\noro///007;Acme;\n')
  await seen('orsus/eu/acme/new')
  expect(await labels()).toEqual({
    'oro///007': { site: "O'Hare", customer: 'Acme' },
    'oro///b': { site: 'Ghent', shift: 'day' },
    'orsus/eu/acme/twin': { site: 'Lyon' },
    'oro///new': { site: 'Oslo' },
  })
  expect(await pipeline.count("device_labels WHERE site = 'O\\'Hare' AND customer = 'Acme' AND protocol = 'oro'")).toBe(
    1,
  )
})

test('a file with unclear rows names each, and changes nothing', async () => {
  const before = await labels()
  const csv = 'device_id,region,site\nb,,A\n7,,B\ntwin,,C\n1.23E+11,,D\nb,,E\n,,F\n007,EMEA,G\n'
  const { code, stderr } = await load(csv, '--replace')
  expect(code).toBe(1)
  expect(stderr.split('\n').slice(1, -1)).toEqual(
    [
      /^Line 3: .*oro\/\/\/007.*leading zeros/,
      /^Line 4: .*acme\/twin, .*other\/twin. Add a column tenant_id/,
      /^Line 5: a spreadsheet has rounded/,
      /^Line 6: line 2 gives other labels/,
      /^Line 7: the row names no robot/,
      /^Line 8: oro\/\/\/007 has no region/,
    ].map((pattern) => expect.stringMatching(pattern)),
  )
  expect(await labels()).toEqual(before)
})

test('--replace leaves only what the file holds', async () => {
  expect((await load('device_id,site\nb,Riga\n', '--replace')).stdout).toContain('Removed all labels from 3 robots')
  expect(await labels()).toEqual({ 'oro///b': { site: 'Riga' } })
})

test('a UUID names its robot in either case, before and after that is seen', async () => {
  const [early, late] = ['a', 'b'].map((digit) => `5f0c2a9e-7b1d-4c3a-9e55-0d6f8a1b2c3${digit}`)
  await seen(`iso21423///${early}`)
  await load(`device_id,site\n${early},A\n${late},B\n`.toUpperCase(), '--replace')
  await seen(`iso21423///${late}`)
  expect(await labels()).toEqual({ [`iso21423///${early}`]: { site: 'A' }, [`iso21423///${late}`]: { site: 'B' } })
})
