import { expect, onTestFinished, test } from 'vitest'
import { Random } from '../../simulator/random.ts'
import { startPipeline } from '../support/pipeline.ts'
import { Load } from './load.ts'
import { progressOf, redeliveries } from './observe.ts'

test('SIGKILL of each stage at random moments loses nothing and doubles nothing', async () => {
  const pipeline = await startPipeline({ stages: [] })
  onTestFinished(pipeline.stop)
  const [bridge, process, sink] = await Promise.all(
    (['bridge', 'process', 'sink'] as const).map((name) => pipeline.start(name)),
  )
  const load = new Load(pipeline, { rate: 600 })

  async function killBridge(stage = bridge, random = new Random(1, 0)) {
    // It goes on until a kill has met a message between its arrival and its PUBACK.
    for (let kills = 0; kills < 5 || (await redeliveries(pipeline)) === 0; kills++) {
      await load.sends(random.integer(100, 1500))
      expect(await stage.stop('SIGKILL')).toBe('SIGKILL')
      stage = await pipeline.start('bridge')
    }
  }

  async function killConsumer(name: 'process' | 'sink', stage = process, random = new Random(1, name.length)) {
    const group = name === 'process' ? 'decode' : 'sink'
    for (const _ of [1, 2]) {
      const { committed } = await progressOf(pipeline, group)
      await expect.poll(async () => (await progressOf(pipeline, group)).committed).toBeGreaterThan(committed)
      await load.sends(random.integer(0, 600))
      expect(await stage.stop('SIGKILL')).toBe('SIGKILL')
      const successor = pipeline.start(name)
      await expect.poll(async () => (await progressOf(pipeline, group)).lag, { interval: 500 }).toBeGreaterThan(0)
      stage = await successor
    }
  }

  await Promise.all([killBridge(), killConsumer('process', process), killConsumer('sink', sink)])
  await load.expectStored()
  expect(load.ledger.faults.corrupt).toBeGreaterThan(0)
})
