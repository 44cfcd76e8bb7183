import { expect, test } from 'vitest'
import { eventually } from '../support/eventually.ts'
import { Load } from './load.ts'
import { advances, expectRunning, redeliveries } from './observe.ts'
import { proxyTo, setUp } from './scene.ts'

const PUBLISH_AT_QOS_1 = 0x32
const PUBACK = 0x40

test.concurrent.for(['5', '3.1.1'])(
  'a cut link and a restart of the broker lose nothing and double nothing, in MQTT %s',
  async (MQTT_VERSION, context) => {
    const { pipeline, mosquitto } = await setUp(context)
    const proxy = await proxyTo(context, mosquitto.url)
    const run = await pipeline.start('run', { MQTT_VERSION, MQTT_URL: proxy.url })
    const load = new Load(pipeline)
    let connections = 1

    /** Breaks the link in the middle of the next such packet. */
    async function cutAt(direction: 'toClient' | 'toServer', packetType: number) {
      await advances(pipeline, 'decode')
      const before = await redeliveries(pipeline)
      proxy[direction] = (chunk) => {
        if (chunk[0] !== packetType) return chunk
        proxy[direction] = undefined
        return chunk.subarray(0, 3)
      }
      await run.logged(/^subscribed/, ++connections)
      await eventually(async () => expect(await redeliveries(pipeline)).toBeGreaterThan(before))
    }
    await cutAt('toClient', PUBLISH_AT_QOS_1)
    await cutAt('toServer', PUBACK)
    expect(proxy.cuts).toBe(2)

    // The bridge reads nothing meanwhile, so the queue must come back from the broker's disk.
    run.child.kill('SIGSTOP')
    await load.sends(300)
    await mosquitto.restart()
    run.child.kill('SIGCONT')
    expect(await run.logged(/^subscribed/, ++connections)).toMatchObject({ resumed: true })
    await load.sends(300)

    await load.expectStored()
    expectRunning([run])
    expect(run.logs(/possible loss/)).toEqual([])
  },
)
