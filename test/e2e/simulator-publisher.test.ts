import { connect, createServer, type Socket } from 'node:net'
import { connectAsync } from 'mqtt'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { Fleet, type FleetOptions } from '../../simulator/fleet.ts'
import { publish } from '../../simulator/publisher.ts'
import { privateServers } from '../support/servers.ts'

const startBroker = () => privateServers({ mosquitto: {} })
let servers: Awaited<ReturnType<typeof startBroker>>
beforeAll(async () => {
  servers = await startBroker()
})
afterAll(() => servers.stop())

const start = Date.UTC(2026, 10, 13, 8)
const textOf = (topic: string, payload: Buffer) => `${topic} ${payload.toString('base64')}`

/** A fleet, and a persistent subscriber that ticks off its messages. */
async function watchedFleet(name: string, options: Partial<FleetOptions>) {
  const settings = { start, name, ...options }
  const missing = new Set([...new Fleet(settings)].map(({ channel, payload }) => textOf(channel.topic, payload)))
  const qosByTopic = new Map<string, number>()
  const client = await connectAsync(servers.mosquitto.url, { clientId: name, clean: false, reconnectPeriod: 100 })
  onTestFinished(() => client.endAsync(true))
  client.on('error', () => {})
  client.on('message', (topic, payload, { qos }) => {
    missing.delete(textOf(topic, payload))
    qosByTopic.set(topic, qos)
  })
  await client.subscribeAsync('#', { qos: 1 })
  return { fleet: new Fleet(settings), missing, qosByTopic }
}

test('keeps to its speed, and to the QoS of each topic', async () => {
  const { fleet, missing, qosByTopic } = await watchedFleet('paced', { durationMs: 30_000 })
  const began = performance.now()
  await publish(fleet, { url: servers.mosquitto.url, speed: 60 })
  expect(performance.now() - began).toBeGreaterThan(480)
  await expect.poll(() => missing.size).toBe(0)
  expect([qosByTopic.get('r/paced-oro-1/state'), qosByTopic.get('r/paced-oro-1/ros/loc/data2')]).toEqual([1, 0])
})

test('resends what a cut link swallowed', async () => {
  const { fleet, missing } = await watchedFleet('cut', { messages: 5000 })
  let cuts = 0
  const proxy = createServer((near: Socket) => {
    const far = connect(servers.mosquitto.port, '127.0.0.1')
    for (const socket of [near, far]) socket.on('error', () => {})
    near.on('close', () => far.end())
    far.pipe(near)
    near.on('data', (bytes) => {
      if (near.bytesRead < 50_000 || cuts === 4) return void far.write(bytes)
      cuts++
      near.destroy()
    })
  })
  await new Promise<void>((resolve) => proxy.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => void proxy.close())
  await publish(fleet, { url: `mqtt://127.0.0.1:${(proxy.address() as { port: number }).port}`, qos: 1 })
  expect(cuts).toBe(4)
  await expect.poll(() => missing.size).toBe(0)
})

test('outlives a restart of the broker', async () => {
  const { fleet, missing } = await watchedFleet('restart', { messages: 20_000 })
  const published = publish(fleet, { url: servers.mosquitto.url, qos: 1, rate: 10_000 })
  await expect.poll(() => fleet.ledger.messages, { interval: 5 }).toBeGreaterThan(500)
  await servers.mosquitto.stop()
  expect(fleet.ledger.messages).toBeLessThan(20_000)
  await servers.mosquitto.restart()
  await published
  await expect.poll(() => missing.size).toBe(0)
})

test('sends no further than its window into a frozen broker, and gives up once stopped', async () => {
  const fleet = new Fleet({ start, name: 'frozen' })
  const stop = new AbortController()
  const options = { qos: 1, connections: 1, window: 50, patienceMs: 300, signal: stop.signal } as const
  const published = publish(fleet, { url: servers.mosquitto.url, ...options })
  await expect.poll(() => fleet.ledger.messages, { interval: 5 }).toBeGreaterThan(0)
  await servers.mosquitto.freeze()
  onTestFinished(() => servers.mosquitto.thaw())
  const sent = fleet.ledger.messages
  setTimeout(() => stop.abort(), 200)
  await expect(published).rejects.toThrow(/was not answering/)
  expect(fleet.ledger.messages - sent).toBeLessThanOrEqual(51)
})
