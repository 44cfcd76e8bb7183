import { beforeAll, describe, expect, test } from 'vitest'
import { CustomDataMessage, OdometryDataMessage } from '../../proto/oro/messages.ts'
import { refreshHours } from '../../sinks/hours/refresh.ts'
import { HOURS, TASK_COUNTS, TOUCHED_HOURS } from '../../sinks/schema/derived.ts'
import { setRetention } from '../../sinks/schema/retention.ts'
import { views } from '../../sinks/views/index.ts'
import { type Arrival, arrive } from '../support/arrivals.ts'
import { eventually } from '../support/eventually.ts'
import { orsusRobot } from '../support/orsus-robot.ts'
import { type Message, type Pipeline, startPipeline } from '../support/pipeline.ts'

const [HOUR, DAY] = [3600, 86_400]
/** Times are seconds after this midnight, so that hour -1 lies in another day. */
const T = (Math.floor(Date.now() / 1000 / DAY) - 4) * DAY
const ms = (second: number) => (T + second) * 1000
let pipeline: Pipeline

const at = (second: number, message: Message, retain = false): Arrival => ({ ...message, at: ms(second), retain })
const range = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, index) => from + index)

function record(
  id: string,
  second: number,
  seq: number,
  { stream = 'odom', clock = ms(second), ...payload }: Record<string, unknown> = {},
) {
  const topic = `sys/eu/acme/${id}/telemetry/${stream}`
  return at(second, { topic, payload: { seq, device_ts: clock, payload: { x: 0, y: 0, ...payload } } })
}
/** A metre a second along x. */
const drive = (id: string, from: number, to: number, more = (_second: number) => ({})) =>
  range(from, to).map((second) => record(id, second, second - from + 1, { x: second - from, ...more(second) }))
const state = (id: string, payload: string) => ({ topic: `r/${id}/state`, payload })
const odometer = (id: string, second: number, start: number, linear_distance: number) =>
  at(second, {
    topic: `r/${id}/ros/odometry/data`,
    payload: OdometryDataMessage.encode({ ts_start: ms(start), ts: ms(second), linear_distance }),
  })
const task = (id: string, second: number, name: string, status: string) =>
  at(second, orsusRobot(id).task(name, status, ms(second)))

const refresh = () => refreshHours(pipeline.database, pipeline.patience)
async function send(...arrivals: (Arrival | Arrival[])[]) {
  await arrive(pipeline, arrivals.flat())
  await refresh()
}

async function rows(columns: string, view: string, id: string) {
  const found = await pipeline.query(`SELECT ${columns} FROM ${view} WHERE device_id = {id:String} ORDER BY ALL`, {
    id,
  })
  return found.map(Object.values)
}
const since = (time: string) => `toInt64(toDateTime(${time})) - ${T}`
const sessions = (id: string) =>
  rows(`${since('online_from')}, ${since('online_to')}, end_reason, boot_id, sw_version`, 'device_sessions', id)
const gaps = (id: string) => rows('first_missing, last_missing', 'sequence_gaps', id)
const settledHours = (database: string) =>
  pipeline.query(`SELECT * FROM ${database}.device_hours WHERE hour < ${T + 4 * DAY} AND protocol != '' ORDER BY ALL`)
/** The hours in which the column is not zero. */
async function hours(column: string, id: string) {
  const found = await rows(`(${since('hour')}) / ${HOUR}, ${column}`, 'device_hours', id)
  return Object.fromEntries(found.filter(([, value]) => value !== 0))
}

// With the window off, every repeat reaches storage. The tests say when hours are refreshed.
beforeAll(async () => {
  pipeline = await startPipeline({ env: { DEDUP_WINDOW: '0', HOURS_REFRESH: '1d' }, stages: ['process', 'sink'] })
  return pipeline.stop
})

describe('device_sessions', () => {
  const lost = { reason: 'connection_lost' }
  const [a, b] = ['wills', 'beats'].map((id) => orsusRobot(id))
  const [online, will] = ['1|key|4.2|host', '0|key']
  beforeAll(() =>
    arrive(pipeline, [
      at(0, a.register('a', 1, { sw_version: '1' })),
      at(30, a.heartbeat('a', 2)),
      at(60, a.will('a', 1, lost)),
      at(61, a.will('a', 1, lost)),
      at(70, a.heartbeat('a', 2)),
      at(71, a.register('a', 1, { sw_version: '1' })),
      at(100, a.register('a', 3)),
      at(200, a.register('b', 1, { sw_version: '2' })),
      at(210, a.will('a', 1, lost)),
      at(220, a.heartbeat('a', 9)),
      at(300, a.will('b')),

      ...[1, 3].map((seq) => at(seq * 10, b.heartbeat('a', seq))),
      at(40, b.will('a', 1, lost)),
      at(45, b.heartbeat('a', 2)),
      ...[5, 6, 7].map((seq) => at(seq * 10, b.heartbeat('a', seq))),
      at(80, b.will('a', 1, lost), true),
      at(90, b.heartbeat('a', 8)),
      at(100, b.will('a', 1, lost)),

      at(0, state('agent', online), true),
      at(10, state('agent', online), true),
      at(20, state('agent', will)),
      at(25, state('agent', will), true),
      at(30, state('agent', online)),
      at(40, state('agent', online)),
      at(50, state('agent', will)),
      odometer('agent', 60, 0, 1),
      at(70, state('agent', will)),
      at(80, state('agent', online)),
      at(90, state('agent', '1|key|4.3|host')),
      at(95, state('agent', '0|key|4.3|host')),
    ]),
  )

  test('end when the will or the next boot arrives, and repeats or an old boot change nothing', async () => {
    expect(await sessions(a.id)).toEqual([
      [0, 60, 'connection_lost', 'a', '1'],
      [100, 200, 'reboot', 'a', '1'],
      [200, 300, 'offline', 'b', '2'],
    ])
  })

  test('a heartbeat opens one, unless it was overtaken, and a replayed will splits none', async () => {
    expect(await sessions(b.id)).toEqual([
      [10, 40, 'connection_lost', 'a', ''],
      [50, 100, 'connection_lost', 'a', ''],
    ])
  })

  test("an ORO robot's survive replays and the will of an old socket, and end with an upgrade", async () => {
    expect(await sessions('agent')).toEqual([
      [0, 20, 'last_will', '', '4.2'],
      [30, 70, 'last_will', '', '4.2'],
      [80, 90, 'reboot', '', '4.2'],
      [90, 95, 'reported', '', '4.3'],
    ])
  })
})

describe('sequence_gaps', () => {
  const example = [1, 2, 6, 7, 1, 3, 2]
  const clocks: Record<string, (index: number) => unknown> = {
    'in-order-made': (index) => ms([0, 1, 5, 6, 20, 22, 21][index]),
    'in-order-sent': (index) => ms(index),
    '1970': (index) => 30_000 + example[index] * 1000 + (index > 3 ? 7 : 0),
  }

  test('a restart, disorder and repeats are no gap, whatever the clock, and a late record closes one', async () => {
    const all = Object.entries(clocks).flatMap(([id, clock]) =>
      example.map((seq, index) => record(id, 30 + index, seq, { clock: clock(index) })),
    )
    await arrive(pipeline, [...all, ...all.map((one) => ({ ...one, at: one.at + 9000 }))])
    for (const id of Object.keys(clocks)) expect(await gaps(id), id).toEqual([[3, 5]])

    await arrive(pipeline, [record('in-order-made', DAY, 4, { clock: ms(3) })])
    expect(await gaps('in-order-made')).toEqual([
      [3, 3],
      [5, 5],
    ])
  })

  test('span hours, keep streams apart, and are not made by a straggler or a restart whose start is lost', async () => {
    await send(
      [record('long', -5, 10), record('long', -4, 50, { stream: 'other' }), record('long', 3 * HOUR, 900)],
      [30, 31, 32].map((seq) => record('unseen', seq, seq)),
      [2, 3].map((seq) => record('unseen', 100 + seq, seq)),
      [2, 1, 3].map((seq, index) => record('swapped', index, seq)),
      [500, 99, 501].map((seq, index) => record('straggler', index, seq, { clock: seq * 1000 })),
    )
    expect(
      await rows(`first_missing, missing, ${since('previous_ts')}, ${since('hour')}`, 'sequence_gaps', 'long'),
    ).toEqual([[11, 889, -5, 3 * HOUR]])
    expect(await Promise.all(['unseen', 'swapped', 'straggler'].map(gaps))).toEqual([[], [], []])
  })
})

describe('device_hours', () => {
  test('distance follows one source, and skips resets, jumps, other frames and noise', async () => {
    const both = [...drive('both', -10, 20), ...drive('both', -10, 20, () => ({ stream: 'map_odom', y: 40 }))]
    const clockIn1970 = drive('unset', 0, 20, (second) => ({ clock: 9000 + second * 1000 }))
    await send(
      [...both, ...both],
      [...drive('reset', 0, 20), ...drive('reset', 30, 35)],
      drive('floors', 0, 20, (second) => ({ frame_id: second > 10 ? 'up' : 'down' })),
      drive('jumps', 0, 20, (second) => ({ y: second > 10 ? 30 : 0 })),
      range(0, 200).map((tick) => record('parked', tick / 10, tick + 1, { x: (tick % 3) / 100 })),
      clockIn1970.map((one, index) => ({ ...one, at: ms(index === 7 ? 9 : index) })),
      drive("it's \\ {x:String}", 0, 3),
      [odometer('meter', -20, -900, 100), odometer('meter', -10, -900, 110), odometer('meter', 0, -900, 115)],
      [at(5, { topic: 'r/meter/ros/odometry/data', payload: '' }), odometer('meter', 10, 6, 2)],
      [odometer('meter', 20, 6, 9), odometer('meter', 2 * HOUR, 6, 509)],
    )
    expect(await hours('distance_m', 'both')).toEqual({ '-1': 9, 0: 21 })
    expect(await hours('moving_seconds', 'both')).toEqual({ '-1': 9, 0: 21 })
    expect(await hours('distance_source', 'both')).toEqual({ '-1': 'odom', 0: 'odom' })
    for (const [id, metres] of Object.entries({
      reset: 25,
      floors: 19,
      jumps: 19,
      unset: 20,
      "it's \\ {x:String}": 3,
    })) {
      expect(await hours('distance_m', id), id).toEqual({ 0: metres })
    }
    expect(await rows('distance_m, moving_seconds, online_seconds', 'device_hours', 'parked')).toEqual([[0, 0, 20]])
    expect(await hours('distance_m', 'meter')).toEqual({ '-1': 10, 0: 14, 2: 500 })
  })

  test('late poses, a late will and a late ending change the hours that they bear on', async () => {
    const bot = orsusRobot('late')
    const poses = drive(bot.id, HOUR - 400, HOUR + 10)
    await send(at(-600, bot.register('a')), task(bot.id, -300, 'long', 'running'), poses.slice(400))
    expect(await hours('distance_m', bot.id)).toEqual({ 1: 10 })
    const whole = (from: number, to: number) => Object.fromEntries(range(from, to).map((hour) => [hour, HOUR]))
    expect(await hours('busy_seconds', bot.id)).toEqual({ '-1': 300, ...whole(0, 23) })
    expect(await hours('online_seconds', bot.id)).toMatchObject({ '-1': 600, ...whole(0, 95) })

    await send(
      poses.map((pose) => ({ ...pose, at: pose.at + DAY * 1000 })),
      { ...task(bot.id, HOUR + 60, 'long', 'completed'), at: ms(DAY) },
      at(2 * HOUR + 5, bot.will('a')),
    )
    expect(await hours('distance_m', bot.id)).toEqual({ 0: 399, 1: 11 })
    expect(await hours('busy_seconds', bot.id)).toEqual({ '-1': 300, 0: HOUR, 1: 60 })
    expect(await hours('online_seconds', bot.id)).toEqual({ '-1': 600, 0: HOUR, 1: HOUR, 2: 5 })
  })

  test('tasks that overlap count once, and one with no ending stops at a will or the next task', async () => {
    const bot = orsusRobot('worker')
    await send(
      [task(bot.id, 0, 'a', 'running'), task(bot.id, 50, 'b', 'running')],
      [task(bot.id, 100, 'a', 'completed'), task(bot.id, 120, 'b', 'failed'), task(bot.id, 200, 'queued', 'pending')],
      [
        task(bot.id, HOUR, 'c', 'running'),
        task(bot.id, HOUR + 30, 'd', 'running'),
        task(bot.id, HOUR + 40, 'd', 'cancelled'),
      ],
      [at(0, bot.register('a')), task(bot.id, 2 * HOUR, 'e', 'running'), at(2 * HOUR + 70, bot.will('a'))],
    )
    expect(await hours('busy_seconds', bot.id)).toEqual({ 0: 120, 1: 40, 2: 70 })

    const endings = () => Promise.all(TASK_COUNTS.map((name) => hours(name, bot.id)))
    expect(await endings()).toEqual([{ 0: 1 }, { 0: 1 }, { 1: 1 }])
    // Said again, and corrected hours later.
    await send(task(bot.id, 101, 'a', 'completed'), task(bot.id, 5 * HOUR, 'b', 'completed'))
    expect(await endings()).toEqual([{ 0: 1, 5: 1 }, {}, { 1: 1 }])
  })

  test('an open session and task grow with the clock, and into hours in which nothing arrives', async () => {
    const start = Math.floor(Date.now() / 1000) - T - 3 * HOUR
    await send(at(start, orsusRobot('open').register('a')), task('open', start, 'a', 'running'))
    const shortfall = () =>
      rows(
        `${since('now()')} - ${start} - sum(online_seconds), sum(online_seconds - busy_seconds)`,
        'device_hours',
        'open',
      )
    const expectComplete = () =>
      eventually(async () => {
        await refresh()
        expect(await shortfall()).toEqual([[0, 0]])
      })
    await expectComplete()

    // As if the last refresh had been two hours ago.
    await pipeline.execute(`DELETE FROM ${HOURS} WHERE device_id = 'open' AND hour > now() - 7200`)
    await pipeline.execute(`TRUNCATE ${TOUCHED_HOURS}`)
    await pipeline.execute(`INSERT INTO ${TOUCHED_HOURS} (record, touched_at) SELECT 'refresh', now() - 7200`)
    expect((await shortfall())[0][0]).toBeGreaterThan(HOUR - 1)
    await expectComplete()
  })
})

test('timeline lists each kind of event once, and no heartbeat', async () => {
  const bot = orsusRobot('story')
  const pairs = [{ key: 'door', value: 'open' }]
  const values = CustomDataMessage.encode({ key_value_payload: { pairs }, ts: ms(9) })
  const story = [
    at(0, bot.register('a', 1, { sw_version: '2.1', ts: ms(0) })),
    at(1, bot.heartbeat('a', 2)),
    at(2, bot.command('c1')),
    at(3, bot.task('t1', 'failed', ms(3), { task_type: 'navigation', error_msg: 'blocked' })),
    at(4, { topic: 'sys/eu/acme/story/alarm', payload: { code: 'E1', level: 'error', message: 'Hot', ts: ms(4) } }),
    at(9, { topic: 'r/story/events', payload: values }),
    at(9, { topic: 'r/story/custom', payload: values }),
  ]
  await arrive(pipeline, [...story, ...story, at(20, bot.will('a', 1, { reason: 'shutdown' }))])
  expect(await rows(`${since('ts')}, kind, subject, summary`, 'timeline', 'story')).toEqual([
    [0, 'register', 'a', 'register boot a version 2.1'],
    [2, 'command', 'c1', 'sent nav.mission.start c1'],
    [3, 'task', 't1', 'failed (blocked) navigation t1'],
    [4, 'alarm', 'E1', 'error E1 (Hot)'],
    [9, 'event', 'door', 'door = open'],
    [20, 'offline', 'a', 'offline (shutdown) boot a'],
  ])
})

test('ClickHouse holds a comment on every view and each of its columns', async () => {
  const own = "database = currentDatabase() AND comment = ''"
  const viewNames = "SELECT name FROM system.tables WHERE database = currentDatabase() AND engine = 'View'"
  expect(await pipeline.count(`(${viewNames})`)).toBe(views.length)
  expect(await pipeline.query(`SELECT name FROM system.tables WHERE ${own} AND engine = 'View'`)).toEqual([])
  expect(await pipeline.query(`SELECT name FROM system.columns WHERE ${own} AND table IN (${viewNames})`)).toEqual([])
})

test('a database rebuilt from the raw topic has the same answers', async () => {
  await refresh()
  const copy = `${pipeline.prefix}_copy`
  const { code, stderr } = await pipeline.cli(['replay', '--into', copy])
  expect(code, stderr).toBe(0)
  const read = (database: string) =>
    Promise.all([
      settledHours(database),
      pipeline.query(`SELECT * EXCEPT inserted_at FROM ${database}.timeline ORDER BY ALL`),
      ...['device_sessions', 'sequence_gaps'].map((view) =>
        pipeline.query(`SELECT * FROM ${database}.${view} ORDER BY ALL`),
      ),
    ])
  expect(await read(copy)).toEqual(await read(pipeline.database.name))
})

test('a filter on device or hour reads little of the telemetry behind sequence_gaps', async () => {
  await pipeline.execute(`INSERT INTO stored_telemetry (device_key, device_id, ts, key_ts, received_at, event_id, seq)
    SELECT concat('bulk///', number % 10), toString(number % 10), toDateTime(${T - 30 * DAY} + intDiv(number, 10)) AS t,
      t, t, number, intDiv(number, 10) + (number > 150000) FROM numbers(1000000)`)
  await pipeline.execute(`DELETE FROM ${TOUCHED_HOURS} WHERE device_key LIKE 'bulk%'`)
  const count = (where: string) => pipeline.count(`sequence_gaps WHERE ${where} SETTINGS max_rows_to_read = 350000`)
  expect(await count("device_key = 'bulk///3'")).toBe(1)
  expect(await count(`hour = toDateTime(${T - 30 * DAY + 4 * HOUR})`)).toBe(10)
  expect(await pipeline.count("stored_telemetry FINAL WHERE device_id = '3' SETTINGS max_rows_to_read = 350000")).toBe(
    1e5,
  )
  await expect(count('missing = 1')).rejects.toThrow(/TOO_MANY_ROWS/)
})

describe('over time', () => {
  test('sinks refresh the hours by themselves, several at once', async () => {
    await refresh()
    const before = await settledHours(pipeline.database.name)
    const sinks = [1, 2].map(() => pipeline.spawn(['sink'], { HOURS_REFRESH: '1s' }))
    await arrive(pipeline, drive('unattended', 0, 5))
    await eventually(async () => expect(await hours('distance_m', 'unattended')).toEqual({ 0: 5 }))
    expect((await settledHours(pipeline.database.name)).filter(({ device_id }) => device_id !== 'unattended')).toEqual(
      before,
    )
    expect(sinks.flatMap((sink) => sink.logs(/could not be refreshed/))).toEqual([])
    expect(await Promise.all(sinks.map((sink) => sink.stop()))).toEqual([0, 0])
  })

  test('hours outlive their poses, and a late pose does not empty them', async () => {
    await pipeline.execute(`${setRetention('stored_telemetry', DAY * 1000)} SETTINGS mutations_sync = 1`)
    expect(await pipeline.count("poses WHERE device_id = 'both'")).toBe(0)
    await send(
      { ...record('both', 100, 99), at: Date.now() },
      task('both', 0, 'a', 'running'),
      task('both', 7, 'a', 'completed'),
    )
    expect(await hours('distance_m', 'both')).toEqual({ '-1': 9, 0: 21 })
    expect(await hours('busy_seconds', 'both')).toEqual({ 0: 7 })
  })
})
