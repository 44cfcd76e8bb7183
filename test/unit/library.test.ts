import { expect, test } from 'vitest'
import { decodeMessage, readRows, tables } from '../../processors/library.ts'
import { encodeAddress, RowWriter } from '../../proto/records/row-writer.ts'
import { addressColumns, stampColumns } from '../../proto/records/table.ts'
import { mapOdom } from '../support/messages.ts'

const { topic, payload } = mapOdom('SN1', 7, 1_760_000_000_000)
const message = { topic, payload: Buffer.from(JSON.stringify(payload)), receivedAt: 1_760_000_000_500, offset: 41 }
const [{ row }] = decodeMessage(message).rows
const telemetry = tables.find(({ name }) => name === 'telemetry')

function container(table = telemetry, values = row) {
  const writer = new RowWriter(table)
  writer.append(encodeAddress(values), values, values, 1e6)
  return writer.take()
}

test('a decoded row has every column, and is what a container gives back', () => {
  expect(row).toMatchObject({ device_key: 'orsus/eu/acme/SN1', seq: 7, x: 7, ts: 1_760_000_000_000, raw_offset: 41 })
  expect(Object.keys(row).sort()).toEqual(
    Object.keys({ ...addressColumns, ...stampColumns, ...telemetry.columns }).sort(),
  )
  expect(readRows(container())).toEqual([{ table: 'telemetry', row }])
})

test('bad input is a rejection with its dead letter, or an error that names the fault', () => {
  expect(decodeMessage({ topic, payload: Buffer.from('{') })).toMatchObject({
    kind: 'reject',
    reason: 'malformed_json',
    rows: [{ table: 'dead_letters', row: { topic } }],
  })
  expect(() => readRows(Buffer.from('{}'))).toThrow('not an Avro container')
  expect(() => readRows(container().subarray(0, -20))).toThrow('cut-off')
})

test('rows of an older writer get defaults, and those of a newer one come through', () => {
  const { stream: _, ...older } = telemetry.columns
  expect(readRows(container({ ...telemetry, columns: older }))[0].row).toEqual({ ...row, stream: '' })
  expect(readRows(container({ ...telemetry, name: 'not_yet' }))).toEqual([{ table: 'not_yet', row }])
})
