import { deflateSync } from 'node:zlib'
import * as fc from 'fast-check'
import protobuf from 'protobufjs'
import { describe, expect, test } from 'vitest'
import { subtopics } from '../../processors/oro/subtopics.ts'
import { MAX_ROWS_PER_MESSAGE } from '../../proto/limits.ts'
import { oroContract } from '../../proto/oro/contract.ts'
import { MAX_BEAMS, MAX_MESSAGE_BYTES } from '../../proto/oro/limits.ts'
import * as pb from '../../proto/oro/messages.ts'
import { maskerOf } from '../../proto/protocol.ts'
import { REJECT_REASONS } from '../../proto/reasons.ts'
import { avroType, recordSchema } from '../../proto/records/avro.ts'
import { tables } from '../../proto/records/index.ts'
import { decodeOro, maskOro, oroRows } from '../support/oro.ts'
import { oroExamples, T } from '../support/oro-examples.ts'

const MIB = 1024 * 1024
const protobufExamples = oroExamples.filter(
  ({ subtopic }) => subtopics.find(({ name }) => name === subtopic)?.format.name in pb,
)

const lengthDelimited = (field, bytes) =>
  protobuf.Writer.create()
    .uint32(field * 8 + 2)
    .bytes(bytes)
    .finish()
const emptyEntries = (field, count) => Buffer.alloc(2 * count, Buffer.from([field * 8 + 2, 0]))
const scans = (...lists) => pb.LocationAndPoseMessage.encode({ ts: T, lasers: lists.map((ranges) => ({ ranges })) })
const deltaPath = (xs, ys, encoding_version = 1) =>
  pb.PathDataMessage.encode({ paths: [{ encoding_version, encoded_points: { xs, ys } }] })
const textFile = (data) => pb.CustomDataMessage.encode({ text_file_payload_2: { data } })
const bomb = deflateSync(Buffer.alloc(64 * MIB), { level: 1 })

test.each([
  ['a billion beams', 'ros/loc/data2', scans({ runs: [1e9] }), 'too_large'],
  ['beams that overflow 32 bits', 'ros/loc/data2', scans({ runs: [2 ** 32 - 1, 1], values: [1] }), 'too_large'],
  ['too many beams over several lasers', 'ros/loc/data2', scans({ runs: [MAX_BEAMS] }, { runs: [1] }), 'too_large'],
  ['fewer ranges than the runs say', 'ros/loc/data2', scans({ runs: [0, 2], values: [1] }), 'invalid_field'],
  ['more ranges than the runs say', 'ros/loc/data2', scans({ values: [1] }), 'invalid_field'],
  ['unequal delta lists', 'ros/loc/path', deltaPath({ deltas: [1, 2] }, { deltas: [1] }), 'invalid_field'],
  ['a missing delta list', 'ros/loc/path', deltaPath({ deltas: [1] }, null), 'invalid_field'],
  [
    'a wild exponent',
    'ros/loc/path',
    deltaPath({ exponent: -(2 ** 31), deltas: [0] }, { deltas: [0] }),
    'invalid_field',
  ],
  ['an unknown path encoding', 'ros/loc/path', deltaPath({}, {}, 2), 'invalid_field'],
  ['a zlib bomb in a log', 'ros/rosout2', pb.RosOutMessage.encode({ log: bomb }), 'too_large'],
  ['a zlib bomb in a file', 'custom', textFile(bomb), 'too_large'],
  ['a cut-off zlib stream', 'custom', textFile(deflateSync('some text').subarray(0, -2)), 'invalid_field'],
  [
    'a log that is not UTF-8',
    'ros/rosout2',
    pb.RosOutMessage.encode({ log: deflateSync(Buffer.from([0xff])) }),
    'invalid_utf8',
  ],
  ['too many poses', 'ros/loc/pose', emptyEntries(1, MAX_ROWS_PER_MESSAGE + 1), 'too_large'],
  ['too many lasers', 'ros/loc/data2', emptyEntries(5, MAX_ROWS_PER_MESSAGE), 'too_large'],
  ['too many components', 'ros/diagnostics2', emptyEntries(2, MAX_ROWS_PER_MESSAGE + 1), 'too_large'],
  ['a huge list', 'system/stats', emptyEntries(15, MAX_MESSAGE_BYTES), 'too_large'],
  ['a huge list where a picture may be', 'custom', lengthDelimited(2, emptyEntries(1, 8e6)), 'too_large'],
  [
    'a long name on every row',
    'custom',
    pb.CustomDataMessage.encode({ custom_field: 'x'.repeat(MIB), key_value_payload: { pairs: [{}, {}] } }),
    'too_large',
  ],
  ['groups nested without end', 'ros/loc/data2', Buffer.alloc(MIB, 0x7b), 'malformed_protobuf'],
  ['groups nested without end in a large message', 'custom', Buffer.alloc(3 * MIB, 0x7b), 'malformed_protobuf'],
  ['zero bytes', 'ros/loc/data2', Buffer.alloc(8), 'malformed_protobuf'],
  ['a short string that is not UTF-8', 'ros/loc/data2', lengthDelimited(6, Buffer.from([0xc3, 0x28])), 'invalid_utf8'],
  ['a long string that is not UTF-8', 'alerts/out', lengthDelimited(6, Buffer.alloc(999, 0xff)), 'invalid_utf8'],
  [
    'a map key that is not UTF-8',
    'ros/rosbag/update',
    lengthDelimited(10, lengthDelimited(1, Buffer.from([0xff]))),
    'invalid_utf8',
  ],
  [
    'a string cut off inside a whole message',
    'ros/loc/pose',
    lengthDelimited(1, Buffer.from('2a056d6170', 'hex')),
    'malformed_protobuf',
  ],
  [
    'a float list that ends within a float',
    'ros/loc/data2',
    lengthDelimited(5, lengthDelimited(2, lengthDelimited(2, Buffer.alloc(6)))),
    'malformed_protobuf',
  ],
  ['a host name that is not UTF-8', 'state', Buffer.from('1|KEY|1.0|\xff', 'latin1'), 'invalid_utf8'],
  ['a state that is none', 'state', 'online', 'malformed_text'],
  ['a blank number', 'ros/loc/config/0', `${T}||0|0|0|1|0|1|2`, 'malformed_text'],
  ['a short configuration', 'ros/loc/config/0', `${T}|0|0`, 'malformed_text'],
  ['a count that is none', 'ros/loc/config/0', `${T}|0|0|0|0|1|0|1|nan`, 'invalid_field'],
  ['a million digits and a letter', 'ros/loc/nav_goal', `1|${'1'.repeat(MIB)}x|0|0|0`, 'malformed_text'],
  ['a goal with no heading', 'ros/loc/nav_goal', `1|${T}|0|0`, 'malformed_text'],
  ['an upload of no file', 'ros/rosbag/upload', `|${T}|`, 'malformed_text'],
  ['JSON that is no object', 'modules/set_state', '[]', 'malformed_json'],
  ['deep JSON', 'modules/states', '['.repeat(1000), 'too_deep'],
  ['the state of no module', 'modules/states', '{}', 'invalid_field'],
])('%s is refused', (_name, subtopic, payload, reason) => {
  expect(decodeOro(subtopic, payload)).toMatchObject({ kind: 'reject', reason })
})

test('a protobuf that is cut anywhere within a field is refused', () => {
  expect(protobufExamples.length).toBeGreaterThan(30)
  for (const { subtopic, payload } of protobufExamples) {
    const fieldEnds = new Set()
    for (const reader = protobuf.Reader.create(payload); reader.pos < reader.len; fieldEnds.add(reader.pos)) {
      reader.skipType(reader.uint32() & 7)
    }
    for (let length = 1; length < payload.length; length++) {
      if (fieldEnds.has(length)) continue
      expect(decodeOro(subtopic, payload.subarray(0, length)).reason, `${subtopic} at ${length}`).toBe(
        'malformed_protobuf',
      )
    }
  }
})

test('unknown fields are skipped, and alone they put no robot at the origin', () => {
  const unknown = lengthDelimited(99, Buffer.from([0xff]))
  for (const { subtopic, payload, rows } of protobufExamples) {
    expect(oroRows(subtopic, Buffer.concat([unknown, payload]))).toMatchObject(Object.values(rows).flat())
  }
  expect(decodeOro('ros/loc/data2', unknown)).toEqual({ kind: 'ignore', reason: 'no_data' })
})

test('numbers may come unpacked', () => {
  const ranges = protobuf.Writer.create().uint32(8).uint32(1).uint32(8).uint32(1).uint32(21).float(4).finish()
  const [, scan] = oroRows('ros/loc/data2', lengthDelimited(5, lengthDelimited(2, ranges)))
  expect(scan.ranges).toEqual([Number.POSITIVE_INFINITY, 4])
})

test('pictures of 16 MiB pass', () => {
  const picture = Buffer.alloc(16 * MIB)
  expect(oroRows('ros/loc/map2', pb.MapMessage.encode({ pixels: picture }))[0].png.length).toBe(16 * MIB)
  expect(oroRows('custom', pb.CustomDataMessage.encode({ image_payload: picture }))[0].image.length).toBe(16 * MIB)
})

test('times of -1 and 2^63-1 are rows', () => {
  for (const ts of ['-1', '9223372036854775807']) {
    expect(oroRows('ros/odometry/data', pb.OdometryDataMessage.encode({ ts }))).toMatchObject([
      { time: Number(ts), identity: 'content' },
    ])
  }
})

test('values that invite backtracking or recursion are typed', () => {
  for (const value of [`["NaN${'\\"'.repeat(MIB / 2)}`, '['.repeat(MIB), `${'1'.repeat(MIB)}x`, '9'.repeat(MIB)]) {
    const payload = pb.CustomDataMessage.encode({ key_value_payload: { pairs: [{ key: 'mission_tracking', value }] } })
    expect(oroRows('custom', payload)).toMatchObject([{ number: null }])
  }
})

const rowTypes = new Map(tables.map((table) => [table, avroType(recordSchema(table.name, table.columns))]))
const edits = fc.array(fc.tuple(fc.nat(), fc.nat(3), fc.uint8Array({ maxLength: 6 })), { minLength: 1, maxLength: 3 })

function damage(payload, changes) {
  return changes.reduce((bytes, [position, dropped, added]) => {
    const at = position % (bytes.length + 1)
    return Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + dropped)])
  }, payload)
}

test.each(subtopics.map(({ name }) => name))(
  'no bytes on %s make its decoder throw or give a row that cannot be stored',
  async (name) => {
    const own = oroExamples.filter(({ subtopic }) => name.startsWith(subtopic.replace(/\/0$/, '')))
    const payloads = fc.oneof(
      fc.uint8Array().map((bytes) => Buffer.from(bytes)),
      fc.constantFrom(...oroExamples).map(({ payload }) => payload),
      {
        weight: 4,
        arbitrary: fc.tuple(fc.constantFrom(...own), edits).map(([{ payload }, changes]) => damage(payload, changes)),
      },
    )
    const holds = (payload) => {
      const decoded = decodeOro(name, payload)
      if (decoded.kind === 'reject') return decoded.reason in REJECT_REASONS
      return (decoded.rows ?? []).every(
        ({ table, values, time }) => !Number.isNaN(time) && rowTypes.get(table).isValid(values),
      )
    }
    await fc.assert(fc.property(payloads, holds), { seed: 1, numRuns: 500 })
  },
)

describe('secrets', () => {
  const KEY = 'Zk8sQ2-api-key'

  test.each([
    [`1|${KEY}|3.2.0.edgesdk_py|böt|1`, '1|***|3.2.0.edgesdk_py|böt|1'],
    [`0|${KEY}`, '0|***'],
    ['1||4.22.0.ros2|bot', '1|***|4.22.0.ros2|bot'],
    ['', ''],
    [KEY, '***'],
    [`${KEY}|1`, '***'],
    [` 1|${KEY}`, '***'],
    [`\ufeff1|${KEY}`, '***'],
    [`true|${KEY}|1.0`, '***'],
    [`{"online":1,"key":"${KEY}"}`, '***'],
    [`1||${KEY}`, '1|***|***'],
    [`0|x|${KEY}|bot`, '0|***|***|bot'],
    [`1|${KEY}|nightly-build|warehouse-bot`, '1|***|nightly-build|warehouse-bot'],
    [`0|0|${KEY}`, '0|***|***'],
    [`1|4.22.0|${KEY}|bot`, '1|***|***'],
    [`1|${KEY}|1.0|bot0|${KEY}`, '1|***|1.0|bot0|***'],
  ])('the state %j is stored as %j', (payload, stored) => {
    expect(maskOro('r/bot/state', payload).toString()).toBe(stored)
    expect(maskOro('r/bot/state', stored).toString()).toBe(stored)
  })

  test('a state is searched up to the limit, and replaced whole past it', () => {
    const state = (bytes) => maskOro('r/bot/state', '1|x|'.padEnd(bytes, 'k')).toString()
    expect([state(MAX_MESSAGE_BYTES), state(MAX_MESSAGE_BYTES + 1)]).toEqual(['1|***|***', '***'])
  })

  test('a payload that makes a masker throw is replaced whole', () => {
    const faulty = { ...oroContract, maskerFor: () => (payload) => JSON.parse(`${payload}`) }
    expect(String(maskerOf([faulty], 'r/bot/state')?.(Buffer.from(`1|${KEY}`)))).toBe('***')
  })

  test('no bytes before or after a state let its key through', async () => {
    const noise = fc
      .array(fc.constantFrom('0', '1', '|', '\n', '\0', 'é', 'x'), { maxLength: 4 })
      .map((parts) => parts.join(''))
    const state = fc.constantFrom(`0|${KEY}`, `1|${KEY}|1.0|bot`)
    const hidden = (before, payload, after) => !maskOro('r/bot/state', before + payload + after).includes(KEY)
    await fc.assert(fc.property(noise, state, noise, hidden), { seed: 1, numRuns: 20_000 })
  })

  test('an odd robot id does not let it through, and other topics named state keep their bytes', () => {
    for (const topic of ['r//state', 'r/state', 'r/site/bot/state', 'r/bot/state/']) {
      expect(maskOro(topic, `0|${KEY}`).toString()).toBe('0|***')
    }
    expect(maskOro('r/bot/ros/teleop/state', 'idle').toString()).toBe('idle')
  })

  test('an echo of the state is masked, whole, cut off or echoed again', () => {
    const echo = pb.Echo.encode({ time_stamp: T, topic: 'r/bot/state', string_payload: `1|${KEY}|1.0|bot` })
    const again = pb.Echo.encode({ topic: 'r/bot/echo', byte_payload: echo })
    for (const payload of [echo, echo.subarray(0, -1), again])
      expect(maskOro('r/bot/echo', payload).includes(KEY)).toBe(false)
    expect(oroRows('echo', echo)).toMatchObject([{ time: T, payload: '' }])
  })

  test('a signed upload URL is masked, and a plain one leaves the payload as it is', () => {
    const signed = pb.RosbagUpdateMessage.encode({ name: 'a', url: `https://me:${KEY}@files.test/a?sig=${KEY}` })
    expect(oroRows('ros/rosbag/update', signed)).toMatchObject([{ name: 'a', url: 'https://***@files.test/a?***' }])
    expect(maskOro('r/bot/ros/rosbag/update', signed.subarray(0, -1)).includes(KEY)).toBe(false)
    const plain = pb.DatabagUpdateMessage.encode({ url: 'https://files.test/a' })
    expect(maskOro('r/bot/ros/databag/update', plain)).toBe(plain)
  })
})
