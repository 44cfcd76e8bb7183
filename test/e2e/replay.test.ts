import { beforeAll, describe, expect, test } from 'vitest'
import { audit } from '../../history/audit.ts'
import { replay } from '../../history/replay.ts'
import { type Protocol, reject, row, rows } from '../../processors/decoder.ts'
import { builtInProtocols } from '../../processors/protocols.ts'
import { taskEvents } from '../../proto/records/tables/events.ts'
import { keyValues } from '../../proto/records/tables/key-values.ts'
import { arrival, changedDecoders, cliJson, jobOn, writeRaw } from '../support/history.ts'
import { mapOdom } from '../support/messages.ts'
import { type Pipeline, startPipeline } from '../support/pipeline.ts'
import { topicTasks } from '../support/task-state.ts'

const HOUR = 3_600_000
const T = Date.now() - 5 * 24 * HOUR
let pipeline: Pipeline

beforeAll(async () => {
  pipeline = await startPipeline({ stages: ['process', 'sink'] })
  return pipeline.stop
})

const key = (device: string) => `orsus/eu/acme/${device}`
const pose = (device: string, seq: number, at = T + seq, x = seq) => arrival(mapOdom(device, seq, T + seq, { x }), at)
const iso = (time: number) => new Date(time).toISOString()

async function arrive(...arrivals: Parameters<typeof writeRaw>[1][]) {
  await writeRaw(pipeline, ...arrivals)
  await pipeline.processed()
}

function replayOf(device: string, protocols?: Protocol[], options = {}) {
  return replay(...jobOn(pipeline, protocols), { from: T, device: key(device), ...options })
}

/** Each as [x, ts - T]. */
async function poses(device: string) {
  const found = await pipeline.query(
    `SELECT x, toUnixTimestamp64Milli(ts) - ${T} AS t FROM poses WHERE device_id = '${device}' ORDER BY x, t`,
  )
  return found.map(({ x, t }) => [x, t])
}

const deletions = () => pipeline.count('system.mutations WHERE database = currentDatabase()')
const timesTen = changedDecoders((one) => [{ ...one, values: { ...one.values, x: 10 * (one.values.x as number) } }])
const later = changedDecoders((one) => [{ ...one, time: (one.time ?? 0) + 1000 }])
const without = (...xs: number[]) => changedDecoders((one) => (xs.includes(one.values.x as number) ? [] : [one]))

describe('a changed decoder', () => {
  test('alters values within the range only, and deletes nothing', async () => {
    await arrive(
      [1, 2, 3, 4].map((seq) => pose('value', seq)),
      pose('bystander', 2),
    )
    expect(await replayOf('value', timesTen, { from: T + 2, to: T + 4 })).toMatchObject({
      read: 2,
      written: 2,
      removed: 0,
    })
    expect(await poses('value')).toEqual([
      [1, 1],
      [4, 4],
      [20, 2],
      [30, 3],
    ])
    expect(await poses('bystander')).toEqual([[2, 2]])
    expect(await deletions()).toBe(0)
  })

  test('moves times: twice at once and then again gives the same, and no reader misses a row', async () => {
    await arrive([1, 2, 3].map((seq) => pose('time', seq)))
    expect(await replayOf('time', later, { dryRun: true })).toMatchObject({ read: 3, written: 3, removed: 3 })
    expect(await poses('time')).toEqual([
      [1, 1],
      [2, 2],
      [3, 3],
    ])

    let running = true
    const both = Promise.all([replayOf('time', later), replayOf('time', later)]).finally(() => {
      running = false
    })
    while (running) expect(new Set((await poses('time')).map(([x]) => x))).toEqual(new Set([1, 2, 3]))
    await both
    const moved = [
      [1, 1001],
      [2, 1002],
      [3, 1003],
    ]
    expect(await poses('time')).toEqual(moved)
    expect(await replayOf('time', later)).toMatchObject({ written: 3, removed: 0 })
    expect(await poses('time')).toEqual(moved)
    expect(await pipeline.count('stored_replay_marks')).toBe(0)
  })

  test('yields fewer rows or rejects, and last_seen follows', async () => {
    await arrive([1, 2, 3].map((seq) => pose('fewer', seq)))
    const stricter = changedDecoders(
      (one) => [[one], [], reject('invalid_field', 'x is 3')][(one.values.x as number) - 1],
    )
    expect(await replayOf('fewer', stricter)).toMatchObject({
      written_by_table: { telemetry: 1, dead_letters: 1 },
      removed_by_table: { telemetry: 2 },
    })
    expect(await poses('fewer')).toEqual([[1, 1]])
    expect(
      await pipeline.count(`devices WHERE device_id = 'fewer' AND toUnixTimestamp64Milli(last_seen) = ${T + 1}`),
    ).toBe(1)
  })

  test('removes every row of an hour, and its summary follows', async () => {
    await arrive([1, 2].map((seq) => pose('hours', seq * 1000, T + seq * 1000, seq)))
    const metres = async () =>
      (await pipeline.query(`SELECT sum(metres) AS m FROM stored_hours FINAL WHERE device_id = 'hours'`))[0].m
    await replayOf('hours')
    expect(await metres()).toBe(1)
    // As if the rows had been inserted long ago.
    await pipeline.execute('TRUNCATE stored_touched_hours')
    await replayOf('hours', without(1, 2))
    expect(await metres()).toBe(0)
  })

  test('moves a message out of other_messages', async () => {
    await arrive(arrival({ topic: 'agv/7/mode', payload: 'auto' }, T), arrival({ topic: 'crane/7', payload: 'up' }, T))
    const address = { protocol: 'agv', region: '', tenant_id: '', device_id: '7', channel: 'mode' }
    const values = Object.fromEntries(Object.entries(keyValues.columns).map(([name, { empty }]) => [name, empty]))
    const agv = {
      address: (topic) => (topic.startsWith('agv/') ? address : undefined),
      decoderFor: () => (payload) => rows([row(keyValues, { ...values, key: 'mode', value: `${payload}` }, null)]),
    }
    const report = await replay(...jobOn(pipeline, [...builtInProtocols, agv]), { from: T, topic: 'agv/#' })
    expect(report).toMatchObject({ read: 1, removed_by_table: { other_messages: 1 } })
    expect(await pipeline.query('SELECT topic FROM other_messages')).toEqual([{ topic: 'crane/7' }])
    expect(await pipeline.query('SELECT device_key, value FROM key_values')).toEqual([
      { device_key: 'agv///7', value: 'auto' },
    ])
  })
})

describe('rows that several records yield', () => {
  test('a repeat that still yields the row takes its place, also from outside the range', async () => {
    await arrive(
      pose('heir', 1, T + 1, 5),
      pose('heir', 2, T + 2, 5),
      pose('heir', 2, T + 3, 7),
      pose('heir', 1, T + HOUR, 6),
    )
    expect(await poses('heir')).toEqual([
      [5, 1],
      [5, 2],
    ])
    expect(await replayOf('heir', without(5), { to: T + 10 })).toMatchObject({ read: 3, removed: 0 })
    expect(await poses('heir')).toEqual([
      [6, 1],
      [7, 2],
    ])
  })

  test('an unmerged later copy does not come to light, and an earlier copy stays', async () => {
    const [first, second] = [pose('copies', 1), pose('copies', 2, T - HOUR)]
    await arrive(second, first, first, pose('copies', 2), pose('copies', 1, T + 2 * 24 * HOUR))
    // As a decode stage with an empty window leaves them. The delay of merges keeps them apart.
    await pipeline.execute('ALTER TABLE stored_telemetry MODIFY SETTING max_bytes_to_merge_at_max_space_in_pool = 1')
    await replayOf('copies', undefined, { from: T + HOUR })
    await replayOf('copies', undefined, { from: T + 2, to: T + 3 })
    expect(await pipeline.count(`stored_telemetry WHERE device_id = 'copies'`)).toBe(4)

    await replayOf('copies', without(1, 2), { to: T + 10 })
    expect(await poses('copies')).toEqual([[2, 2]])
    await pipeline.execute('ALTER TABLE stored_telemetry RESET SETTING max_bytes_to_merge_at_max_space_in_pool')
  })

  test('a retry changes neither the row nor its position', async () => {
    const sent = pose('retry', 1)
    await arrive(sent, sent)
    const select = `SELECT * EXCEPT inserted_at FROM poses WHERE device_id = 'retry'`
    const before = await pipeline.query(select)
    expect(await replayOf('retry')).toMatchObject({ read: 2, written: 1, removed: 0 })
    expect(await pipeline.query(select)).toEqual(before)
  })

  test('a repeat that was received earlier than the record before it is the one corrected', async () => {
    await arrive(pose('skew', 1, T + 5, 1), pose('skew', 1, T + 4, 2))
    expect(await poses('skew')).toEqual([[2, 1]])
    await replayOf('skew', timesTen)
    expect(await poses('skew')).toEqual([[20, 1]])
  })
})

test('a record is found although later times stand before it', async () => {
  await arrive(pose('late', 1, T + 3 * HOUR), pose('late', 2, T + 3 * 24 * HOUR), pose('late', 3))
  expect(await replayOf('late', timesTen, { to: T + 10 })).toMatchObject({ read: 1 })
  expect(await poses('late')).toEqual([
    [1, 1],
    [2, 2],
    [30, 3],
  ])
})

test('a row of an earlier topic at the same offset stays', async () => {
  await arrive(pose('reborn', 1))
  await pipeline.execute(
    `INSERT INTO stored_telemetry SELECT * REPLACE (9 AS x, 9 AS event_id, received_at - 1 AS received_at) FROM stored_telemetry WHERE device_id = 'reborn'`,
  )
  await arrive(pose('reborn', 2, T - 2000))
  expect(await replayOf('reborn', without(1), { from: T - 2000 })).toMatchObject({ removed: 1 })
  expect(await poses('reborn')).toEqual([
    [2, 2],
    [9, 1],
  ])
})

test('task events that were missing reach the task-state topic', async () => {
  await arrive(pose('tasks', 1))
  const empty = Object.fromEntries(Object.entries(taskEvents.columns).map(([name, column]) => [name, column.empty]))
  const withTask = changedDecoders((one) => [
    one,
    row(taskEvents, { ...empty, task_id: 'found', status: 'running' }, one.time),
  ])
  await replayOf('tasks', withTask)
  await expect.poll(() => topicTasks(pipeline)).toMatchObject([{ device_id: 'tasks', task_id: 'found' }])
  expect(await pipeline.query('SELECT task_id, status FROM tasks')).toEqual([{ task_id: 'found', status: 'running' }])
})

describe('the command', () => {
  test('killed while it writes and run again, it restores deleted rows once, within its rate', async () => {
    await arrive(Array.from({ length: 200 }, (_, seq) => pose('killed', seq)))
    await pipeline.execute(`DELETE FROM stored_telemetry WHERE device_id = 'killed'`)
    const args = ['replay', '--from', iso(T), '--device', key('killed')]
    const slow = pipeline.spawn([...args, '--rate', '2'])
    await expect.poll(async () => (await poses('killed')).length).toBeGreaterThan(0)
    expect(await slow.stop('SIGKILL')).toBe('SIGKILL')
    expect((await poses('killed')).length).toBeLessThan(200)

    const { code, stdout } = await pipeline.cli(args)
    expect([code, stdout]).toEqual([
      0,
      expect.stringContaining('Read 200 raw records, wrote 200 rows, removed 0 rows.'),
    ])
    expect(await poses('killed')).toHaveLength(200)
    expect(await audit(...jobOn(pipeline), { device: key('killed') })).toMatchObject({ stored: 200, missing: 0 })
  })

  test('it says when Kafka no longer holds the start, and keeps the older rows', async () => {
    await arrive([1, 2, 3].map((seq) => pose('trimmed', seq, T + 4 * HOUR + seq)))
    const [{ partition, offset }] = await pipeline.query(
      `SELECT raw_partition AS partition, raw_offset AS offset FROM poses WHERE device_id = 'trimmed' AND x = 2`,
    )
    await pipeline.kafka.use(pipeline.patience, async (session) =>
      (await session.admin()).deleteTopicRecords({
        topic: pipeline.topic('raw'),
        partitions: [{ partition, offset: `${offset}` }],
      }),
    )
    const report = await cliJson(pipeline, 'replay', '--from', '7d', '--device', key('trimmed'))
    expect(report).toMatchObject({ read: 2, removed: 0, held_from: iso(T + 4 * HOUR + 2) })
    expect(await poses('trimmed')).toHaveLength(3)
  })

  test('rows past their retention are not revived', async () => {
    await pipeline.execute('ALTER TABLE stored_telemetry MODIFY TTL toDateTime(received_at) + toIntervalSecond(600)')
    expect(await replayOf('trimmed')).toMatchObject({ read: 2, written: 0, expired: 2 })
  })

  test.each([
    [[], 2, /--from is needed/],
    [['--from', '2020-01-01', '--to', '2020-01-02'], 1, /Nothing to replay/],
    [['--from', '7d', '--topic', 'no/such/#'], 1, /Nothing to replay/],
  ])('%j is an error', async (args, code, cause) => {
    expect(await pipeline.cli(['replay', ...args])).toMatchObject({ code, stderr: expect.stringMatching(cause) })
  })

  test('with no sink it says so, and goes on when one starts', async () => {
    await pipeline.stages[1].stop()
    const waiting = pipeline.spawn(['replay', '--from', '7d', '--device', key('trimmed')])
    await waiting.logged(/No sink stage is running/)
    await pipeline.start('sink')
    expect(await waiting.exited, waiting.stderr).toBe(0)
  })
})
