import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { iso21423 } from '../../processors/iso21423/index.ts'
import { decodeMessage } from '../../processors/library.ts'
import { action, at, FLOOR, isoRobot } from '../support/iso-robot.ts'

const ID = 'a1b2c3d4-0000-4000-8000-00000000abcd'
const T = Date.UTC(2026, 3, 8, 12)
const bot = isoRobot(ID)

function decode({ topic, payload }, offset = 0) {
  const bytes = Buffer.from(typeof payload === 'string' ? payload : JSON.stringify(payload))
  return decodeMessage({ topic, payload: bytes, offset, receivedAt: T + 5000 })
}
const rowsOf = (message, offset = 0) => decode(message, offset).rows.map(({ table, row }) => ({ table, ...row }))
const idsOf = (message, offset = 0) => rowsOf(message, offset).map(({ event_id }) => event_id)

describe('topics', () => {
  test('a UUID in either case is one device, and its messages are the same', () => {
    const message = bot.on('odometry', T, { pose: at(1, 2) })
    const upper = { ...message, topic: message.topic.replace(ID, ID.toUpperCase()) }
    expect(rowsOf(upper)).toMatchObject([{ device_key: `iso21423///${ID}` }])
    expect(idsOf(upper, 1)).toEqual(idsOf(message))
  })

  test("a request's status may lack the entity type, and the channel holds no id", () => {
    const message = bot.answer('q', T, 1, 'ACCEPTED')
    const [command] = rowsOf({ ...message, topic: message.topic.replace('/IMR', '') })
    expect(command).toMatchObject({ device_id: ID, command_id: 'q', channel: 'request/status' })
  })

  test.each([`/ISO_21423/v1/DOOR/${ID}/hinge`, `/ISO_21423/v2/IMR/${ID}/status`, `/ISO_21423/v1/IMR/${ID}/request`])(
    '%s is kept undecoded',
    (topic) => expect(rowsOf({ topic, payload: '{}' })).toMatchObject([{ table: 'other_messages', topic }]),
  )

  test.each(iso21423.topics.map(({ topic }) => topic.replace(/[{}]/g, '')))('%s takes any payload', async (topic) => {
    expect(decode({ topic, payload: '' })).toMatchObject({ kind: 'ignore', reason: 'retained_erased' })
    const names =
      `details states pose locationPoint x y values globalPlan globalPath localTrajectory controlPoints knots
      degree status detailStatuses softwareVersions batterySoc id timestamp`.split(/\s+/)
    const values = [fc.constantFrom(null, true, 'SUCCEEDED', 0, 2, 0.5)]
    const payloads = fc.object({ key: fc.constantFrom(...names), values, maxKeys: 12, maxDepth: 3 })
    const check = (payload) => decode({ topic, payload }).reason !== 'decoder_failed'
    await fc.assert(fc.property(payloads, check), { seed: 1, numRuns: 60 })
  })
})

describe('presence', () => {
  test('a status is stored once, but shows at each arrival that the robot is online', () => {
    const message = bot.status(T, 'IDLE', 'MODE_AUTO')
    expect(rowsOf(message)).toMatchObject([
      { kind: 'online', ts: T + 5000, health: '["IDLE","MODE_AUTO"]', device_type: 'IMR' },
      { table: 'telemetry', stream: 'status', ts: T },
    ])
    expect(idsOf(message, 1).map((id, index) => id === idsOf(message)[index])).toEqual([false, true])
  })

  test("the draft's other spellings", () => {
    const payload = { id: ID.toUpperCase(), timestamp: '2026-04-08T14:00:00,250+02:00', operatingStates: ['OFFLINE'] }
    expect(rowsOf(bot.raw('status', payload))[0]).toMatchObject({ kind: 'offline', device_ts: T + 250, ts: T + 5000 })
    expect(rowsOf(bot.raw('disconnection', '"states":["LOST_CONNECTION"]'))).toMatchObject([{ reason: 'last_will' }])
    expect(rowsOf(bot.raw('activeRequestStatus', '[]'))).toMatchObject([{ stream: 'activeRequestsStatus' }])
  })

  test('an identity, also with no details', () => {
    expect(rowsOf(bot.identity(T))).toMatchObject([{ kind: 'register', model: 'L300', sw_version: 'nav 2.4' }])
    expect(rowsOf(bot.on('identity', T, {}))).toMatchObject([{ kind: 'register', model: '' }])
  })
})

test('readings', () => {
  const pose = { ...at(1.5, -2), orientation: { yaw: 0.5 } }
  expect(rowsOf(bot.on('odometry', T, { pose }))).toMatchObject([{ x: 1.5, y: -2, yaw: 0.5, frame_id: FLOOR }])
  const battery = { batterySoc: 0, batteryHealth: 'UNKNOWN', batteryChargingState: 'NOT_CHARGING', batteryVoltage: 48 }
  expect(rowsOf(bot.on('batteryStatus', T, battery))).toMatchObject([
    { soc: 0, health: '', charging_state: 'not_charging', voltage: 48, current: null },
  ])
  expect(rowsOf(bot.on('footprint', T, { height: 1 }))).toMatchObject([{ stream: 'footprint' }])
  expect(rowsOf(bot.raw('customData', '{"values":{"a":"7","__proto__":true,"n":9007199254740993}}'))).toMatchObject([
    { key: 'a', number: 7, device_ts: null },
    { key: '__proto__', boolean: true },
    { key: 'n', value: '9007199254740993' },
  ])
})

describe('paths', () => {
  const curve = (globalPath) => bot.on('globalPath', T, { globalPath })

  test('a plan has a row for each floor, and an empty one clears the path', () => {
    const globalPlan = [at(0, 0), at(1, 0), at(1, 0, 'upstairs')]
    expect(rowsOf(bot.on('globalPlan', T, { globalPlan }))).toMatchObject([
      { path_id: 'globalPlan', xs: [0, 1], frame_id: FLOOR },
      { xs: [1], frame_id: 'upstairs' },
      { table: 'telemetry' },
    ])
    expect(rowsOf(bot.on('localTrajectory', T, { localTrajectory: [] }))).toMatchObject([{ xs: [], ys: [] }])
  })

  test('a NURBS half circle gives points on the circle', () => {
    const corner = (x, y) => ({ ...at(x, y), weight: Math.SQRT1_2 })
    const controlPoints = [at(1, 0), corner(1, 1), at(0, 1), corner(-1, 1), at(-1, 0)]
    const [{ xs, ys }] = rowsOf(curve({ degree: 2, controlPoints, knots: [0, 0, 0, 0.5, 0.5, 1, 1, 1] }))
    expect([xs.length, xs[0], xs.at(-1)]).toEqual([33, 1, -1])
    for (const [index, x] of xs.entries()) expect(Math.hypot(x, ys[index])).toBeCloseTo(1, 12)
  })

  test('a uniform cubic passes its control points by the known weights', () => {
    const controlPoints = [at(0, 0), at(1, 6), at(2, 0), at(3, 0)]
    const [{ xs, ys }] = rowsOf(curve({ degree: 3, controlPoints, knots: [0, 1, 2, 3, 4, 5, 6, 7] }))
    expect([xs[0], ys[0], xs.at(-1), ys.at(-1)]).toEqual([1, 4, 2, 1].map((value) => expect.closeTo(value)))
  })

  test.each([[[0, 1]], [[0, 0, 1, 0, 1, 1]], [[0, 0, 0, 0, 0, 0]], [[0, 0, 0, 1, 1, null]]])('knots %j', (knots) => {
    const controlPoints = [at(0, 0), at(1, 1), at(2, 0)]
    expect(decode(curve({ degree: 2, controlPoints, knots }))).toMatchObject({ reason: 'invalid_field' })
  })
})

describe('requests', () => {
  test.each([
    ['RECEIVED', [action('RECEIVED')], 'received', 'pending', 0],
    ['EXECUTED', [action('SUCCEEDED'), action('EXECUTING')], 'running', 'running', 50],
    ['RECOVERY', [action('ABORTED')], 'running', 'stopping', 0],
    ['SUCCEEDED', [], 'succeeded', 'completed', 100],
    ['CANCELED', [action('CANCELED')], 'cancelled', 'cancelled', 0],
    ['ABORTED', [action('ABORTED', { reason: 'MALFORMED_REQUEST' })], 'rejected', 'failed', 0],
    [
      'ABORTED',
      [action('SUCCEEDED', { reason: 'OK' }), action('ABORTED', { reason: 'REJECTED' })],
      'failed',
      'failed',
      50,
    ],
    ['NAPPING', [], 'NAPPING', 'NAPPING', null],
  ])('%s with %j', (word, actions, command, task, progress_percent) => {
    expect(rowsOf(bot.answer('q', T, 1, word, actions))).toMatchObject([
      { table: 'command_events', status: command, robot_task_id: 'q' },
      { table: 'task_events', status: task, progress_percent, command_id: 'q' },
    ])
  })

  test('a counter that starts again hides no status', () => {
    const answers = [
      bot.answer('q', T, 1, 'EXECUTING'),
      bot.answer('q', T + 1, 1, 'EXECUTING'),
      bot.answer('p', T, 1, 'EXECUTING'),
    ]
    expect(new Set(answers.map((message) => idsOf(message)[0])).size).toBe(3)
  })
})

test.each([
  ['status', { states: 'IDLE' }, 'invalid_field'],
  ['status', { entityId: FLOOR, states: [] }, 'device_mismatch'],
  ['identity', { id: FLOOR }, 'device_mismatch'],
  ['odometry', { pose: {} }, 'invalid_field'],
  ['batteryStatus', { batterySoc: 87 }, 'invalid_field'],
  ['globalPlan', { globalPlan: [{}] }, 'invalid_field'],
  ['customData', { values: [] }, 'invalid_field'],
  ['request/q', {}, 'invalid_field'],
  ['request/q/status', {}, 'invalid_field'],
  ['activeRequestsStatus', {}, 'malformed_json'],
  ['odometry', '{"pose":', 'malformed_json'],
])('%s with %j is a dead letter', (resource, payload, reason) => {
  expect(decode(bot.raw(resource, payload))).toMatchObject({ kind: 'reject', reason })
})
