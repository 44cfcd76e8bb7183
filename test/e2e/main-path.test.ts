import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { mapOdom } from '../support/messages.ts'
import { type Pipeline, startPipeline } from '../support/pipeline.ts'

const NOW = Date.now()

describe.each([
  { window: '32768', MQTT_VERSION: '5' },
  { window: '0', MQTT_VERSION: '3.1.1' },
])('with a window of $window, over MQTT $MQTT_VERSION', ({ window, MQTT_VERSION }) => {
  let pipeline: Pipeline
  beforeAll(async () => {
    pipeline = await startPipeline({ env: { DEDUP_WINDOW: window, MQTT_VERSION } })
    return pipeline.stop
  })
  afterAll(() => expect(pipeline.stages[0].logs().filter(({ level }) => level === 'error')).toEqual([]))

  test('a pose becomes one row with its device, times and raw position', async () => {
    await pipeline.publish(mapOdom('first', 7, NOW))
    await pipeline.settled()
    const raw = (await pipeline.records('raw')).find(({ key }) => key === 'sys/eu/acme/first/telemetry/map_odom')
    const rows = await pipeline.query(
      `SELECT * EXCEPT (event_id, inserted_at) REPLACE (toUnixTimestamp64Milli(ts) AS ts,
        toUnixTimestamp64Milli(device_ts) AS device_ts, toUnixTimestamp64Milli(received_at) AS received_at)
       FROM poses WHERE device_id = 'first'`,
    )
    expect(rows).toEqual([
      {
        ...{
          device_key: 'orsus/eu/acme/first',
          protocol: 'orsus',
          region: 'eu',
          tenant_id: 'acme',
          device_id: 'first',
        },
        ...{
          ts: NOW,
          device_ts: NOW,
          received_at: raw.timestamp,
          raw_partition: raw.partition,
          raw_offset: raw.offset,
        },
        ...{ stream: 'map_odom', x: 7, y: 2.5, yaw: 0.25, frame_id: 'map' },
      },
    ])
  })

  test('seq 1, 3, 2, 2 and a restart give four rows, for each of two tenants with one device id', async () => {
    for (const tenant of ['north', 'south']) {
      const sent = [1, 3, 2, 2].map((seq) => mapOdom('twin', seq, NOW + seq, { tenant }))
      await pipeline.publish(sent, mapOdom('twin', 1, NOW + 60_000, { tenant }))
    }
    await pipeline.settled()
    const rows = await pipeline.query(
      `SELECT tenant_id, arraySort(groupArray(seq)) AS seqs FROM telemetry WHERE device_id = 'twin' GROUP BY 1 ORDER BY 1`,
    )
    expect(rows).toEqual([
      { tenant_id: 'north', seqs: [1, 1, 2, 3] },
      { tenant_id: 'south', seqs: [1, 1, 2, 3] },
    ])
  })

  test('a later repeat from a robot whose clock says 1970 leaves the first arrival as the one row', async () => {
    const select = `SELECT ts = received_at AS falls_back, toYear(device_ts) AS year, received_at, raw_offset
      FROM poses WHERE device_id = 'unset'`
    const repeats = () => pipeline.stages[0].metric('fleetstream_decode_messages_total', 'repeat')
    await pipeline.publish(mapOdom('unset', 1, 86_400))
    await pipeline.settled()
    const [first, repeatsBefore] = [await pipeline.query(select), await repeats()]
    expect(first).toMatchObject([{ falls_back: 1, year: 1970 }])

    await pipeline.publish(mapOdom('unset', 1, 86_400))
    await pipeline.settled()
    expect(await pipeline.query(select)).toEqual(first)
    expect((await repeats()) - repeatsBefore).toBe(window === '0' ? 0 : 1)
  })

  test('unknown topics are kept, and a bad payload is a dead letter between rows that land', async () => {
    const bad = { ...mapOdom('mixed', 2, NOW), payload: '{"seq":' }
    await pipeline.publish(mapOdom('mixed', 1, NOW), bad, mapOdom('mixed', 3, NOW), {
      topic: 'r/mixed/new',
      payload: 'hi',
    })
    await pipeline.settled()
    expect(await pipeline.count(`poses WHERE device_id = 'mixed'`)).toBe(2)
    expect(await pipeline.query('SELECT device_id, topic, reason, payload FROM dead_letters')).toEqual([
      { device_id: 'mixed', topic: bad.topic, reason: 'malformed_json', payload: '{"seq":' },
    ])
    expect(await pipeline.query('SELECT topic, payload FROM other_messages')).toEqual([
      { topic: 'r/mixed/new', payload: 'hi' },
    ])
  })

  test('SIGTERM ends every stage with exit code 0', async () => {
    expect(await pipeline.stages[0].stop()).toBe(0)
  })
})
