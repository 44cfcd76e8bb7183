import { fileURLToPath } from 'node:url'
import protobuf from 'protobufjs'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { CustomScriptStatusMessage, Echo } from '../../proto/oro/messages.ts'
import { tables } from '../../proto/records/index.ts'
import { eventually } from '../support/eventually.ts'
import { oroExamples, T } from '../support/oro-examples.ts'
import { type Pipeline, startPipeline } from '../support/pipeline.ts'
import { inorbitPython, runTool } from '../support/tools.ts'

const API_KEY = 'example-api-key'
const INF = Number.POSITIVE_INFINITY
const local = (path) => fileURLToPath(new URL(path, import.meta.url))

const goalStatus = (ts, execution_status) => [
  'custom_command/script/status',
  CustomScriptStatusMessage.encode({ ts, file_name: 'navGoal', execution_id: '1', execution_status }),
]
const acrossRestart = [
  goalStatus(T, 'finished'),
  ['ros/loc/nav_goal', `1|${T + 1}|0|0|0`],
  goalStatus(T + 2, 'aborted'),
  ['in_cmd', '2|'],
  ['ros/loc/nav_goal', `1|${T + 3}|0|0|0`],
  goalStatus(T + 4, 'finished'),
  ['in_cmd', '2|'],
  ['echo', Echo.encode({ time_stamp: T + 5, topic: 'r/restarts/in_cmd', string_payload: '2|' })],
]

let pipeline: Pipeline
let sdk: { png: string; dataHash: number; schema: Record<string, object> }

beforeAll(async () => {
  const [python] = await Promise.all([inorbitPython(), startPipeline().then((started) => (pipeline = started))])
  await pipeline.publish(
    oroExamples.map(({ subtopic, payload }, index) => ({ topic: `r/example ${index}/${subtopic}`, payload })),
    acrossRestart.map(([subtopic, payload]) => ({ topic: `r/restarts/${subtopic}`, payload })),
    { topic: 'system/notice', payload: 'hello' },
    { topic: 'r/odd/ros/map', payload: 'old format' },
    { topic: 'r/odd/state', payload: `online ${API_KEY}` },
  )
  const { hostname, port } = new URL(pipeline.env.MQTT_URL)
  sdk = JSON.parse(String(await runTool(python, [local('../support/oro-sdk.py'), hostname, port, API_KEY])))
  await eventually(async () => expect(await pipeline.count("device_events WHERE reason = 'last_will'")).toBe(1))
  await pipeline.settled()
})
afterAll(() => pipeline?.stop())

/** Values as ClickHouse prints them in JSON, where only text can hold bytes, long integers and infinities. */
function printed(value) {
  if (Buffer.isBuffer(value)) return value.toString('hex').toUpperCase()
  if (typeof value === 'number' && !Number.isFinite(value)) return String(value).toLowerCase().replace('inity', '')
  if (typeof value === 'number' || typeof value === 'bigint') return String(value)
  if (Array.isArray(value)) return value.map(printed)
  if (value === null || typeof value !== 'object') return value
  return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, printed(member)]))
}

function selectColumn(view, name) {
  if (name === 'time') return 'toUnixTimestamp64Milli(device_ts)'
  const { sql, avro } = tables.find(({ views }) => views.some((one) => one.name === view)).columns[name]
  if (avro === 'bytes') return `hex(${name})`
  if (sql.includes('DateTime64')) return `toUnixTimestamp64Milli(${name})`
  return sql === 'Float32' ? `toFloat64(${name})` : name
}

/** The device has exactly these rows in the view, in any order. */
async function expectRows(view, device, expected, where = '1') {
  const names = [...new Set(expected.flatMap(Object.keys))]
  const columns = names.map((name) => `${selectColumn(view, name)} AS _${name}`)
  const sql = `SELECT ${columns} FROM ${view} WHERE device_key = {key:String} AND ${where}`
  const settings = { output_format_json_quote_denormals: 1, output_format_json_quote_64bit_integers: 1 }
  const found = await pipeline.database.rows(sql, pipeline.patience, { params: { key: `oro///${device}` }, settings })
  const rows = found.map((row) => Object.fromEntries(names.map((name) => [name, printed(row[`_${name}`])])))
  expect(rows).toHaveLength(expected.length)
  expect(rows).toEqual(expect.arrayContaining(expected.map((row) => expect.objectContaining(printed(row)))))
}

const commandsOf = (device) =>
  pipeline.query(
    `SELECT any(command_type) AS command_type, arraySort(groupArray(status)) AS statuses FROM command_events
     WHERE device_id = {device:String} GROUP BY command_id ORDER BY command_type, statuses`,
    { device },
  )

test.each(oroExamples.map((example, index) => ({ ...example, index })))(
  '$subtopic lands in its views ($index)',
  async ({ rows, index }) => {
    for (const [view, expected] of Object.entries(rows)) await expectRows(view, `example ${index}`, expected)
  },
)

test('topics with no robot or no decoder are kept, and only the malformed state is a dead letter', async () => {
  const others = "SELECT device_id, payload FROM other_messages WHERE topic IN ('system/notice', 'r/odd/ros/map')"
  expect(await pipeline.query(`${others} ORDER BY device_id`)).toEqual([
    { device_id: '', payload: 'hello' },
    { device_id: 'odd', payload: 'old format' },
  ])
  expect(await pipeline.query('SELECT topic, reason, payload FROM dead_letters')).toEqual([
    { topic: 'r/odd/state', reason: 'malformed_text', payload: '***' },
  ])
})

test('a counter that restarts does not mix up commands, and an answer to no command stands alone', async () => {
  expect(await commandsOf('restarts')).toEqual(
    [
      ['nav_goal', 'failed', 'sent'],
      ['nav_goal', 'sent', 'succeeded'],
      ['nav_goal', 'succeeded'],
      ['ping', 'accepted', 'sent'],
      ['ping', 'sent'],
    ].map(([command_type, ...statuses]) => ({ command_type, statuses })),
  )
})

test('no raw record holds the API key', async () => {
  const records = await pipeline.records('raw')
  expect(records.filter(({ key }) => key.endsWith('/state')).length).toBeGreaterThan(5)
  expect(records.filter(({ value }) => value?.includes(API_KEY))).toEqual([])
})

describe('the Python SDK', () => {
  test('has the same schema', () => {
    const files = ['system', 'motion', 'custom', 'monitoring', 'files', 'commands']
    const root = new protobuf.Root().loadSync(
      files.map((name) => local(`../../proto/oro/${name}.proto`)),
      { keepCase: true },
    )
    // The numbers that descriptor.proto gives to types.
    const scalars = {
      double: 1,
      float: 2,
      int64: 3,
      int32: 5,
      bool: 8,
      string: 9,
      bytes: 12,
      uint32: 13,
      Nav2DWaypointFrame: 14,
      sint32: 17,
    }
    const types = root.lookup('oro').nestedArray.filter((type) => type instanceof protobuf.Type)
    for (const { name, fieldsArray } of types) {
      const described = fieldsArray.map(({ name, id, type, map }) => {
        if (map) return [name, [id, 11, expect.stringMatching(/Entry$/)]]
        return [name, type in scalars ? [id, scalars[type], null] : [id, 11, type]]
      })
      expect(sdk.schema[name], name).toEqual(Object.fromEntries(described))
    }
  })

  test('comes online, leaves, and is lost', async () => {
    const online = { kind: 'online', sw_version: '3.4.0.edgesdk_py', hostname: 'host-1' }
    const offline = { ...online, kind: 'offline', reason: 'reported' }
    await expectRows('device_events', 'sdk', [online, offline, online, offline])
    await expectRows('device_events', 'sdk-lost', [online, { kind: 'offline', reason: 'last_will' }])
    await expectRows('robot_requests', 'sdk', [{ request: 'resend_modules' }])
  })

  test('publishes poses, lasers, odometry and a path', async () => {
    await expectRows('poses', 'sdk', [
      { time: T, x: 1.5, y: -2.25, yaw: 0.5, frame_id: 'floor 2' },
      { time: T + 1, x: 3, y: 4, frame_id: 'map' },
      { time: T + 2, x: 5, y: 6 },
    ])
    await expectRows('laser_scans', 'sdk', [
      { time: T + 1, laser: '0', ranges: [1.5, INF, INF, 0.25] },
      { time: T + 1, laser: '1', ranges: [INF, 2] },
      { time: T + 2, laser: '0', ranges: [INF, INF, INF, 1] },
    ])
    await expectRows('laser_configs', 'sdk', [
      { laser: '0', x: 0.1, angle_min: -1.5, angle_max: 1.5, range_min: 0.00005, range_max: 12000, beam_count: 4 },
      { laser: '1', yaw: 3, beam_count: 2 },
    ])
    await expectRows('odometry', 'sdk', [
      {
        time: T,
        started_at: T - 60_000,
        linear_distance: 12.5,
        angular_distance: 3,
        linear_speed: 0.5,
        angular_speed: -0.25,
      },
    ])
    await expectRows('paths', 'sdk', [{ time: T, path_id: 'global', xs: [0, 1], ys: [0, 2.5], frame_id: 'map' }])
  })

  test('publishes stats and key/values', async () => {
    await expectRows('system_stats', 'sdk', [{ time: T, cpu_load: 0.25, ram_usage: 0.5, disk_usage: 0.75 }])
    const pairs = [
      { key: 'battery', value: '0.5', number: 0.5, source: '0' },
      { key: 'mode', value: 'é"x', value_type: 'text' },
      { key: 'code', value: '42', number: null },
      { key: 'docked', boolean: true },
      { key: 'none', value_type: 'null', number: null },
      { key: 'nan', number: Number.NaN },
      { key: 'big', value: '9007199254740993', number: null },
      { key: 'object', value: '{"k": [1]}', value_type: 'json', source: '1' },
    ]
    await expectRows('key_values', 'sdk', pairs, "key != 'mission_tracking'")
  })

  test('publishes a camera frame, and a map whose image follows on request', async () => {
    const image = Buffer.from('ffd80080', 'hex')
    await expectRows('images', 'sdk', [{ time: T, source: 'front', width: 2, height: 1, image }])
    const map = { map_id: 'hall', width: 4, height: 3, x: -1, y: 2, resolution: 0.25, data_hash: sdk.dataHash }
    await expectRows('maps', 'sdk', [
      { ...map, time: T, png: Buffer.alloc(0) },
      { ...map, png: Buffer.from(sdk.png, 'hex') },
    ])
  })

  test('runs missions to each ending', async () => {
    await expectRows('task_events', 'sdk', [
      ...['done', 'aborted', 'cancelled'].map((task_id) => ({
        task_id,
        task_type: 'Patrol',
        status: 'running',
        time: null,
      })),
      { task_id: 'done', status: 'completed', progress_percent: 100, result: '{"boxes": 2}' },
      { task_id: 'aborted', status: 'failed', progress_percent: 0 },
      { task_id: 'cancelled', status: 'cancelled' },
    ])
    const timed = "task_events WHERE device_id = 'sdk' AND status != 'running' AND ts = device_ts"
    expect(await pipeline.count(`${timed} AND ts >= started_at + 5`)).toBe(3)
  })

  test('answers commands, and the rows of each share its id', async () => {
    const answers = await commandsOf('sdk')
    expect(answers).toEqual(
      [
        ['map_request', 'accepted', 'sent'],
        ['nav_goal', 'accepted', 'sent', 'succeeded'],
        ['ping', 'accepted', 'sent'],
        ['ros_message', 'accepted', 'sent'],
        ['script', 'accepted', 'failed', 'running', 'sent'],
        ['set_pose', 'accepted', 'sent', 'succeeded'],
      ].map(([command_type, ...statuses]) => ({ command_type, statuses })),
    )
    const failure = { command_id: 'aB3xYz', error_code: '3', message: 'blocked' }
    await expectRows(
      'command_events',
      'sdk',
      [failure],
      "status = 'failed' AND JSONExtractString(data, 'stderr') = 'err'",
    )
  })
})
