import { describe, expect, test } from 'vitest'
import { MessageDecoder } from '../../processors/decode/message.ts'
import { RepeatWindow } from '../../processors/decode/window.ts'
import { builtInProtocols } from '../../processors/protocols.ts'
import { mapOdom } from '../support/messages.ts'

const RECEIVED = Date.UTC(2026, 10, 13, 8)
const DAY = 86_400_000
const decoder = new MessageDecoder(builtInProtocols)

function stampOf({ topic, payload }, { receivedAt = RECEIVED, arrival = 1, offset = arrival, retain = 0 } = {}) {
  const bytes = Buffer.from(typeof payload === 'string' ? payload : JSON.stringify(payload))
  const header = `qos=1;retain=${retain};dup=0;receipt=abc-${arrival}`
  return decoder.decode({ topic, payload: bytes, header, receivedAt, partition: 0, offset }).rows[0].stamp
}

describe('time', () => {
  test.each([
    ['plausible', RECEIVED - 5, RECEIVED - 5, RECEIVED - 5],
    ['a day ahead', RECEIVED + DAY, RECEIVED + DAY, RECEIVED + DAY],
    ['further ahead', RECEIVED + DAY + 1, RECEIVED, RECEIVED + DAY + 1],
    ['seconds', RECEIVED / 1000 - 5, RECEIVED - 5000, RECEIVED - 5000],
    ['1970', 5000, RECEIVED, 5000],
    ['negative', -1, RECEIVED, -1],
    ['none', 0, RECEIVED, null],
    ['what would round to 2300', Date.UTC(2300, 0) - 0.25, RECEIVED, null],
    ['beyond any calendar', 2 ** 62, RECEIVED, null],
  ])('%s', (_, said, ts, device_ts) => {
    expect(stampOf(mapOdom('a', 1, said))).toMatchObject({ ts, device_ts })
  })

  test.each([5000, RECEIVED + 2 * DAY, RECEIVED / 1000 + 2 * 86_400, 0, 2 ** 62])(
    'copies that say %d share id and key time, though they arrive a week apart',
    (said) => {
      const first = stampOf(mapOdom('a', 1, said))
      const later = stampOf(mapOdom('a', 1, said), { receivedAt: RECEIVED + 7 * DAY, arrival: 2 })
      expect(later).toMatchObject({ event_id: first.event_id, key_ts: first.key_ts })
      expect(later.version).toBeLessThan(first.version)
    },
  )
})

test('a message with no time and no id is new at each arrival, but not when Kafka stores an arrival twice', () => {
  const will = { topic: 'r/a/state', payload: '0|***' }
  expect(stampOf(will, { arrival: 2 }).event_id).not.toBe(stampOf(will).event_id)
  expect(stampOf(will, { offset: 9 }).event_id).toBe(stampOf(will).event_id)
  expect(stampOf(will, { arrival: 2 }).version).toBeLessThan(stampOf(will).version)
  expect([stampOf(will).origin, stampOf(will, { retain: 1 }).origin]).toEqual(['will', 'retained_by_receipt'])
})

test('a topic past the limit is one dead letter, whatever its payload would yield', () => {
  const { topic, payload } = mapOdom('a'.repeat(600), 1, RECEIVED)
  const message = {
    topic,
    payload: Buffer.from(JSON.stringify(payload)),
    header: '',
    receivedAt: 0,
    partition: 0,
    offset: 0,
  }
  expect(decoder.decode(message)).toMatchObject({ kind: 'reject', reason: 'too_large', rows: { length: 1 } })
})

describe('the window', () => {
  const at = (offset: number, seq = 1) => stampOf(mapOdom('a', seq, RECEIVED), { arrival: offset })

  test('drops a later copy, but never a record that is read again or an earlier one', () => {
    const window = new RepeatWindow(64)
    expect([5, 5, 6, 0, 0, 5].map((offset) => window.isRepeat(at(offset)))).toEqual([
      false,
      false,
      true,
      false,
      false,
      true,
    ])
  })

  test('takes no other row for a repeat when it is far too small', () => {
    const window = new RepeatWindow(2)
    expect(Array.from({ length: 500 }, (_, seq) => window.isRepeat(at(seq, seq)))).not.toContain(true)
  })
})
