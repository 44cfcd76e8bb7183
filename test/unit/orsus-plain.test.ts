import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { orsus } from '../../processors/orsus/index.ts'
import { readPlainRecord } from '../../processors/orsus/telemetry.ts'

const topic = 'sys/eu/acme/r1/telemetry/odom'
const address = orsus.address(topic)
const decoder = orsus.decoderFor(address, topic)
const BYTE_ORDER_MARK = Buffer.from('\ufeff')

const isPlain = (bytes) => readPlainRecord(bytes, 'r1', 'odom') !== undefined

/** A byte order mark changes no meaning, but sends a record through `JSON.parse`. */
function expectSameBothWays(bytes) {
  const [shortcut, general] = [bytes, Buffer.concat([BYTE_ORDER_MARK, bytes])].map((payload) => {
    const decoded = decoder(payload, address, topic)
    return decoded.rows?.map(({ table, ...row }) => row) ?? decoded
  })
  expect(shortcut, bytes.toString('latin1')).toEqual(general)
}

const space = fc.constantFrom('', '', ' ', '\r\n\t')
const decimal = fc.stringMatching(/^-?(0|[1-9][0-9]{0,8})(\.[0-9]{1,12})?$/)
const scalar = fc.oneof(decimal, fc.constantFrom('true', 'false', 'null', '""', '"a, {b}: [c]"', '"odom"'))
const unusual = fc.constantFrom('1e3', '9007199254740993', '"7"', '"é"', '"\\u0041"', '[1]', '{"x":1,"y":2}')
const member = (name, value) =>
  fc.tuple(space, space, value, space).map(([a, b, v, c]) => `${a}"${name}"${b}:${b}${v}${c}`)

/** The members in any order. Some objects get one more, which may repeat a name or have another type. */
function object(members) {
  const extra = fc
    .constantFrom('other', ...Object.keys(members))
    .chain((name) => member(name, fc.oneof(scalar, unusual)))
  return fc
    .tuple(
      fc.tuple(...Object.entries(members).map(([name, value]) => member(name, value))),
      fc.array(extra, { maxLength: 1 }),
    )
    .chain(([usual, more]) => fc.shuffledSubarray([...usual, ...more], { minLength: usual.length - 1 }))
    .map((list) => `{${list.join()}}`)
}

const records = object({
  device_id: fc.constant('"r1"'),
  stream: fc.constant('"odom"'),
  seq: fc.nat().map(String),
  schema_version: fc.constant('"v1"'),
  device_ts: fc.maxSafeNat().map(String),
  payload: object({ x: decimal, y: decimal, theta: decimal, yaw: decimal, frame_id: fc.constant('"map"'), v: scalar }),
}).map((text) => Buffer.from(text))

test('the shortcut for plain records gives the same rows', async () => {
  const samples = await fc.sample(records, { seed: 4, numRuns: 3000 })
  for (const bytes of samples) expectSameBothWays(bytes)
  expect(samples.filter(isPlain).length).toBeGreaterThan(1000)
})

test('and the same rejections, when any one byte is changed, added or lost', () => {
  const record = '{"seq":10,"device_ts":-0.5, "stream":"odom","ok":true,"payload":{"x":0,"y":-1.25,"frame_id":"m"}}'
  expect(isPlain(Buffer.from(record))).toBe(true)
  for (let at = 0; at <= record.length; at++) {
    const [before, after] = [record.slice(0, at), record.slice(at)]
    if (at > 0) expectSameBothWays(Buffer.from(before))
    for (const byte of ['', ...'0 1.-+e,:"\\{}[]n\0\n\f\x7f\xff']) {
      for (const rest of [after, after.slice(1)]) expectSameBothWays(Buffer.from(before + byte + rest, 'latin1'))
    }
  }
})
