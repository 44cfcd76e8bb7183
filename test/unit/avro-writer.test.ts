import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { avroType, recordSchema } from '../../proto/records/avro.ts'
import { AvroWriter, recordEncoder } from '../../proto/records/avro-writer.ts'
import { column } from '../../proto/records/column.ts'

const text = fc.oneof(fc.string({ maxLength: 130, size: 'max' }), fc.string({ unit: 'binary', size: 'medium' }))
const long = fc.oneof(fc.maxSafeInteger(), fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }))
const kinds = {
  text: [column.text(''), text],
  bytes: [column.bytes(''), fc.uint8Array({ maxLength: 3000, size: 'max' }).map((bytes) => Buffer.from(bytes))],
  flag: [column.boolean(''), fc.boolean()],
  int: [column.int32(''), fc.integer()],
  long: [column.int64(''), long],
  float: [column.float32(''), fc.float({ noNaN: true })],
  double: [column.float64(''), fc.double({ noNaN: true })],
  time: [column.nullable(column.time('')), fc.option(fc.maxSafeInteger())],
  choice: [column.oneOf('choice', ['a', 'b'], ''), fc.constantFrom('a', 'b')],
  lists: [column.array(column.array(column.nullable(column.text('')))), fc.array(fc.array(fc.option(text)))],
  map: [column.map(column.int64('')), fc.dictionary(text, long)],
}
const part = (index) => Object.fromEntries(Object.entries(kinds).map(([name, kind]) => [name, kind[index]]))
const columns = part(0)
const encode = recordEncoder(columns)

test('it writes the same bytes as avsc', async () => {
  const type = avroType(recordSchema('all', columns))
  const property = fc.property(fc.record(part(1)), (record) => {
    const writer = new AvroWriter()
    encode(writer, record)
    expect(writer.bytes.toString('hex', 0, writer.end)).toBe(type.toBuffer(record).toString('hex'))
  })
  await fc.assert(property, { seed: 1, numRuns: 300 })
})

test.each([
  ['text', 1],
  ['text', undefined],
  ['bytes', 'text'],
  ['flag', 0],
  ['int', 2 ** 31],
  ['long', 0.5],
  ['long', 2 ** 53],
  ['float', '1'],
  ['double', null],
  ['time', Number.NaN],
  ['choice', 'c'],
  ['lists', [[1]]],
  ['lists', 'text'],
  ['map', { key: 'text' }],
])('%s refuses %j, and names the column', (name, value) => {
  const empty = Object.fromEntries(Object.entries(columns).map(([key, one]) => [key, one.empty]))
  expect(() => encode(new AvroWriter(), { ...empty, [name]: value })).toThrow(new RegExp(`is no .* in ${name}$`))
})
