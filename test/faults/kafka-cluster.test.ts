import { expect, test } from 'vitest'
import { eventually } from '../support/eventually.ts'
import { privateServers } from '../support/servers.ts'
import { Load } from './load.ts'
import { advances, expectRunning, withAdmin } from './observe.ts'
import { setUp } from './scene.ts'

test('with three brokers, work goes on when a leader is killed, and nothing is lost or doubled', async (context) => {
  const { kafka: brokers, env, stop } = await privateServers({ kafka: { brokers: 3 } })
  context.onTestFinished(stop)
  const { pipeline } = await setUp(context, { KAFKA_BROKERS: env.KAFKA_BROKERS })
  const rawPartitions = async () => {
    const { topics } = await withAdmin(pipeline, (admin) =>
      admin.fetchTopicMetadata({ topics: [pipeline.topic('raw')] }),
    )
    return topics[0].partitions
  }
  const run = await pipeline.start('run')
  const load = new Load(pipeline)
  await advances(pipeline, 'sink')
  await eventually(async () => expect((await rawPartitions()).map(({ isr }) => isr.length)).toEqual([3, 3, 3]))

  // Of the leaders of raw, the one that also coordinates the processors if there is one: its death costs the most.
  const leaders = (await rawPartitions()).map(({ leader }) => leader)
  const coordinator = await pipeline.kafka.use(pipeline.patience, async (session) =>
    (await session.cluster()).findGroupCoordinator({ groupId: `${pipeline.prefix}.decode` }),
  )
  const victim = leaders.find((leader) => leader === Number(Reflect.get(coordinator, 'nodeId'))) ?? leaders[0]
  await brokers.find(({ nodeId }) => nodeId === victim)?.kill()
  await eventually(async () =>
    expect((await rawPartitions()).flatMap(({ leader, isr }) => [leader, ...isr])).not.toContain(victim),
  )
  await run.logged(/^waiting for Kafka/)
  await advances(pipeline, 'decode')
  await advances(pipeline, 'sink')

  await load.expectStored({ exactReceipts: true })
  expectRunning([run])
})
