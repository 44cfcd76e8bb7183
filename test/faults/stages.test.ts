import { describe, expect, test } from 'vitest'
import type { StageGroup } from '../../proto/topics.ts'
import { Random } from '../../simulator/random.ts'
import type { Fleetstream } from '../support/cli.ts'
import { eventually } from '../support/eventually.ts'
import { Load } from './load.ts'
import { advances, expectRunning, fallsBehind, partitionsHeld, redeliveries } from './observe.ts'
import { setUp, startStages } from './scene.ts'

const CONSUMERS = [
  { name: 'process', group: 'decode' },
  { name: 'sink', group: 'sink' },
] as const

async function expectDrained(stage: Fleetstream) {
  const began = Date.now()
  expect(await stage.stop('SIGTERM'), stage.stderr).toBe(0)
  expect(Date.now() - began).toBeLessThan(10_000)
}

/** Waits until these members share all of the group's partitions, and each has some. */
async function share(members: Fleetstream[], group: StageGroup, partitions: number, timeout?: number) {
  await eventually(() => {
    const held = members.map((member) => partitionsHeld(member, group))
    expect(held).not.toContain(0)
    expect(held.reduce((sum, count) => sum + count)).toBe(partitions)
  }, timeout)
}

describe.concurrent('under load, nothing is lost or doubled', () => {
  test('by SIGKILL of each stage at random moments', async (context) => {
    const { pipeline } = await setUp(context)
    const [bridge, ...consumers] = await startStages(pipeline)
    const load = new Load(pipeline)

    async function killBridge(stage = bridge, random = new Random(1, 0)) {
      // It goes on until a kill has met a message between its arrival and its PUBACK.
      for (let kills = 0; kills < 5 || (await redeliveries(pipeline)) === 0; kills++) {
        await load.sends(random.integer(50, 600))
        expect(await stage.stop('SIGKILL')).toBe('SIGKILL')
        stage = await pipeline.start('bridge')
      }
    }

    const killConsumers = CONSUMERS.map(async ({ name, group }, index) => {
      const random = new Random(1, index + 1)
      for (let kills = 0, stage = consumers[index]; kills < 2; kills++) {
        await advances(pipeline, group)
        await load.sends(random.integer(0, 300))
        expect(await stage.stop('SIGKILL')).toBe('SIGKILL')
        ;[stage] = await Promise.all([pipeline.start(name), fallsBehind(pipeline, group)])
      }
    })

    await Promise.all([killBridge(), ...killConsumers])
    await load.expectStored()
    expect(load.ledger.faults.corrupt).toBeGreaterThan(0)
  })

  test('by a member that freezes and comes back, or dies: its partitions move within 30 s', async (context) => {
    const { pipeline } = await setUp(context)
    const [, ...survivors] = await startStages(pipeline)
    const load = new Load(pipeline)
    await Promise.all(
      CONSUMERS.map(async ({ name, group }, index) => {
        const survivor = survivors[index]
        const partitions = await eventually(() => partitionsHeld(survivor, group) || Promise.reject())
        const victim = await pipeline.start(name)
        for (const signal of ['SIGSTOP', 'SIGKILL'] as const) {
          await share([survivor, victim], group, partitions)
          await advances(pipeline, group)
          victim.child.kill(signal)
          await share([survivor], group, partitions, 30_000)
          await advances(pipeline, group)
          victim.child.kill('SIGCONT')
        }
      }),
    )
    await load.expectStored({ exactReceipts: true })
    expectRunning(survivors)
  })

  test('by two bridges, scaling 1, 3, 1, more partitions, and SIGTERM of each stage', async (context) => {
    const { pipeline } = await setUp(context)
    const orsusOnly = { MQTT_CLIENT_ID: 'orsus', MQTT_TOPICS: 'sys/#' }
    const [oro, ...firsts] = await startStages(pipeline, { MQTT_TOPICS: 'r/#,system/#' })
    const orsus = await pipeline.start('bridge', orsusOnly)
    const load = new Load(pipeline, { protocols: ['oro', 'orsus'] })

    await Promise.all(
      CONSUMERS.map(async ({ name, group }, index) => {
        await advances(pipeline, group)
        const partitions = partitionsHeld(firsts[index], group)
        const members = [firsts[index], ...(await Promise.all([pipeline.start(name), pipeline.start(name)]))]
        await share(members, group, partitions)
        await advances(pipeline, group)
        if (group === 'decode') {
          await pipeline.migrate({ KAFKA_PARTITIONS: '7' })
          await share(members, group, 7)
          const isNew = ({ partition }: { partition: number }) => partition >= partitions
          await eventually(async () => expect((await pipeline.records('raw')).some(isNew)).toBe(true))
        }
        await Promise.all(members.slice(0, 2).map(expectDrained))
        await share(members.slice(2), group, group === 'decode' ? 7 : partitions)
        await advances(pipeline, group)
      }),
    )
    for (const bridge of [oro, orsus])
      expect(await bridge.metric('fleetstream_bridge_messages_total')).toBeGreaterThan(0)
    await expectDrained(orsus)
    await pipeline.start('bridge', orsusOnly)
    await load.stop()
    await pipeline.bridged('sys/marker')
    await load.expectStored()
  })
})
