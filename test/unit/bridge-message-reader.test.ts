import { Socket } from 'node:net'
import { PassThrough, Readable } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { TLSSocket } from 'node:tls'
import * as fc from 'fast-check'
import { generate } from 'mqtt-packet'
import { expect, onTestFinished, test, vi } from 'vitest'
import { divertMessages, MessageReader } from '../../bridge/message-reader.ts'

async function read(chunks, isVersion5, messages = []) {
  const reader = new MessageReader(isVersion5, (some, done) => {
    messages.push(...some)
    queueMicrotask(done)
  })
  return { messages, others: await buffer(Readable.from(chunks).pipe(reader)) }
}

const message = fc.record({
  cmd: fc.constant('publish'),
  qos: fc.constantFrom(0, 1, 2),
  dup: fc.boolean(),
  retain: fc.boolean(),
  messageId: fc.integer({ min: 1, max: 0xffff }),
  topic: fc.string({ unit: 'binary', minLength: 1 }),
  // Lengths of one, two and three bytes.
  payload: fc.oneof(fc.nat(200), fc.nat(20_000)).map((length) => Buffer.alloc(length, `${length}`)),
  properties: fc.constantFrom(
    undefined,
    undefined,
    { contentType: 'json' },
    { userProperties: { a: 'b'.repeat(200) } },
  ),
})
const control = fc.constantFrom({ cmd: 'pingresp' }, { cmd: 'suback', messageId: 0x3030, granted: [1] })

test('however the stream is cut, messages and other packets come out whole and in order', async () => {
  const cuts = fc.array(fc.oneof(fc.integer({ min: 1, max: 5 }), fc.integer({ min: 1, max: 30_000 })), { minLength: 1 })
  const property = fc.property(fc.array(fc.oneof(message, control)), cuts, fc.boolean(), async (all, sizes, v5) => {
    const encode = (packets) => Buffer.concat(packets.map((one) => generate(one, { protocolVersion: v5 ? 5 : 4 })))
    const chunks = []
    for (let rest = encode(all); rest.length > 0; rest = rest.subarray(chunks.at(-1).length)) {
      chunks.push(rest.subarray(0, chunks.length < 500 ? sizes[chunks.length % sizes.length] : undefined))
    }
    const { messages, others } = await read(chunks, v5)
    const hex = (packets) => encode(packets).toString('hex')
    expect(hex(messages)).toBe(hex(all.filter(({ cmd }) => cmd === 'publish')))
    expect(others.toString('hex')).toBe(hex(all.filter(({ cmd }) => cmd !== 'publish')))
  })
  await fc.assert(property, { seed: 1, numRuns: 200 })
})

test.each([
  ['a length of five bytes', '30ffffffff01'],
  ['QoS 3', '3606000161000100'],
  ['a topic longer than its packet', '3003000961'],
  ['properties longer than their packet', '300400016109'],
])('%s ends the connection, after the messages before it', async (_, hex) => {
  const messages = []
  await expect(read([Buffer.from(`300400016100${hex}`, 'hex')], true, messages)).rejects.toThrow()
  expect(messages.map(({ topic }) => topic)).toEqual(['a'])
})

test.for([
  { transport: 'TCP', connection: new Socket(), atOnce: 1 },
  { transport: 'TLS', connection: new TLSSocket(new PassThrough()), atOnce: 3 },
  { transport: 'WebSocket', connection: new PassThrough(), atOnce: 3 },
])('over $transport, $atOnce of three small reads pass with no rest', async ({ connection, atOnce }) => {
  vi.useFakeTimers({ toFake: ['setTimeout'] })
  onTestFinished(() => {
    vi.useRealTimers()
    connection.destroy()
  })
  const client = { options: { protocolVersion: 4 }, streamBuilder: () => connection }
  let count = 0
  divertMessages(client, () => (messages, done) => {
    count += messages.length
    done()
  })
  client.streamBuilder()
  for (const topic of 'abc') {
    connection.push(generate({ cmd: 'publish', topic, payload: 'x' }))
    await nextTurn()
  }
  expect(count).toBe(atOnce)
  await vi.advanceTimersByTimeAsync(10)
  expect(count).toBe(3)
})
