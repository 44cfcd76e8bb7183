import { readFileSync } from 'node:fs'
import * as fc from 'fast-check'
import protobuf from 'protobufjs'
import { describe, expect, test } from 'vitest'
import { AgvState, example, mapped, mappingsFile } from '../support/mappings.ts'

const T = Date.UTC(2026, 10, 13, 8)
const TOPIC = 'agv/a/state'

function mapping(fields: object, others = {}) {
  const mappings = [{ protocol: 'agv', topic: 'agv/{device}/state', ...fields }]
  const { decode, mask } = mapped(mappingsFile({ mappings }, others))
  return {
    decode: (payload, topic = TOPIC) => decode(topic, payload),
    mask: (payload, topic = TOPIC) => mask(topic, payload),
  }
}

describe('the VDA 5050 example', () => {
  const { decode } = mapped(example('vda5050.yaml'))
  const text = readFileSync(example('vda5050-state.json'), 'utf8')
  const { headerId, timestamp, agvPosition } = JSON.parse(text)
  const pose = { has_pose: true, x: 12.5, y: 3.25, yaw: 1.57, frame_id: 'hall-1' }

  test('state', () => {
    expect(decode('uagv/v2/acme/agv-7/state', text)).toMatchObject([
      { device_key: 'vda5050//acme/agv-7', stream: 'state', seq: 4711, ts: T + 3120, payload: text, ...pose },
      { table: 'batteries', soc: 0.825, charging_state: 'not_charging', voltage: 48.1, current: null },
    ])
  })

  test('visualization, in which every field is optional', () => {
    const rows = (payload) => decode('uagv/v2/acme/agv-7/visualization', payload)
    expect(rows({ headerId, timestamp, agvPosition })).toMatchObject([{ stream: 'visualization', ...pose }])
    expect(rows({ agvPosition: { ...agvPosition, positionInitialized: false } })).toMatchObject([{ has_pose: false }])
    expect(rows({})).toMatchObject([{ has_pose: false, seq: null, device_ts: null }])
  })

  test('version 3', () => {
    const position = { headerId, timestamp, mobileRobotPosition: { ...agvPosition, localized: true } }
    const state = { ...position, powerSupply: { stateOfCharge: 50, charging: true } }
    expect(decode('vda5050/v3/acme/a/state', state)).toMatchObject([pose, { soc: 0.5, charging_state: 'charging' }])
    expect(decode('vda5050/v3/acme/a/visualization', position)).toMatchObject([pose])
  })
})

describe('fields', () => {
  test.each([
    [T + 120],
    [(T + 120) / 1000],
    [(T + 120) * 1000],
    [`${T + 120}000000`],
    ['2026-11-13T09:00:00.12+01:00'],
    [{ sec: T / 1000, nanosec: 120_000_000 }],
    [{ secs: T / 1000, nsecs: 120_000_000 }],
  ])('the time %j', (t) => {
    expect(mapping({ time: 't' }).decode({ t })).toMatchObject([{ ts: T + 120 }])
  })

  test('units, indexes, dots in names and quaternions', () => {
    const { decode } = mapping({
      pose: { x: 'p.0', y: 'p.1', yaw: 'a\\.b', frame_id: 'f', unit: 'mm', yaw_unit: 'degrees' },
    })
    expect(decode({ p: [1500, '-250'], 'a.b': 180, f: 3 })).toMatchObject([
      { x: 1.5, y: -0.25, yaw: Math.PI, frame_id: '3' },
    ])
    expect(decode({ p: [0, 0], 'a.b': { z: 1, w: 0 } })).toMatchObject([{ has_pose: true, yaw: Math.PI }])
    expect(decode({ p: [1, null] })).toMatchObject([{ has_pose: false }])
  })

  test('a charge that is unknown gives no row, and a percentage is not taken for a fraction', () => {
    const { decode } = mapping({ battery: { soc: 'b' } })
    expect([0, 1, -1, 255, null].map((b) => decode({ b })[1]?.soc)).toEqual([0, 1, undefined, undefined, undefined])
    expect(decode({ b: 82 })).toMatchObject([
      { reason: 'invalid_field', detail: expect.stringContaining('unit: percent') },
    ])
  })

  test('the topic names region, tenant, device and stream', () => {
    const { decode } = mapping({ topic: '/x/{region}/+/{tenant}/{device}/{stream}/#' })
    expect(decode({}, '/x/eu/v1/acme/a/imu/raw')).toMatchObject([{ device_key: 'agv/eu/acme/a', stream: 'imu' }])
    expect(decode({}, '/x/eu/v1/acme//imu')).toMatchObject([{ table: 'other_messages' }])
    expect(decode('', '/x/eu/v1/acme/a/imu')).toEqual([])
  })
})

test.each([
  ['fields and time', { time: 't', identity: ['id'] }, { id: 1, t: T, n: 1 }, { id: 1, t: T, n: 2 }, true],
  ['a counter that restarted', { time: 't', identity: ['id'] }, { id: 1, t: T }, { id: 1, t: T + 1 }, false],
  [
    'the same under an unset clock',
    { time: 't', identity: ['id'] },
    { id: 1, t: 9, n: 1 },
    { id: 1, t: 9, n: 2 },
    false,
  ],
  [
    'a time in seconds',
    { time: 't', identity: ['id'] },
    { id: 'a', t: T / 1000, n: 1 },
    { id: 'a', t: T / 1000 },
    true,
  ],
  ['fields alone', { identity: ['id'] }, { id: 'a', n: 1 }, { id: 'a', n: 2 }, true],
  ['digits past 53 bits', { identity: ['id'] }, '{"id":9007199254740993}', '{"id":9007199254740992}', false],
  ['fields that join to one text', { identity: ['a', 'b'] }, { a: '1', b: '23' }, { a: '12', b: '3' }, false],
  ['a missing field', { time: 't', identity: ['id'] }, { t: T, n: 1 }, { t: T, n: 2 }, false],
  ['content with a time', { time: 't' }, { t: T }, { t: T }, true],
  ['no time and no fields', {}, { n: 1 }, { n: 1 }, false],
])('identity: %s', (_, fields, one, other, isSame) => {
  const { decode } = mapping(fields)
  const key = (payload) => decode(payload).map(({ event_id, key_ts }) => `${event_id} ${key_ts}`)[0]
  expect(key(one) === key(other)).toBe(isSame)
})

describe('secrets in JSON', () => {
  const secrets = ['auth.token', 'keys.*.pin', 'ŞİFRE']

  test.each([
    ['{"auth": {"token": "S", "user":1.50}, "token":"t"}', '{"auth": {"token": "***", "user":1.50}, "token":"t"}'],
    ['{"auth":{"token":"S","token":"***"}}', '{"auth":{"token":"***","token":"***"}}'],
    ['{"Auth":[{"TOKEN":[1]},{"t\\u006fken":2}]}', '{"Auth":[{"TOKEN":"***"},{"t\\u006fken":"***"}]}'],
    ['{"auth.token":"S","auth":"token=S"}', '{"auth.token":"***","auth":"***"}'],
    ['{"keys":{"door":{"pin":1234},"name":"n"}}', '{"keys":{"door":{"pin":"***"},"name":"n"}}'],
    ['{"keys":[{"door":{"pin":1}},{"pin":2}]}', '{"keys":[{"door":{"pin":"***"}},{"pin":"***"}]}'],
    ['{"ŞİFRE":"S"}', '{"ŞİFRE":"***"}'],
    ['{"auth":{"token":"S"}', 'withheld 21 bytes: malformed_json'],
    ['ken":"S"}}', 'withheld 10 bytes: malformed_json'],
    ['[{"auth":{"token":"S"}}]', 'withheld 24 bytes: malformed_json'],
    [Buffer.from('{"token":1}', 'utf16le'), 'withheld 22 bytes: malformed_json'],
  ])('%s', (sent, stored) => {
    const { mask } = mapping({ secrets })
    expect([`${mask(sent)}`, `${mask(stored)}`]).toEqual([stored, stored])
  })

  test('a record from before the secret was named is masked as it is decoded', () => {
    const { decode } = mapping({ secrets, battery: { soc: 'b' } })
    expect(decode({ auth: { token: 'S' } })).toMatchObject([{ payload: '{"auth":{"token":"***"}}' }])
    expect(`${decode({ auth: { token: 'S' }, b: 50 })[0].payload}`).toBe('{"auth":{"token":"***"},"b":50}')
    expect(decode('{"token":"S"')).toMatchObject([
      { reason: 'malformed_json', detail: expect.stringContaining('12 bytes') },
    ])
  })
})

describe('protobuf', () => {
  const schema = `syntax = "proto3";
    message Key { string name = 1; bytes key = 2; uint32 pin = 3; }
    message M {
      repeated Key keys = 1; map<string, string> labels = 2; map<sint64, Key> doors = 3;
      oneof login { string password = 4; string guest = 5; }
      optional double soc = 6; uint64 big = 7; float odd = 8; M next = 9; repeated int32 codes = 10; repeated M parts = 11;
    }`
  const M = protobuf.parse(schema).root.lookupType('M')
  const encode = (message) => Buffer.from(M.encode(M.fromObject(message)).finish())
  const ofM = (fields) => mapping({ proto: { file: 'm.proto', type: 'M' }, ...fields }, { 'm.proto': schema })
  const blank = { keys: [], labels: {}, doors: {}, big: 0, odd: 0, codes: [], parts: [] }

  test('the example', () => {
    const sent = Buffer.from(readFileSync(example('agv-state.hex'), 'utf8'), 'hex')
    const [reading, battery] = mapped(example('agv.yaml')).decode('agv/acme/agv-7/state', sent)
    expect([reading, battery]).toMatchObject([{ has_pose: true, x: 12.5, y: 0, ts: T + 3120 }, { soc: 0.82 }])
    expect(JSON.parse(reading.payload)).toMatchObject({ mode: 'DRIVING', auth: { user: 'agv-7', token: '***' } })
  })

  test('its JSON keeps every digit, and tells a field that is not set from 0', () => {
    const { decode } = ofM({ battery: { soc: 'soc' } })
    const sent = {
      big: '18446744073709551615',
      odd: Number.NaN,
      doors: { '-5': { key: Buffer.from('k') } },
      next: { soc: 0 },
    }
    const rows = decode(encode(sent))
    expect(rows.map(({ payload }) => JSON.parse(payload))).toEqual([
      {
        ...blank,
        big: sent.big,
        odd: 'NaN',
        doors: { '-5': { name: '', key: 'aw==', pin: 0 } },
        next: { ...blank, soc: 0 },
      },
    ])
    expect(decode(encode({ soc: 0 }))[1]).toMatchObject({ soc: 0 })
  })

  test('a small payload that stands for a huge one is refused', () => {
    expect(ofM({}).decode(Buffer.alloc(200_000, Buffer.of(0x5a, 0)))).toMatchObject([{ reason: 'too_large' }])
  })

  test('secrets in lists, maps and oneofs go, and unknown fields stay', () => {
    const { mask } = ofM({
      secrets: ['keys.key', 'keys.*.pin', 'labels.token', 'doors.*.name', 'password', 'next', 'codes'],
    })
    const unknown = Buffer.of(0xf8, 0x01, 7)
    const message = (text, more, key) => {
      const keys = [{ name: 'a', key: Buffer.from(text), ...key }, { key: Buffer.from(text) }]
      const first = { keys, labels: { token: text, site: 's' }, doors: { 1: { name: text } }, password: text, ...more }
      return Buffer.concat([encode(first), encode({ guest: 'g' }), unknown])
    }
    const masked = message('***', {}, {})
    expect(mask(message('hunter2', { next: { guest: 'hunter2' }, codes: [1, 2] }, { pin: 99 }))).toEqual(masked)
    expect(mask(masked)).toEqual(masked)
  })

  test('masking equals encoding the masked message, whatever the lengths', async () => {
    const { mask } = ofM({ secrets: ['next.next.password', 'next.labels.token'] })
    const message = (secret, padding) => ({
      next: { labels: { token: secret, site: padding }, next: { keys: [{ name: padding }], password: secret } },
      codes: [1],
    })
    const texts = fc.oneof(fc.nat(140), fc.integer({ min: 8150, max: 16_400 })).map((length) => 'é'.padEnd(length, 'x'))
    const agrees = (secret, padding) => mask(encode(message(secret, padding))).equals(encode(message('***', padding)))
    await fc.assert(fc.property(texts, texts, agrees), { seed: 1, numRuns: 300 })
  })

  test('a payload that is cut off, or whose other field swallows the secret, is withheld', async () => {
    const { mask, decode } = mapped(example('agv.yaml'))
    const topic = 'agv/acme/a/state'
    const sent = Buffer.from(AgvState.encode({ position: { x: 1 }, auth: { token: 'hunter2' }, mode: 1 }).finish())
    const staysSecret = (length: number) => !mask(topic, sent.subarray(0, length)).includes('hu')
    await fc.assert(fc.property(fc.nat(sent.length), staysSecret), { seed: 1 })
    const swallowed = mask(topic, Buffer.concat([Buffer.of(0x12, sent.length + 1), sent, Buffer.of(0xff)]))
    expect(`${swallowed}`).toMatch(/^withheld \d+ bytes: malformed_protobuf$/)
    expect(decode(topic, swallowed)).toMatchObject([{ reason: 'malformed_protobuf', payload: swallowed }])
  })
})

describe('aliases', () => {
  const result = { msg_type: 'command_result', command_id: 'c', status: 'failed', data: { passphrase: 'hunter2' } }

  test('an Orsus result on a topic that names no device is masked, and says how to fix it', () => {
    const { decode, mask } = mapped(mappingsFile(''))
    for (const topic of ['site/up', 'sys/eu/acme/uplink']) {
      expect(`${mask(topic, result)}`).not.toContain('hunter2')
      expect(decode(topic, result)).toMatchObject([
        { reason: 'unknown_device', detail: expect.stringContaining('aliases') },
      ])
    }
    expect(decode('site/up', { command_id: 'c', status: 'ok' })).toMatchObject([{ table: 'other_messages' }])
  })

  test('an alias gives the rows of its target', () => {
    const { decode } = mapped(example('agv.yaml'))
    const [{ event_id }] = decode('site/SN1/up', { ...result, data: { passphrase: '***' } })
    expect(decode('site/SN1/up', result)).toMatchObject([
      { device_key: 'orsus/eu/acme/SN1', status: 'failed', event_id },
    ])
    expect(decode('sys/eu/acme/SN1/uplink', { ...result, data: { passphrase: '***' } })).toMatchObject([{ event_id }])
  })

  test('a whole tree can move, and a fixed topic can name its one robot', () => {
    const aliases = [
      { topic: 'plant/ISO_21423/#', as: '/ISO_21423/#' },
      { topic: 'dock', as: 'agv/dock-1/state' },
    ]
    const { decode, mask } = mapped(
      mappingsFile({ aliases, mappings: [{ protocol: 'agv', topic: 'agv/{device}/state', secrets: ['pin'] }] }),
    )
    expect(decode('plant/ISO_21423/v1/IMR/a/request/q', { details: [] })).toMatchObject([
      { device_id: 'a', command_id: 'q' },
    ])
    expect(decode('dock', {})).toMatchObject([{ table: 'telemetry', device_id: 'dock-1' }])
    expect(`${mask('dock', { pin: 1 })}`).toBe('{"pin":"***"}')
  })
})

test("a mapping can take a topic that a built-in protocol leaves undecoded, and keeps that protocol's masking", () => {
  const { decode, mask } = mapping({
    protocol: 'orsus',
    topic: 'sys/{region}/{tenant}/{device}/bms/#',
    battery: { soc: 'b' },
  })
  expect(decode({ b: 1 }, 'sys/eu/acme/SN1/bms')[1]).toMatchObject({ device_key: 'orsus/eu/acme/SN1', soc: 1 })
  expect(`${mask({ passphrase: 'S' }, 'sys/eu/acme/SN1/bms/downlink')}`).toBe('{"passphrase":"***"}')
})
