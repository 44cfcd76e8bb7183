import { readFileSync } from 'node:fs'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { fleetstream } from '../support/cli.ts'
import { AgvState, example, mappingsFile } from '../support/mappings.ts'
import { type Pipeline, startPipeline } from '../support/pipeline.ts'

const T = Date.now() - 3_600_000
const SECRET = 'hunter2'
let pipeline: Pipeline

beforeAll(async () => {
  pipeline = await startPipeline({ env: { DEDUP_WINDOW: '0' }, stages: [] })
})
afterAll(() => pipeline?.stop())

function state(id: number, token = SECRET) {
  const header = { id, stamp: { seconds: Math.floor(T / 1000) + id } }
  const message = { header, position: { x: id, map: 'hall' }, battery: { percent: 80 }, auth: { token } }
  return { topic: 'agv/acme/a1/state', payload: Buffer.from(AgvState.encode(message).finish()) }
}

const result = (command_id: string) => ({
  topic: 'site/SN1/up',
  payload: { msg_type: 'command_result', command_id, status: 'failed', data: { passphrase: SECRET } },
})

async function succeeds(args: string[], env = {}) {
  const outcome = await pipeline.cli(args, env)
  expect(outcome.code, outcome.stdout + outcome.stderr).toBe(0)
}

test('adding a mapping and replaying moves history into the views, and live messages join it', async () => {
  const before = await pipeline.start('run', { MQTT_TOPICS: 'agv/#,site/#,system/#' })
  await pipeline.publish(state(1), state(2), state(2), result('early'))
  await pipeline.settled()
  expect(await pipeline.count('other_messages')).toBe(3)
  expect(await pipeline.query('SELECT reason FROM dead_letters')).toEqual([{ reason: 'unknown_device' }])
  await before.stop()
  const earlier = new Set((await pipeline.records('raw')).map(({ partition, offset }) => `${partition} ${offset}`))

  const env = { MAPPINGS_FILE: example('agv.yaml') }
  const run = await pipeline.start('run', env)
  const cut = { ...state(9), payload: state(9).payload.subarray(0, -1) }
  await pipeline.publish(state(2, 'rotated'), state(3), state(3), cut, result('late'), result('late'))
  await pipeline.settled()
  await succeeds(['replay', '--from', '1h'], env)

  expect(await pipeline.query('SELECT device_key, x, y, frame_id FROM poses ORDER BY ts')).toEqual(
    [1, 2, 3].map((x) => ({ device_key: 'agv//acme/a1', x, y: 0, frame_id: 'hall' })),
  )
  expect(await pipeline.count("telemetry WHERE JSONExtractString(payload, 'auth', 'token') = '***'")).toBe(3)
  expect(await pipeline.count('batteries WHERE soc = 0.8')).toBe(3)
  expect(await pipeline.count('other_messages')).toBe(0)
  expect(await pipeline.query('SELECT reason, payload FROM dead_letters')).toEqual([
    { reason: 'malformed_protobuf', payload: `withheld ${cut.payload.length} bytes: malformed_protobuf` },
  ])
  expect(await pipeline.query('SELECT device_key, command_id, data FROM commands ORDER BY ALL')).toEqual(
    ['early', 'late'].map((command_id) => ({
      device_key: 'orsus/eu/acme/SN1',
      command_id,
      data: '{"passphrase":"***"}',
    })),
  )
  const later = (await pipeline.records('raw')).filter(
    ({ partition, offset }) => !earlier.has(`${partition} ${offset}`),
  )
  expect(later.filter(({ value }) => value?.length).length).toBe(6)
  expect(later.map(({ value }) => `${value}`).join() + run.stderr).not.toContain(SECRET.slice(0, -1))
  await succeeds(['audit'], env)

  // A corrected mapping moves rows to another device, whose hours must follow them.
  const metres = () => pipeline.query('SELECT protocol, sum(distance_m) AS m FROM device_hours GROUP BY protocol')
  expect(await metres()).toEqual([{ protocol: 'agv', m: 2 }])
  const renamed = readFileSync(env.MAPPINGS_FILE, 'utf8')
    .replace('protocol: agv', 'protocol: cart')
    .replace('file: agv.proto', `file: ${JSON.stringify(example('agv.proto'))}`)
  await succeeds(['replay', '--from', '1h'], { MAPPINGS_FILE: mappingsFile(renamed) })
  expect(await metres()).toEqual([{ protocol: 'cart', m: 2 }])
  await run.stop()
})

test('separate stages store a message once when mapped filters overlap built-in ones in part', async () => {
  const mappings = [{ protocol: 'bms', topic: '{tenant}/{device}/bms', battery: { soc: 'soc' }, secrets: ['pin'] }]
  const env = { MAPPINGS_FILE: mappingsFile({ mappings }) }
  const stages = await Promise.all((['bridge', 'process', 'sink'] as const).map((name) => pipeline.start(name, env)))
  // With no time, each arrival is a row, so a second delivery would show.
  await pipeline.publish(['r/x/bms', 'plant/x/bms', 'r/x/bms'].map((topic) => ({ topic, payload: { soc: 1, pin: 7 } })))
  await pipeline.settled()
  expect(await pipeline.query("SELECT tenant_id, payload FROM telemetry WHERE protocol = 'bms' ORDER BY ALL")).toEqual(
    ['plant', 'r', 'r'].map((tenant_id) => ({ tenant_id, payload: '{"soc":1,"pin":"***"}' })),
  )
  await stages[0].stop()
  const narrow = pipeline.spawn(['bridge'], { ...env, MQTT_TOPICS: 'sys/+/+/+/#' })
  expect(await narrow.logged(/MQTT_TOPICS leaves out/)).toMatchObject({ filters: ['+/+/bms'] })
})

test.each(['run', 'bridge', 'process', 'dev', 'decode', 'audit', 'replay --from 1h', 'dead-letters redrive --from 1h'])(
  '%s refuses a file with a mistake before it starts',
  async (command) => {
    const file = mappingsFile('mappings:\n  - protocol: a\n    topic: a/{device}\n    tiem: t\n')
    const { code, stderr } = await pipeline.cli([...command.split(' '), '--mappings-file', file])
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(`${file}:4: unknown key \`tiem\``) })
  },
)

test("the manual's first mapping decodes its payload, and a mistyped path is pointed out", async () => {
  const page = readFileSync('docs/mappings.md', 'utf8')
  const [payload, yaml] = ['json', 'yaml'].map((kind) => page.split(`\`\`\`${kind}\n`)[1].split('```')[0])
  const decode = (text: string) =>
    fleetstream(
      ['decode', '-t', 'carts/north/cart-7/status'],
      { MAPPINGS_FILE: mappingsFile(text) },
      { input: payload },
    )
  const { code, stdout, stderr } = await decode(yaml)
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' })
  expect(JSON.parse(`[${stdout.trim().split('\n')}]`)).toMatchObject([
    { view: 'poses', device_key: 'cart//north/cart-7', x: 12.5, frame_id: 'hall-1' },
    { view: 'telemetry', seq: 17, payload: expect.stringContaining('"token": "***"') },
    { view: 'batteries', soc: 0.82 },
  ])
  expect((await decode(yaml.replace('pos.x', 'pos.X'))).stderr).toBe('Note: pose.x: pos.X is not in this payload.\n')
})
