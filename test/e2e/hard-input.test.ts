import { createHash, randomBytes } from 'node:crypto'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { MAX_JSON_BYTES, MAX_JSON_DEPTH, MAX_PAYLOAD_BYTES } from '../../proto/limits.ts'
import * as pb from '../../proto/oro/messages.ts'
import { TOPIC_KINDS } from '../../proto/topics.ts'
import { listTopics } from '../../runtime/kafka/topics.ts'
import type { Fleetstream } from '../support/cli.ts'
import { mapOdom } from '../support/messages.ts'
import { type Pipeline, startPipeline } from '../support/pipeline.ts'

const T = Date.UTC(2025, 5)
const DAY = 86_400_000
const INF = Number.POSITIVE_INFINITY
const MIB = 2 ** 20

const orsus = (device, channel, payload) => ({ topic: `sys/eu/acme/${device}/${channel}`, payload })
const oro = (device, subtopic, payload) => ({ topic: `r/${device}/${subtopic}`, payload })
const oroPose = (device, fields) => oro(device, 'ros/loc/data2', pb.LocationAndPoseMessage.encode(fields))
const oroPairs = (device, pairs) =>
  oro(device, 'custom', pb.CustomDataMessage.encode({ ts: T, key_value_payload: { pairs } }))
const retained = (message) => ({ ...message, retain: true })
const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex')

let pipeline: Pipeline
let bridge: Fleetstream
let neighbours = 0

beforeAll(async () => {
  pipeline = await startPipeline({ stages: ['process', 'sink'], env: { KAFKA_PARTITIONS: '1', LOG_LEVEL: 'debug' } })
  bridge = await pipeline.start('bridge')
})
afterAll(() => pipeline?.stop())

function goodMessages() {
  neighbours++
  return [mapOdom('neighbour', neighbours, T), oroPose('neighbour', { ts: T + neighbours })]
}

/** Every topic has one partition, so a message that stalled it or spoiled its batch would cost a neighbour. */
async function expectNeighboursToLand() {
  await pipeline.settled()
  expect(await pipeline.count("poses WHERE device_id = 'neighbour'")).toBe(2 * neighbours)
}

async function send(...messages) {
  await pipeline.publish(goodMessages(), ...messages, goodMessages())
  await expectNeighboursToLand()
}

function rowsOf(device, view, columns) {
  const sql = `SELECT ${columns} FROM ${view} WHERE device_id = {device:String} ORDER BY raw_offset`
  return pipeline.query(sql, { device })
}

const laser = (runs) => ({ ts: T, lasers: [{ name: '0', ranges: { runs } }] })
const nested = `{"payload":${'['.repeat(MAX_JSON_DEPTH)}${']'.repeat(MAX_JSON_DEPTH)}}`
const malformed = (device) => [
  ['malformed_protobuf', oro(device, 'ros/loc/data2', oroPose(device, { ts: T, pos_x: 1 }).payload.subarray(0, -2))],
  ['invalid_utf8', orsus(device, 'alarm', Buffer.from('{"message":"caf\xe9"}', 'latin1'))],
  ['invalid_utf8', oro(device, 'out_cmd', Buffer.from([0xff, 0xfe]))],
  ['invalid_utf8', oro(device, 'alerts/out', Buffer.from('3202c328', 'hex'))],
  ['malformed_json', orsus(device, 'uplink', '["heartbeat"]')],
  ['malformed_json', oro(device, 'modules/states', '42')],
  ['malformed_json', orsus(device, 'telemetry/odom', '{"seq":1,"payload":{"x":NaN,"y":0}}')],
  ['malformed_json', orsus(device, 'task/uplink', 'NaN')],
  ['too_deep', orsus(device, 'telemetry/odom', nested)],
  ['too_deep', oro(device, 'modules/states', nested)],
  ['too_large', oroPose(device, laser([1e9]))],
  ['device_mismatch', orsus(device, 'uplink', { msg_type: 'heartbeat', device_id: 'other' })],
]

describe('malformed payloads', () => {
  test('each is one dead letter that points to its raw record', async () => {
    const cases = malformed('broken')
    await send(cases.map(([, message]) => message))
    const raw = (await pipeline.records('raw')).filter(({ key }) => key.includes('/broken/'))
    expect(
      await rowsOf('broken', 'dead_letters', 'reason, topic, raw_partition, raw_offset, hex(payload) AS bytes'),
    ).toEqual(
      cases.map(([reason, { topic }], index) => ({
        reason,
        topic,
        raw_partition: 0,
        raw_offset: raw[index].offset,
        bytes: raw[index].value.toString('hex').toUpperCase(),
      })),
    )
    expect(await rowsOf('broken', 'poses', 'x')).toEqual([])
  })

  test('a flood of them does not stop good messages', async () => {
    const bad = malformed('flood').map(([, message]) => message)
    await send(Array.from({ length: 1000 }, () => [...bad, ...goodMessages()]).flat())
    expect(await pipeline.count("dead_letters WHERE device_id = 'flood'")).toBe(1000 * bad.length)
  })
})

describe('numbers', () => {
  test('64-bit integers stay exact', async () => {
    const payload = '{"id": 18446744073709551615, "price": 1.10, "tiny": 1E-400}'
    const seqs = ['9007199254740992', '9007199254740993', '9223372036854775807']
    await send(
      seqs.map((seq) => orsus('exact', 'telemetry/count', `{"seq":${seq},"device_ts":${T},"payload":${payload}}`)),
      seqs.map((seq) => orsus('exact', 'uplink', `{"msg_type":"heartbeat","boot_id":"b","seq":${seq}}`)),
      oro('exact', 'ros/loc/map2', pb.MapMessage.encode({ ts: T, label: 'a', data_hash: '-9223372036854775807' })),
      oroPairs('exact', [{ key: 'id', value: '9007199254740993' }]),
    )
    expect(await rowsOf('exact', 'telemetry', 'toString(seq) AS n, payload')).toEqual(seqs.map((n) => ({ n, payload })))
    expect(await rowsOf('exact', 'device_events', 'toString(seq) AS n')).toEqual(seqs.map((n) => ({ n })))
    expect(await rowsOf('exact', 'maps', 'toString(data_hash) AS n')).toEqual([{ n: '-9223372036854775807' }])
    expect(await rowsOf('exact', 'key_values', 'value, number')).toEqual([{ value: '9007199254740993', number: null }])
  })

  test('NaN and infinities never become 0', async () => {
    const ranges = { runs: [1, 2], values: [Number.NaN, -INF] }
    await send(
      oroPose('nan', { ts: T, pos_x: Number.NaN, pos_y: INF, yaw: -INF, lasers: [{ name: '0', ranges }] }),
      oro('nan', 'system/stats', pb.SystemStatsMessage.encode({ timestamp: T, cpu_load_percentage: Number.NaN })),
      oroPairs('nan', [{ key: 'a', value: 'NaN' }]),
      oroPairs('nan', [{ key: 'a', value: '-Infinity' }]),
      orsus('nan', 'telemetry/odom', '{"seq":1,"payload":{"x":1e999,"y":-1e999,"theta":null}}'),
      orsus('nan', 'telemetry/odom', '{"seq":2,"payload":{"x":"NaN","y":null}}'),
      orsus('nan', 'task/uplink', '{"task_id":"t","progress_percent":"NaN"}'),
    )
    expect(await rowsOf('nan', 'poses', 'x, y, yaw')).toEqual([
      { x: 'nan', y: 'inf', yaw: '-inf' },
      { x: 'inf', y: '-inf', yaw: null },
    ])
    expect(await rowsOf('nan', 'laser_scans', 'ranges')).toEqual([{ ranges: ['inf', 'nan', '-inf'] }])
    expect(await rowsOf('nan', 'system_stats', 'cpu_load')).toEqual([{ cpu_load: 'nan' }])
    expect(await rowsOf('nan', 'key_values', 'number')).toEqual([{ number: 'nan' }, { number: '-inf' }])
    expect(await rowsOf('nan', 'telemetry', 'seq')).toEqual([{ seq: 1 }, { seq: 2 }])
    expect(await rowsOf('nan', 'task_events', 'progress_percent')).toEqual([{ progress_percent: null }])
  })
})

describe('times', () => {
  const columns = `toUnixTimestamp64Milli(ts) AS used, toUnixTimestamp64Milli(device_ts) AS said,
    toUnixTimestamp64Milli(received_at) AS arrived`

  test('one batch may span 150 months', async () => {
    const times = Array.from({ length: 150 }, (_, month) => Date.UTC(2020, month))
    // A bridge that wakes up to them all sends them on together.
    bridge.child.kill('SIGSTOP')
    await pipeline.publish(times.flatMap((ts) => [mapOdom('months', 1, ts), oroPose('months', { ts })]))
    bridge.child.kill('SIGCONT')
    await send()
    const rows = await rowsOf('months', 'poses', columns)
    expect(rows.map(({ said }) => said)).toEqual(times.flatMap((time) => [time, time]))
    for (const { used, said, arrived } of rows) expect(used).toBe(said <= arrived + DAY ? said : arrived)
  })

  test('0, -1, seconds and the ends of 64 bits are all rows', async () => {
    const cases = [
      ['0', null, 'arrival'],
      ['-1', -1, 'arrival'],
      [`${T / 1000}`, T, T],
      ['9223372036854775807', null, 'arrival'],
      ['-9223372036854775808', null, 'arrival'],
    ]
    await send(
      cases.flatMap(([ts]) => [
        orsus('clock', 'telemetry/odom', `{"seq":1,"device_ts":${ts},"payload":{"x":1,"y":1}}`),
        oroPose('clock', { ts, pos_x: 1 }),
      ]),
    )
    const rows = await rowsOf('clock', 'poses', columns)
    expect(rows.map(({ said, used, arrived }) => [said, used === arrived ? 'arrival' : used])).toEqual(
      cases.flatMap(([, ...expected]) => [expected, expected]),
    )
  })

  test('RFC 3339 may have an offset and a fraction', async () => {
    const times = ['2025-06-01T08:00:00.123456789+08:00', '2025-05-31T20:30:00,5-03:30', '0001-01-01T00:00:00Z', 'noon']
    await send(times.map((ts, seq) => orsus('zones', 'uplink', { msg_type: 'heartbeat', boot_id: 'b', seq, ts })))
    const rows = await rowsOf('zones', 'device_events', columns)
    expect(rows.map(({ said }) => said)).toEqual([T + 123, T + 500, null, null])
    expect(rows.map(({ used }) => used)).toEqual([T + 123, T + 500, rows[2].arrived, rows[3].arrived])
  })
})

test('what is unknown is kept or skipped, and erasing a retained message is no error', async () => {
  const unknownField = Buffer.from('f80701', 'hex')
  const task = '{"task_id":"t","status":"paused","colour":"red"}'
  await send(
    orsus('future', 'telemetry/lidar_health', { seq: 1, schema_version: 'v9', extra: 1, payload: { ok: true } }),
    orsus('future', 'task/uplink', task),
    orsus('future', 'uplink', '{"msg_type":"hello"}'),
    orsus('future', 'firmware', 'not JSON'),
    oro('future', 'ros/loc/data2', Buffer.concat([oroPose('future', { ts: T, pos_x: 2 }).payload, unknownField])),
    oro('future', 'ros/teleop/state', 'idle'),
    ['state', 'ros/loc/map2', 'ros/loc/config', 'ros/loc/config/0'].map((topic) => retained(oro('future', topic, ''))),
    retained(orsus('future', 'uplink', '')),
  )
  expect(await rowsOf('future', 'telemetry', 'stream, schema_version, payload')).toEqual([
    { stream: 'lidar_health', schema_version: 'v9', payload: '{"ok":true}' },
  ])
  expect(await rowsOf('future', 'task_events', 'status, payload')).toEqual([{ status: 'paused', payload: task }])
  expect(await rowsOf('future', 'poses', 'x')).toEqual([{ x: 2 }])
  expect(await rowsOf('future', 'other_messages', 'payload')).toEqual(
    ['{"msg_type":"hello"}', 'not JSON', 'idle'].map((payload) => ({ payload })),
  )
  for (const view of ['dead_letters', 'device_events', 'maps', 'laser_configs']) {
    expect(await rowsOf('future', view, 'ts')).toEqual([])
  }
})

test('odd device ids and keys stay text', async () => {
  const names = [`o'; DROP TABLE "x"; --`, 'a b\\', '100%_%2F', '机器人-🤖', '__proto__', 'constructor', '{x:String}']
  await send(
    names.flatMap((name) => [
      orsus(name, `telemetry/${name}`, { device_id: name, seq: 1, payload: { [name]: 1 } }),
      oroPairs(name, [{ key: name, value: name }]),
      oro(
        name,
        'system/stats',
        pb.SystemStatsMessage.encode({
          timestamp: T,
          optional_disks_data: [{ volume_id: name, usage_percentage: 0.5 }],
        }),
      ),
    ]),
  )
  for (const name of names) {
    expect(await rowsOf(name, 'telemetry', 'device_key, stream, JSONExtractKeys(payload) AS keys')).toEqual([
      { device_key: `orsus/eu/acme/${name}`, stream: name, keys: [name] },
    ])
    expect(await rowsOf(name, 'key_values', 'key, value')).toEqual([{ key: name, value: name }])
    expect(await rowsOf(name, 'system_stats', 'mapKeys(usage_by_disk) AS keys')).toEqual([{ keys: [name] }])
  }
})

test('half an emoji and a NUL are stored as valid text', async () => {
  await send(orsus('halves', 'alarm', '{"message":"a\\u0000b\\ud83e"}'))
  expect(await rowsOf('halves', 'alarms', 'hex(message) AS bytes')).toEqual([{ bytes: '610062EFBFBD' }])
})

test.each([
  ['5', 0],
  ['3.1.1', 3],
])('three restarts of an MQTT %s bridge over retained messages add no rows', async (MQTT_VERSION, replays) => {
  const device = `retained-${MQTT_VERSION}`
  const messages = [
    orsus(device, 'uplink', { msg_type: 'heartbeat', boot_id: 'b', seq: 2, ts: '2025-06-01T00:00:00Z' }),
    oro(device, 'state', '1|key-of-a-robot|4.22.0|host'),
  ]
  await send(messages.map(retained))
  const before = await rowsOf(device, 'device_events', 'kind, received_at, event_id')
  expect(before).toMatchObject([{ kind: 'heartbeat' }, { kind: 'online' }])

  for (let restart = 0; restart < 3; restart++) {
    expect(await bridge.stop()).toBe(0)
    bridge = await pipeline.start('bridge', { MQTT_VERSION })
    await pipeline.bridged()
  }
  await send()
  const raw = (await pipeline.records('raw')).filter(({ key }) => key.includes(`/${device}/`))
  expect(raw).toHaveLength(messages.length * (1 + replays))
  expect(await rowsOf(device, 'device_events', 'kind, received_at, event_id')).toEqual(before)
})

/** The topics, tables and logs that hold the text. */
async function placesHolding(text) {
  const places = []
  const topics = await listTopics(pipeline.kafka, pipeline.patience)
  for (const kind of TOPIC_KINDS.filter((one) => topics.includes(pipeline.topic(one)))) {
    const parts = (await pipeline.records(kind)).flatMap((record) => [
      record.key,
      record.value,
      ...record.headers().flat(),
    ])
    if (parts.some((part) => part?.includes(text))) places.push(kind)
  }
  const tables = await pipeline.query(
    "SELECT name FROM system.tables WHERE database = currentDatabase() AND engine LIKE '%MergeTree'",
  )
  const counts = tables.map(
    ({ name }) =>
      `SELECT '${name}' AS name, count() AS n FROM ${name} WHERE position(formatRow('RowBinary', *), {text:String})`,
  )
  for (const { name, n } of await pipeline.query(counts.join(' UNION ALL '), { text })) if (n > 0) places.push(name)
  if (pipeline.stages.some(({ stdout, stderr }) => (stdout + stderr).includes(text))) places.push('logs')
  return places
}

test('no secret reaches a topic, a table or a log', async () => {
  const secret = 'hunter2hunter2'
  const media = (id, stream) =>
    `{"command_id":"${id}","command_type":"media.stream.start","params":{"streams":[{"alias":"visible-alias",${stream}}]}}`
  const commands = [
    media('plain', `"uri":"srt://host:9000","passphrase":"${secret}"`),
    media('escaped', `"p\\u0061ssphrase":"${secret}"`),
    media('twice', `"passphrase":"${secret}","passphrase":""`),
    media('query', `"uri":"srt://host:9000?passphrase=${secret}"`),
    media('credentials', `"uri":"rtsp:\\/\\/user:${secret}@[host:99999/cam"`),
  ]
  await send(
    [
      ...commands,
      commands[0].slice(0, -3),
      `[${commands[0]}]`,
      commands[0].replace('{', '{"device_id":"other",'),
      Buffer.from(commands[0].replace('plain', 'caf\xe9'), 'latin1'),
    ].map((payload) => orsus('secretive', 'downlink', payload)),
    orsus('secretive', 'uplink', {
      msg_type: 'command_result',
      command_id: 'query',
      status: 'failed',
      message: `cannot open srt://host:9000?passphrase=${secret}`,
    }),
    [
      `1|${secret}|4.22.0|host`,
      `0|${secret}`,
      secret,
      `2|${secret}`,
      ` 1|${secret}`,
      '1|x|'.padEnd(8 * MIB, secret),
      Buffer.from(`1|${secret}|\xff`, 'latin1'),
    ].map((payload) => oro('secretive', 'state', payload)),
  )
  expect(await rowsOf('secretive', 'command_events', 'ts')).toHaveLength(6)
  expect(await rowsOf('secretive', 'device_events', 'kind')).toEqual([{ kind: 'online' }, { kind: 'offline' }])
  expect(await rowsOf('secretive', 'dead_letters', 'ts')).toHaveLength(9)
  expect(await placesHolding(secret)).toEqual([])
  expect(await placesHolding('visible-alias')).toEqual(
    expect.arrayContaining(['raw', 'events', 'dead-letters', expect.stringContaining('command_events')]),
  )
})

test('a 16 MiB map is stored, and a larger message is a dead letter with its size and hash', async () => {
  const pixels = randomBytes(16 * MIB)
  const tooLarge = randomBytes(MAX_PAYLOAD_BYTES + 1)
  const largestJson = `{"payload":"${'x'.repeat(MAX_JSON_BYTES - 14)}"}`
  await send(
    oro('large', 'ros/loc/map2', pb.MapMessage.encode({ ts: T, label: 'hall', width: 4096, height: 4096, pixels })),
    oro('large', 'ros/loc/map2', tooLarge),
    orsus('large', 'telemetry/cloud', largestJson),
    orsus('large', 'telemetry/cloud', `${largestJson} `),
  )
  expect(await rowsOf('large', 'maps', 'lower(hex(SHA256(png))) AS hash')).toEqual([{ hash: sha256(pixels) }])
  expect(await rowsOf('large', 'telemetry', 'length(payload) AS size')).toEqual([{ size: MAX_JSON_BYTES - 12 }])
  expect(await rowsOf('large', 'dead_letters', 'reason, detail, length(payload) AS kept')).toEqual([
    { reason: 'too_large', detail: `${tooLarge.length} bytes, sha256 ${sha256(tooLarge)}`, kept: 0 },
    { reason: 'too_large', detail: expect.stringContaining(`${MAX_JSON_BYTES + 1} bytes`), kept: 64 * 1024 },
  ])
})
