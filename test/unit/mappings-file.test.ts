import { readFileSync } from 'node:fs'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { covers } from '../../bridge/filters.ts'
import { TopicPattern } from '../../proto/mappings/pattern.ts'
import { UsageError } from '../../runtime/errors.ts'
import { example, mapped, mappingsFile } from '../support/mappings.ts'

const proto = readFileSync(example('agv.proto'), 'utf8')
const entry = (...lines: string[]) =>
  ['mappings:', '  - protocol: agv', '    topic: agv/{device}/state', ...lines.map((line) => `    ${line}`)].join('\n')
const withTopic = (topic: string) => entry().replace('agv/{device}/state', topic)
const withProto = (line: string) => entry('proto: { file: agv.proto, type: agv.State }', line)
const alias = (topic: string, as: string) => `aliases:\n  - topic: "${topic}"\n    as: "${as}"`

test.each([
  ['mapings: []', 1, 'unknown key `mapings`; known here are aliases, mappings'],
  ['- protocol: agv', 1, 'the file must be a set of keys'],
  ['mappings:\n  protocol: agv', 1, '`mappings` must be a list'],
  ['mappings:\n  - topic: a/{device}', 2, '`protocol` is missing'],
  ['mappings: []\n---\nmappings: []', 2, 'a second YAML document'],
  [entry('secret: [a]'), 4, 'unknown key `secret`'],
  [entry('secrets: a'), 4, '`secrets` must be a list'],
  [entry('secrets:', '  - a', '  - b..c'), 6, 'an entry of `secrets` has an empty step'],
  [entry('pose:', '  x: a', '  y: b', '  theta: c'), 7, 'unknown key `theta`; known here are x, y, yaw'],
  [entry('pose: { x: a }'), 4, '`pose.y` is missing'],
  [entry('time:'), 4, '`time` has no value'],
  [entry('time: 5'), 4, 'put it in quotes'],
  [entry('time: $.header.stamp'), 4, 'is a JSONPath'],
  [entry('time: a.*'), 4, 'only a secret may have'],
  [entry('time: a', 'time: b'), 5, 'unique'],
  [entry('time: !!js/function "process.exit()"'), 4, 'Unresolved tag'],
  [entry('battery: { soc: a, unit: "%" }'), 4, '`battery.unit` must be one of fraction, percent'],
  [entry('identity: [auth.id]', 'secrets: [auth]'), 4, 'reads a secret'],
  [`${entry()}\n\ttime: a`, 4, 'indented with a tab'],
  [entry().replace('protocol: agv', 'protocol: a/b'), 2, '`protocol` must be up to 40 letters'],
  [entry().replace('protocol: agv', 'protocol: oro'), 3, 'needs a name of its own'],
  [withTopic('{tenant}/{device}'), 3, 'in quotes'],
  [withTopic('“agv/{device}/state”'), 3, 'curly quote'],
  [withTopic('agv/+/state'), 3, 'needs {device}'],
  [withTopic('agv/{serial}/state'), 3, 'has {serial}'],
  [withTopic('agv/bot-{device}'), 3, 'a whole level'],
  [withTopic('agv/{device}/{device}'), 3, 'twice'],
  [withTopic('agv/#/{device}'), 3, 'last level'],
  [withTopic('"{tenant}/{device}/state"'), 3, 'r/{robot}/state of the built-in protocol oro'],
  [withTopic('sys/eu/acme/{device}/#'), 3, 'of the built-in protocol orsus'],
  [`${withTopic('agv/{device}/{stream}')}\n    stream: a`, 4, 'given twice'],
  [`${entry()}\n  - protocol: b\n    topic: agv/one/{device}`, 5, 'both it and agv/{device}/state of line 3'],
  [`${alias('agv/+/{device}', 'r/{device}/state')}\n${entry()}`, 6, 'of line 2'],
  [alias('site/up', 'sys/eu/acme/{device}/uplink'), 3, 'which `topic` lacks'],
  [alias('site/{device}', 'sys/eu/acme/{device}/uplnk'), 3, 'no topic that a built-in protocol or a mapping decodes'],
  [entry('proto: { file: none.proto, type: a }'), 4, 'none.proto cannot be read'],
  [entry('proto: { file: bad.proto, type: a }'), 4, 'line 2'],
  [entry('proto: { file: lone.proto, type: a }'), 4, 'imports gone.proto'],
  [entry('proto: { file: agv.proto, type: Stat }'), 4, 'it has agv.State, agv.Header'],
  [withProto('time: header.time'), 5, 'Header has no field "time", only id, stamp'],
  [withProto('secrets: [auth.token.x]'), 5, 'token is of type string'],
])('%j is refused at line %i: %s', (text, line, cause) => {
  const others = {
    'agv.proto': proto,
    'bad.proto': 'message A {\n  int32 = 1;\n}',
    'lone.proto': 'import "gone.proto";',
  }
  const file = mappingsFile(text, others)
  expect(() => mapped(file)).toThrow(UsageError)
  expect(() => mapped(file)).toThrow(`${file}:${line}: `)
  expect(() => mapped(file)).toThrow(cause)
})

test('a file that is missing, too large or expands without end is refused', () => {
  const levels = Array.from({ length: 30 }, (_, level) => `a${level + 1}: &a${level + 1} [*a${level}, *a${level}]`)
  expect(() => mapped('no-such.yaml')).toThrow('MAPPINGS_FILE no-such.yaml cannot be read')
  expect(() => mapped(mappingsFile('#'.repeat(2 ** 20 + 1)))).toThrow('larger than')
  expect(() => mapped(mappingsFile(['a0: &a0 x', ...levels].join('\n')))).toThrow('alias count')
})

test.each([
  ['UTF-8 with a byte order mark', (text) => Buffer.from(`\ufeff${text}`)],
  ['UTF-16, as PowerShell writes', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['Windows-1252 in comments', (text) => Buffer.from(text, 'latin1')],
])('files saved on Windows as %s work', (_, encode) => {
  const save = (text: string) => encode(text.replaceAll('\n', '\r\n'))
  const yaml = readFileSync(example('agv.yaml'), 'utf8').replace('agv.proto', 'protos\\agv.proto')
  const file = mappingsFile(save(`# Süd\n${yaml}`), { 'protos/agv.proto': save(`// Süd\n${proto}`) })
  const message = ['agv/acme/a/state', Buffer.from(readFileSync(example('agv-state.hex'), 'utf8'), 'hex')] as const
  expect(mapped(file).decode(...message)).toEqual(mapped(example('agv.yaml')).decode(...message))
})

test.each(['', '# nothing yet', 'aliases:\nmappings:\n  # - protocol: a'])('%j maps nothing', (text) => {
  expect(mapped(mappingsFile(text)).decode('agv/a/state', '{}')).toMatchObject([{ table: 'other_messages' }])
})

test('imports count from the root of the tree, as with protoc', () => {
  const file = mappingsFile(entry('proto: { file: api/v1/a.proto, type: A }'), {
    'api/v1/a.proto': 'syntax = "proto3"; import "api/b.proto"; message A { B b = 1; }',
    'api/b.proto': 'syntax = "proto3"; import "google/protobuf/descriptor.proto"; message B { int32 n = 1; }',
  })
  expect(mapped(file).decode('agv/a/state', Buffer.of(10, 2, 8, 5))).toMatchObject([{ payload: '{"b":{"n":5}}' }])
})

test('a pattern matches the topics that its filter does', async () => {
  const levels = (...words: string[]) => fc.array(fc.constantFrom(...words), { minLength: 1, maxLength: 3 })
  const agrees = (start: string[], end: string, parts: string[]) => {
    const pattern = new TopicPattern(start.map((level, at) => level.replace('n', `n${at}`)).join('/') + end)
    const topic = parts.join('/')
    const values = pattern.match(topic)
    expect(values !== undefined).toBe(covers(pattern.filter, topic))
    if (values && !start.includes('+')) expect(pattern.fill(values)).toBe(topic)
  }
  const inputs = [levels('a', '', '+', '{n}'), fc.constantFrom('', '/#'), levels('a', 'b', '')] as const
  await fc.assert(fc.property(...inputs, agrees), { seed: 1, numRuns: 500 })
})
