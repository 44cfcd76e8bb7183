import { randomBytes } from 'node:crypto'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { AT, checksum } from '../../runtime/kafka/batch-format.ts'
import { offsetAfter, readRecords, splitBatches } from '../../runtime/kafka/batch-reader.ts'
import { BatchWriter } from '../../runtime/kafka/batch-writer.ts'
import { COMPRESSIONS } from '../../runtime/kafka/compression.ts'

const TIME = Date.UTC(2026, 0)
const read = (bytes) => [...readRecords(splitBatches(bytes), 0, Number.POSITIVE_INFINITY)]

function batchOf(value, compression) {
  const writer = new BatchWriter(TIME)
  writer.append(TIME, Buffer.from('key'), value, [])
  return writer.finish(compression)
}

function resealed(batch) {
  batch.writeInt32BE(batch.length - AT.leaderEpoch, AT.length)
  batch.writeUInt32BE(checksum(batch), AT.crc)
  return batch
}

test('any records come back as they were written', async () => {
  const text = fc.string({ unit: 'binary' })
  const record = fc.record({
    timestamp: fc.integer({ min: TIME - 2 ** 30, max: TIME + 2 ** 30 }),
    key: text,
    value: fc.option(fc.tuple(text, fc.nat(2000)).map(([unit, times]) => unit.repeat(times))),
    headers: fc.array(fc.tuple(text, text), { maxLength: 3 }),
  })
  const property = fc.property(fc.array(record, { minLength: 1 }), fc.constantFrom(...COMPRESSIONS), (list, codec) => {
    const writer = new BatchWriter(TIME)
    for (const { timestamp, key, value, headers } of list) {
      const named = headers.map(([key, value]) => ({ key, value }))
      writer.append(timestamp, Buffer.from(key), value === null ? null : Buffer.from(value), named)
    }
    const found = read(writer.finish(codec)).map((one) => ({
      timestamp: one.timestamp,
      key: one.key,
      value: one.value && `${one.value}`,
      headers: one.headers().map(([key, value]) => [key, `${value}`]),
    }))
    expect(found).toEqual(list)
  })
  await fc.assert(property, { seed: 1, numRuns: 200 })
})

test('a finished batch keeps its bytes when its memory is used again', () => {
  const first = batchOf(Buffer.from('first'), 'none')
  batchOf(Buffer.from('other'), 'none')
  expect(`${read(first)[0].value}`).toBe('first')
})

test.each(COMPRESSIONS)('%s never makes a batch larger', (compression) => {
  const noise = randomBytes(5000)
  expect(batchOf(noise, compression).length).toBeLessThanOrEqual(batchOf(noise, 'none').length)
})

test('a flipped bit anywhere under the checksum is noticed', () => {
  const batch = batchOf(Buffer.from('pose '.repeat(50)), 'zstd')
  for (let at = AT.magic; at < batch.length; at++) {
    const damaged = Buffer.from(batch)
    damaged[at] ^= 1 << (at % 8)
    expect(() => read(damaged)).toThrow('Kafka sent a damaged record batch at offset 0.')
  }
})

test.each(COMPRESSIONS.slice(1))('cut-off %s under a good checksum is an error that names the offset', (codec) => {
  const batch = batchOf(Buffer.from('pose '.repeat(50)), codec)
  expect(() => read(resealed(batch.subarray(0, -9)))).toThrow(/The record batch at offset 0 cannot be read/)
})

test('a batch that the broker cut off waits for the next fetch', () => {
  const batch = batchOf(Buffer.from('pose'), 'none')
  expect(read(Buffer.concat([batch, batch.subarray(0, -1)]))).toHaveLength(1)
})

test('a batch that compaction emptied holds nothing, and still moves the reader on', () => {
  const empty = batchOf(Buffer.from('pose '.repeat(50)), 'zstd').subarray(0, AT.records)
  empty.writeInt32BE(0, AT.recordCount)
  expect([read(resealed(empty)), offsetAfter(empty)]).toEqual([[], 1])
})
