import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { connectAsync } from 'mqtt'
import { describe, expect, test } from 'vitest'
import { eventually } from '../support/eventually.ts'
import type { Pipeline } from '../support/pipeline.ts'
import { setUp } from './scene.ts'

const VERSIONS = ['5', '3.1.1']

const numbered = (topic: string, count: number) =>
  Array.from({ length: count }, (_, index) => ({ topic, payload: `${index}` }))

/** All but markers, as `topic payload`. */
async function stored(pipeline: Pipeline) {
  const records = (await pipeline.records('raw')).filter(({ key }) => !key?.includes('/marker-'))
  return records.map(({ key, value }) => `${key} ${value}`).sort()
}
const asStored = (messages: { topic: string; payload: string }[]) =>
  messages.map(({ topic, payload }) => `${topic} ${payload}`).sort()

describe.concurrent('the MQTT session', () => {
  test('a lost session is possible loss, to a running bridge and to the next; a first one is not', async (context) => {
    const { pipeline, mosquitto } = await setUp(context, {}, ['persistence false'])
    const first = await pipeline.start('bridge')
    expect(await first.metric('fleetstream_bridge_lost_sessions_total')).toBe(0)
    await mosquitto.restart()
    expect(await first.logged(/^subscribed/, 2)).toMatchObject({ resumed: false })
    expect(first.logs(/^possible loss.*lost the session/)).toHaveLength(1)
    expect(await first.metric('fleetstream_bridge_lost_sessions_total')).toBe(1)

    await first.stop()
    await mosquitto.restart()
    const second = await pipeline.start('bridge')
    expect(await second.metric('fleetstream_bridge_lost_sessions_total')).toBe(1)
    await pipeline.bridged()
  })

  test('what the broker dropped while the bridge was away is reported once, and not stored', async (context) => {
    const { pipeline } = await setUp(context, { MQTT_TOPICS: '#' }, ['max_queued_messages 100'])
    const notedDrops = async () =>
      `${(await pipeline.records('bridges')).findLast(({ key }) => key?.startsWith('drops'))?.value}`
    const first = await pipeline.start('bridge')
    await eventually(async () => expect(await notedDrops()).toBe('{"dropped":0}'))
    await first.stop()
    await pipeline.publish(numbered('a', 130))

    const second = await pipeline.start('bridge')
    expect(await second.logged(/^possible loss.*dropped/)).toMatchObject({ messages: 30 })
    expect(await second.metric('fleetstream_bridge_broker_dropped_messages_total')).toBe(30)
    await pipeline.bridged()
    expect(await stored(pipeline)).toEqual(asStored(numbered('a', 100)))
    await eventually(async () => expect(await notedDrops()).toBe('{"dropped":30}'))
    await second.stop()

    const third = await pipeline.start('bridge')
    await pipeline.bridged()
    expect(third.logs(/possible loss/)).toEqual([])
  })

  test('a broker that hides $SYS is no error', async (context) => {
    const acl = join(await mkdtemp(join(tmpdir(), 'fleetstream-acl-')), 'acl')
    context.onTestFinished(() => rm(dirname(acl), { recursive: true }))
    await writeFile(acl, 'topic readwrite #\ntopic deny $SYS/#\n')
    const { pipeline } = await setUp(context, {}, [`acl_file ${acl}`])
    const bridge = await pipeline.start('bridge')
    await pipeline.bridged()
    expect(await bridge.stop()).toBe(0)
    expect(bridge.logs(/loss|drop|refused/)).toEqual([])
  })

  test.for(VERSIONS)(
    'a second bridge with the same id says so and leaves the first alone, in MQTT %s',
    async (MQTT_VERSION, context) => {
      const { pipeline } = await setUp(context, { MQTT_VERSION, MQTT_CLIENT_ID: 'twin', MQTT_TOPICS: 'a/#' })
      const first = await pipeline.start('bridge')
      for (const args of [[], ['--retire']]) {
        const second = await pipeline.cli(['bridge', ...args], { MQTT_TOPICS: 'b/#' })
        expect(second.code).toBe(1)
        expect(second.stderr).toMatch(
          new RegExp(`Another bridge \\(process ${first.child.pid} .* client id twin\\. Give`),
        )
        expect(second.stderr).not.toContain('subscribed')
      }
      expect(first.logs(/^Another bridge/)).toHaveLength(2)
      await pipeline.publish(numbered('a/1', 1), numbered('b/1', 1))
      await pipeline.bridged('a')
      expect(await stored(pipeline)).toEqual(['a/1 0'])
    },
  )

  test.for(VERSIONS)(
    'so does a bridge whose id another program fights over, in MQTT %s',
    async (MQTT_VERSION, context) => {
      const { pipeline, mosquitto } = await setUp(context, { MQTT_VERSION, MQTT_CLIENT_ID: 'twin' })
      const bridge = await pipeline.start('bridge')
      const rival = await connectAsync(mosquitto.url, { clientId: 'twin', clean: false, reconnectPeriod: 200 })
      context.onTestFinished(() => rival.endAsync(true))
      rival.on('error', () => {})
      await bridge.logged(/If two use the MQTT client id twin/)
    },
  )

  test.for(VERSIONS)(
    'a removed filter is unsubscribed, and what waited for it is kept, in MQTT %s',
    async (MQTT_VERSION, context) => {
      const { pipeline } = await setUp(context, { MQTT_VERSION }, ['max_inflight_messages 20'])
      await (await pipeline.start('bridge', { MQTT_TOPICS: 'a/#,b/#' })).stop('SIGKILL')
      const waiting = numbered('b/waiting', 500)
      await pipeline.publish(waiting)
      const bridge = await pipeline.start('bridge', { MQTT_TOPICS: 'a/#' })
      expect(bridge.logs(/^unsubscribed/)).toMatchObject([{ filters: ['b/#'] }])
      await pipeline.publish(numbered('b/late', 5))
      await pipeline.bridged('a')
      expect(await stored(pipeline)).toEqual(asStored(waiting))
    },
  )

  test.for(VERSIONS)(
    'overlapping filters store a message once, and one sent twice twice, in MQTT %s',
    async (MQTT_VERSION, context) => {
      const { pipeline } = await setUp(context, { MQTT_VERSION, MQTT_TOPICS: 'a/+/c,a/b/#,+/b/c,a/b/c/d,a/+/c,m/#' })
      const messages = ['a/b/c', 'a/b/c', 'a/x/c', 'a/b/c', 'a/b/c/d', 'x/b/c'].map((topic) => ({
        topic,
        payload: 'same',
      }))
      const first = await pipeline.start('bridge')
      await pipeline.publish(messages)
      await pipeline.bridged('m')
      await first.stop()
      await pipeline.publish(messages)
      await pipeline.start('bridge')
      await pipeline.bridged('m')
      expect(await stored(pipeline)).toEqual(asStored([...messages, ...messages]))
    },
  )

  test.for(VERSIONS)('--retire stores what waits and ends the session, in MQTT %s', async (MQTT_VERSION, context) => {
    const env = { MQTT_VERSION, MQTT_CLIENT_ID: 'old' }
    const { pipeline } = await setUp(context, env, ['max_inflight_messages 20'])
    await (await pipeline.start('bridge', { MQTT_TOPICS: 'a/#' })).stop()
    const waiting = numbered('a/waiting', 3000)
    await pipeline.publish(waiting)

    const { code, stderr } = await pipeline.cli(['bridge', '--retire'])
    expect(code, stderr).toBe(0)
    expect(stderr).toMatch(/"filters":\["a\/#"\],"msg":"unsubscribed"/)
    expect(await stored(pipeline)).toEqual(asStored(waiting))
    const heir = await pipeline.start('bridge')
    expect(heir.logs(/^subscribed|loss/)).toMatchObject([{ resumed: false }])
  })
})
