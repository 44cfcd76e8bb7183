import { expect, test } from 'vitest'
import { builtInProtocols } from '../../processors/protocols.ts'
import { locate } from '../../proto/protocol.ts'
import { Fleet } from '../../simulator/fleet.ts'
import type { Message } from '../../simulator/message.ts'
import { SIMULATED_PROTOCOLS } from '../../simulator/robots/index.ts'

const options = {
  start: Date.UTC(2026, 10, 13, 8),
  robots: 12,
  protocols: SIMULATED_PROTOCOLS,
  durationMs: 600_000,
  mishaps: 5,
  shutDown: true,
}

function decode({ channel: { topic }, payload }: Message) {
  const found = locate(builtInProtocols, topic)
  return found?.protocol.decoderFor(found.address, topic)?.(payload, found.address, topic)
}

test('the decoders take every intact message, and agree on which are identified by receipt', () => {
  for (const message of new Fleet(options)) {
    const decoded = decode(message)
    const rows = decoded?.kind === 'rows' ? decoded.rows : []
    const times = new Set(rows.map(({ identity, time }) => (identity === 'receipt' ? null : time)))
    expect(times, message.channel.topic).toEqual(new Set(message.rows.map(({ time }) => time)))
  }
})

test('the decoders reject every corrupted message, and no two are alike', () => {
  const corrupted = [...new Fleet({ ...options, corrupt: 1 })].filter(({ fault }) => fault === 'corrupt')
  expect(new Set(corrupted.map((message) => decode(message)?.kind))).toEqual(new Set(['reject']))
  expect(new Set(corrupted.map(({ payload }) => payload.toString('hex'))).size).toBe(corrupted.length)
})
