import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { jsonTime, parseRfc3339 } from '../../processors/time.ts'
import { parseJsonObject } from '../../proto/json.ts'
import { HARMLESS, maskJson } from '../../proto/json-mask.ts'
import { MAX_JSON_BYTES, MAX_JSON_DEPTH } from '../../proto/limits.ts'
import { utf8Text } from '../../proto/text.ts'

const seeded = { seed: 4, numRuns: 500 }
const parse = (text) => parseJsonObject(Buffer.from(text))
const nested = (depth) => `{"a":${'['.repeat(depth - 1)}${']'.repeat(depth - 1)}}`
const objects = fc.dictionary(fc.string({ unit: 'binary' }), fc.jsonValue({ stringUnit: 'binary' }))
const indents = fc.constantFrom('', ' ', '\t', '\r\n')

test('a replacement character that was sent is text, and a bad byte is not', () => {
  expect(utf8Text(Buffer.from('a\ufffd'))).toBe('a\ufffd')
  expect(utf8Text(Buffer.from('61ff', 'hex'))).toBeUndefined()
  expect(utf8Text(Buffer.from('eda080', 'hex'))).toBeUndefined()
})

describe('parseJsonObject', () => {
  test.each([
    ['{"x":NaN}', 'malformed_json'],
    ['NaN', 'malformed_json'],
    ['[{}]', 'malformed_json'],
    ['null', 'malformed_json'],
    ['"{}"', 'malformed_json'],
    ['{"a":1', 'malformed_json'],
    ['{}{}', 'malformed_json'],
    ['', 'malformed_json'],
    [Buffer.from('{"a":"\xff"}', 'latin1'), 'invalid_utf8'],
  ])('%s is %s', (text, reason) => {
    expect(parse(text)).toMatchObject({ kind: 'reject', reason })
  })

  test('accepts up to its limits, and no more', () => {
    expect(parse(nested(MAX_JSON_DEPTH)).kind).toBe('json')
    expect(parse(nested(MAX_JSON_DEPTH + 1)).reason).toBe('too_deep')
    expect(parse(`{"a":"${'['.repeat(1000)}"}`).kind).toBe('json')
    expect(parse('{}'.padEnd(MAX_JSON_BYTES)).kind).toBe('json')
    expect(parse('{}'.padEnd(MAX_JSON_BYTES + 1)).reason).toBe('too_large')
  })

  test.each(['{"a":hunter2}', 'hunter2', '{"a":"hunter2"', '{"a":"hunter2" x}'])('does not quote %s', (text) => {
    expect(parse(text).detail).not.toContain('hunter')
  })

  test('half a character becomes U+FFFD', () => {
    expect(parse('{"a":["\\ud83e\\udd16 \\uD83E"]}').value).toEqual({ a: ['🤖 \ufffd'] })
  })

  test('gives the text of the member that JSON.parse keeps', () => {
    const json = parse(
      '\ufeff { "p" : 1, "名":"é\\\\" , "\\u0070" : { "n" : [ 1.10, 12345678901234567890 ] } , "q":{"p":3}}\r\n',
    )
    expect(json.source('p')).toBe('{ "n" : [ 1.10, 12345678901234567890 ] }')
    expect(json.sourceAt(['p', 'n', '1'])).toBe('12345678901234567890')
    expect(json.valueAt(['p', 'n', '0'])).toBe(1.1)
    for (const path of [['n'], ['p', 'n', '2'], ['p', 'n', 'length'], ['名', '0'], ['constructor'], ['q', 'p', 'x']]) {
      expect([json.sourceAt(path), json.valueAt(path)]).toEqual([undefined, undefined])
    }
  })

  test.each([
    ['7', 7],
    ['7.0', 7],
    ['"7"', 7],
    ['9007199254740992', 9007199254740992n],
    ['9007199254740993', 9007199254740993n],
    ['-9223372036854775808', -(2n ** 63n)],
    ['9223372036854775808', null],
    ['1.5', null],
    ['""', null],
    ['null', null],
  ])('reads %s as the integer %s', (text, expected) => {
    expect(parse(`{"n":${text}}`).int64('n')).toBe(expected)
  })

  test("every member's text parses to its value", async () => {
    await fc.assert(
      fc.property(objects, indents, (object, indent) => {
        const json = parse(JSON.stringify(object, null, indent))
        expect([...json.sources().keys()]).toEqual(Object.keys(object))
        for (const [name, value] of Object.entries(json.value)) {
          expect(JSON.parse(json.source(name))).toEqual(value)
          for (const step of typeof value === 'object' ? Object.keys(value ?? {}) : []) {
            expect(JSON.parse(json.sourceAt([name, step]))).toEqual(value[step])
          }
        }
      }),
      seeded,
    )
  })
})

describe('maskJson', () => {
  test('replaces values by path, whatever their type', () => {
    const secrets = ['auth.token', 'keys.1']
    const payload = Buffer.from('{"token":1.0, "auth":{"token":{"a":[2]}, "token" : 3},"keys":["a","b"]}')
    expect(String(maskJson(payload, (path) => (secrets.includes(path.join('.')) ? '***' : undefined)))).toBe(
      '{"token":1.0, "auth":{"token":"***", "token" : "***"},"keys":["a","***"]}',
    )
  })

  test('agrees with a replacement made on the parsed value', async () => {
    const hide = (_name, value) => (typeof value === 'string' ? '***' : value)
    await fc.assert(
      fc.property(objects, indents, (object, indent) => {
        const masked = maskJson(Buffer.from(JSON.stringify(object, null, indent)), (_path, text) => hide('', text))
        expect(String(masked)).toBe(JSON.stringify(object, hide, indent))
      }),
      seeded,
    )
  })

  test('withholds exactly what the parser refuses, whether or not it looks within', () => {
    const agrees = (text: string) => {
      const parsed = parse(text)
      const expected = parsed.kind === 'json' ? text : `withheld ${Buffer.byteLength(text)} bytes: ${parsed.reason}`
      for (const answer of [undefined, HARMLESS]) expect(`${maskJson(Buffer.from(text), () => answer)}`).toBe(expected)
    }
    const sound = '{"a":[1,-0.5e+3,true,{"b":null},[]], "c\\n":"\\u00e9\\"","d":{}}'
    for (let at = 0; at <= sound.length; at++) {
      for (const put of ['', ...'{}[],:"\\0-.eE+ \t\n\0\vx\ufeff']) {
        for (const cut of [0, 1]) agrees(sound.slice(0, at) + put + sound.slice(at + cut))
      }
      agrees(sound.slice(0, at + 1))
    }
    for (const text of [
      nested(MAX_JSON_DEPTH),
      nested(MAX_JSON_DEPTH + 1),
      `{"a":"${'a'.repeat(MAX_JSON_BYTES)}"}`,
      '[]',
    ])
      agrees(text)
  })
})

describe('times', () => {
  const eight = Date.UTC(2026, 10, 13, 8)

  test.each([
    ['2026-11-13T08:00:00Z', eight],
    ['2026-11-13t08:00:00z', eight],
    ['2026-11-13 16:00:00+08:00', eight],
    ['2026-11-13T04:30:00.5-03:30', eight + 500],
    ['2026-11-13T08:00:00,123999999999Z', eight + 123],
    ['2016-12-31T23:59:60Z', Date.UTC(2017, 0)],
    ['2024-02-29T00:00:00Z', Date.UTC(2024, 1, 29)],
    ['0001-01-01T00:00:00Z', -62135596800000],
  ])('%s', (text, expected) => {
    expect(parseRfc3339(text)).toBe(expected)
  })

  test.each([
    '2026-11-13T08:00:00',
    '2026-11-13',
    '2026-02-29T08:00:00Z',
    '2026-13-01T08:00:00Z',
    '2026-11-13T24:00:00Z',
    '2026-11-13T08:60:00Z',
    '2026-11-13T08:00:00+24:00',
    'Nov 13 2026',
    '',
  ])('"%s" is no time', (text) => {
    expect(jsonTime(text)).toBeNull()
  })

  test('digits in a string are a Unix time', () => {
    expect(jsonTime('1794556800000')).toBe(eight)
  })
})
