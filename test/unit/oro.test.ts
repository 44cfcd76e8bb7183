import { describe, expect, test } from 'vitest'
import { typeValue } from '../../processors/key-values.ts'
import { oro } from '../../processors/oro/index.ts'
import { LASER_CONFIG, subtopics } from '../../processors/oro/subtopics.ts'
import * as pb from '../../proto/oro/messages.ts'
import { FROM_ROBOT, TO_ROBOT } from '../../proto/oro/topics.ts'
import { tables } from '../../proto/records/index.ts'
import { decodeOro, oroRows } from '../support/oro.ts'
import { commandExamples, oroExamples, T } from '../support/oro-examples.ts'

const listedName = (subtopic) => (subtopic === 'ros/loc/config/0' ? LASER_CONFIG : subtopic)

describe('topics', () => {
  test.each(oroExamples)('$subtopic (%#)', ({ subtopic, payload, rows }) => {
    const expected = Object.entries(rows).flatMap(([view, list]) => list.map((values) => ({ view, ...values })))
    expect(oroRows(subtopic, payload)).toMatchObject(expected)
    expect(subtopics.find(({ name }) => name === listedName(subtopic)).views).toEqual(
      expect.arrayContaining(Object.keys(rows)),
    )
  })

  test('each has a decoder and an example, and names views that exist', () => {
    const names = subtopics.map(({ name }) => name)
    expect(names).toEqual(expect.arrayContaining([...Object.values(FROM_ROBOT), ...Object.values(TO_ROBOT)]))
    expect(new Set(oroExamples.map(({ subtopic }) => listedName(subtopic)))).toEqual(new Set(names))
    const views = tables.flatMap((table) => table.views.map(({ name }) => name))
    expect(views).toEqual(expect.arrayContaining(oro.topics.flatMap((topic) => topic.views)))
  })

  test('a topic names a robot and a channel, or neither', () => {
    expect(oro.address(`r/仓 "1"%/ros/loc/pose`)).toMatchObject({ device_id: '仓 "1"%', channel: 'ros/loc/pose' })
    for (const topic of ['robots/a/state', 'sys/a/b/c/uplink', 'systems']) expect(oro.address(topic)).toBeUndefined()
    for (const topic of ['system/stats', 'system', 'r', 'r/bot', 'r//state'])
      expect(oro.address(topic).device_id).toBe('')
    for (const topic of ['system/stats', 'r//state', 'r/bot/__proto__', 'r/bot/ros/loc/config/0/1']) {
      expect(oro.decoderFor(oro.address(topic), topic)).toBeUndefined()
    }
  })

  test('an empty payload erases a retained message, except where it is a message', () => {
    const withRows = subtopics.map(({ name }) => name).filter((name) => decodeOro(name, '').kind !== 'ignore')
    expect(withRows).toEqual(['ros/odometry/data', 'ros/teleop/go', 'ros/nav/goal_to_current_pose'])
    expect(decodeOro('ros/loc/map2', '')).toEqual({ kind: 'ignore', reason: 'retained_erased' })
  })
})

test.each([
  ['1|KEY|4.22.0.ros2', { kind: 'online', sender: 'robot', sw_version: '4.22.0.ros2', hostname: '' }],
  ['1|KEY', { kind: 'online', sender: 'robot', sw_version: '' }],
  ['0|KEY|3.2.0.edgesdk_py|bot-1', { kind: 'offline', sender: 'robot', reason: 'reported', hostname: 'bot-1' }],
  ['0|KEY', { kind: 'offline', sender: 'will', reason: 'last_will' }],
])('the state %s', (payload, expected) => {
  expect(oroRows('state', payload)).toMatchObject([{ ...expected, identity: 'receipt', time: null }])
})

describe('identity', () => {
  const stamps = (subtopic, payload) => oroRows(subtopic, payload).map(({ time, identity }) => [time, identity])

  test('one time in a message identifies all its rows by content', () => {
    const timed = [
      [null, 'content'],
      [T, 'content'],
    ]
    const entries = [{}, { ts: T }]
    expect(stamps('ros/loc/pose', pb.PoseMessage.encode({ poses: entries }))).toEqual(timed)
    expect(stamps('ros/loc/path', pb.PathDataMessage.encode({ paths: entries }))).toEqual(timed)
    expect(stamps('custom', pb.CustomDataMessage.encode({ key_value_payload: { pairs: entries } }))).toEqual(timed)
  })

  test('a message with no time is identified by its receipt', () => {
    expect(stamps('ros/loc/data2', pb.LocationAndPoseMessage.encode({ pos_x: 1 }))).toEqual([[null, 'receipt']])
    expect(stamps('custom', pb.CustomDataMessage.encode({ key_value_payload: { pairs: [{ key: 'a' }] } }))).toEqual([
      [null, 'receipt'],
    ])
  })

  test('a laser configuration is dated in seconds or in milliseconds', () => {
    for (const ts of [T, T / 1000])
      expect(stamps('ros/loc/config/7', `${ts}|0|0|0|0|1|0|1|2`)).toEqual([[T, 'content']])
  })
})

describe('paths', () => {
  test('deltas scale by any power of two', () => {
    const xs = { anchor: 2000, exponent: -4, deltas: [-125, -62, 188] }
    const ys = { anchor: 3, exponent: 40, deltas: [0, 256, 0] }
    const payload = pb.PathDataMessage.encode({ ts: T, paths: [{ encoding_version: 1, encoded_points: { xs, ys } }] })
    expect(oroRows('ros/loc/path', payload)).toMatchObject([{ time: T, xs: [0, 1008, 5008], ys: [3, 3 + 2 ** -32, 3] }])
  })

  test('a cleared path and the path of an old agent are rows', () => {
    const payload = pb.PathDataMessage.encode({ ts: T, points: [{ x: 1 }], paths: [{ path_id: 'local' }] })
    expect(oroRows('ros/loc/path', payload)).toMatchObject([
      { path_id: 'local', xs: [] },
      { path_id: '', xs: [1], ys: [0] },
    ])
  })
})

test.each([
  ['"auto"', 'auto', 'text', null],
  ['auto', 'auto', 'text', null],
  ['"42"', '42', 'text', null],
  ['42', '42', 'number', 42],
  [' 0.5 ', ' 0.5 ', 'number', 0.5],
  ['1e-07', '1e-07', 'number', 1e-7],
  ['1e400', '1e400', 'number', null],
  ['9007199254740992', '9007199254740992', 'number', 2 ** 53],
  ['9007199254740993', '9007199254740993', 'number', null],
  ['NaN', 'NaN', 'number', Number.NaN],
  ['-Infinity', '-Infinity', 'number', Number.NEGATIVE_INFINITY],
  ['', '', 'text', null],
  [' ', ' ', 'text', null],
  ['007', '007', 'text', null],
  ['0x10', '0x10', 'text', null],
  ['null', 'null', 'null', null],
  ['FALSE', 'FALSE', 'boolean', null],
  ['{"k": [NaN]}', '{"k": [NaN]}', 'json', null],
  ['[broken', '[broken', 'text', null],
  ['"\\u00e9\\"x"', 'é"x', 'text', null],
  ['é"x', 'é"x', 'text', null],
  ['"NaN"', 'NaN', 'text', null],
  ['"a" or "b"', '"a" or "b"', 'text', null],
  ['"\\ud800"', '\ufffd', 'text', null],
])('the value %j', (raw, value, value_type, number) => {
  expect(typeValue(raw)).toEqual({ value, value_type, number, boolean: value_type === 'boolean' ? false : null })
})

describe('missions', () => {
  function report(value, ts = 0) {
    const pair = { key: 'mission_tracking', value: typeof value === 'string' ? value : JSON.stringify(value) }
    const list = oroRows('custom', pb.CustomDataMessage.encode({ ts, key_value_payload: { pairs: [pair] } }))
    expect(list[0].view).toBe('key_values')
    return list[1]
  }

  test.each([
    [{ state: 'Starting', inProgress: false }, 'pending'],
    [{ state: 'Executing', inProgress: true }, 'running'],
    [{ state: 'Completed', status: 'OK', endTs: T }, 'completed'],
    [{ state: 'Aborted', status: 'Error', endTs: T }, 'failed'],
    [{ state: 'Canceled', status: 'Error', endTs: T }, 'cancelled'],
    [{ state: 'Lifting', inProgress: true }, 'running'],
    [{ state: 'Paused', inProgress: false }, 'Paused'],
    [{ state: 'Stuck', status: 'error', endTs: T }, 'failed'],
    [{ state: 'constructor' }, 'constructor'],
    [{ inProgress: false, endTs: T }, 'completed'],
    [{ completedPercent: 0.5 }, null],
  ])('%j is %s', (fields, status) => {
    expect(report({ missionId: 'm', ...fields }).status).toBe(status)
  })

  test('a report is dated by its arrival, and the last one by its end', () => {
    const running = {
      missionId: 7,
      state: 'Executing',
      startTs: T,
      completedPercent: 0.07,
      currentTaskId: '1',
      tasks: [],
    }
    expect(report(running)).toMatchObject({
      task_id: '7',
      time: null,
      identity: 'receipt',
      started_at: T,
      progress_percent: 7,
      result: null,
      progress_detail: '{"currentTaskId":"1","tasks":[]}',
    })
    expect(report(running, T + 1)).toMatchObject({ time: T + 1, identity: 'content' })
    expect(report({ ...running, state: 'Canceled', endTs: T + 5, completedPercent: -0.5 })).toMatchObject({
      time: T + 5,
      progress_percent: 0,
    })
  })

  test("Python's NaN and a report encoded twice are read, and anything else stays a key/value", () => {
    expect(report('{"missionId": "NaN", "state": "Completed", "data": {"a": NaN}}')).toMatchObject({
      task_id: 'NaN',
      result: '{"a": null}',
    })
    expect(report(JSON.stringify('{"missionId":"m"}')).task_id).toBe('m')
    for (const value of ['{"missionId":', '[]', '{}', 'idle']) expect(report(value)).toBeUndefined()
  })
})

describe('commands', () => {
  const only = (subtopic, payload) => oroRows(subtopic, payload)[0]
  const answers = (answer, sent) =>
    answer.command_id ? answer.command_id === sent.command_id : sent.reply_keys.includes(answer.reply_to)
  const status = (fields) => only('custom_command/script/status', pb.CustomScriptStatusMessage.encode(fields))
  const script = (fields) => only('custom_command/script/command', pb.CustomScriptCommandMessage.encode(fields))

  test.each([
    ['replaces', (payload) => payload.toString()],
    ['drops', (payload) => payload.toString().replaceAll('\ufffd', '')],
  ])('the echo of a robot that %s bad bytes answers its own command and no other', (_how, asText) => {
    const sent = commandExamples.map(({ subtopic, payload }) => only(subtopic, payload))
    expect(sent.every(({ sender }) => sender === 'cloud')).toBe(true)
    for (const [index, { subtopic, payload }] of commandExamples.entries()) {
      const echo = only(
        'echo',
        pb.Echo.encode({ time_stamp: T, topic: `r/bot/${subtopic}`, string_payload: asText(payload) }),
      )
      expect(sent.filter((command) => answers(echo, command))).toEqual([sent[index]])
      expect(echo).toMatchObject({ status: 'accepted', sender: 'robot', command_type: sent[index].command_type })
    }
  })

  test('a counter that starts again names a new command', () => {
    const [first, second] = [T, T + 1].map((ts) => only('ros/loc/nav_goal', `1|${ts}|0|0|0`))
    expect(first.command_id).not.toBe(second.command_id)
  })

  test('a status answers a goal by its counter, and a script by its execution id or else its name', () => {
    const sent = [
      only('ros/loc/nav_goal', `8|${T}|0|0|0`),
      script({ ts: T, file_name: 'a.sh', execution_id: 'aB3xYz' }),
      script({ ts: T, file_name: 'a.sh', execution_id: '123456' }),
      script({ ts: T, file_name: 'a.sh' }),
    ]
    const statuses = [
      status({ file_name: 'navGoal', execution_id: '8' }),
      status({ file_name: 'a.sh -x', execution_id: 'aB3xYz' }),
      status({ file_name: 'a.sh -x', execution_id: '123456' }),
      status({ file_name: 'a.sh -x' }),
    ]
    expect(statuses.map((answer) => sent.filter((command) => answers(answer, command)))).toEqual(
      sent.map((one) => [one]),
    )
  })

  test.each([
    ['file created', 'accepted'],
    ['running', 'running'],
    ['Finished', 'succeeded'],
    ['aborted', 'failed'],
    ['unable to create file', 'failed'],
    ['paused', 'paused'],
  ])('a script that is %s is %s', (execution_status, expected) => {
    expect(status({ execution_status }).status).toBe(expected)
  })

  test('a held joystick sends the same bytes again, and each counts', () => {
    expect(only('ros/teleop/go', pb.TeleopGoCommand.encode({ ts_hint: T })).identity).toBe('receipt')
  })
})
