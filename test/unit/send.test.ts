import { describe, expect, test } from 'vitest'
import { commandListing } from '../../control/send/listing.ts'
import { orsusTypes } from '../../control/send/orsus-types.ts'
import { prepareCommand } from '../../control/send/prepare.ts'
import { decodeMessage } from '../../processors/library.ts'

const ORSUS = 'orsus/eu/acme/amr-7'
const ORO = 'oro///bot'
const prepare = (type: string, params: object, options = {}, device = ORSUS) =>
  prepareCommand(device, type, JSON.stringify(params), options)

const inScene = { scene_name: 'hall', map_revision: 'r3' }
const stream = {
  alias: 'front',
  uri: 'srt://ingest.example:9000?passphrase=hunter2',
  stream_id: 's',
  passphrase: 'hunter2',
}
const media = { session_id: 'm', expires_at_unix: 1_800_000_000 }
const edit = { map_id: 'm', local_instance_id: 'l', scene_name: 'hall', expected_release_id: 'e', base_digest: 'd' }

const VALID = {
  'nav.container_start': { scene_name: 'hall', use_relocalization: true },
  'nav.start_navigation': { x: 0, y: 1.5 },
  'nav.mission.start': { mode: 'single_point', x: 3.2, y: 1.5, theta: 0, frame_id: 'map' },
  'nav.relocalization.set': { enabled: false },
  'nav.relocalization.pose.set': { x: 1, y: 2, z: 0 },
  'nav.params.get': { names: ['max_vel'] },
  'nav.params.save': { values: { max_vel: 1.2 } },
  'service.scan.set': { enabled: true },
  'service.motion.set': { enabled: false },
  'telemetry.pose.set': { enabled: true, interval_ms: 500 },
  'mapping.start': { scene_name: 'hall' },
  'mapping.finish': { expected_robot_task_id: 't', expected_runtime_instance_id: 'i' },
  'nav.landmark.save': { ...inScene, name: 'dock', kind: 'point', points: [{ x: 0, y: 0 }] },
  'nav.landmark.delete': { ...inScene, landmark_id: 'l', expected_revision: 2 },
  'nav.artifact.rebind': { ...inScene, artifact_type: 'route', artifact_id: 'a' },
  'map.edit.apply': { ...edit, pgm_sha256: 'ab', pgm_size: 10 },
  'media.stream.start': { ...media, streams: [stream] },
  'media.stream.renew': media,
  'media.stream.stop': { session_id: 'm' },
  'device.identity.prove': { challenge: 'c' },
}

describe('Orsus', () => {
  test('each of the 29 types makes a command that expires and that the decoder reads', () => {
    expect(Object.keys(orsusTypes)).toHaveLength(29)
    for (const type of Object.keys(orsusTypes)) {
      const command = prepare(type, VALID[type] ?? {})
      const { row } = decodeMessage(command).rows[0]
      expect(row).toMatchObject({
        device_key: ORSUS,
        command_id: command.commandId,
        command_type: type,
        status: 'sent',
      })
      expect(row.expires_at - row.device_ts).toBe(30_000)
    }
  })

  test.each([
    ['nav.start_navigation', { x: 1 }, 'params.y: expected number, but it is missing'],
    ['nav.start_navigation', { x: '1', y: 2 }, 'params.x: expected number'],
    ['nav.mission.start', { mode: 'route' }, 'params.mode'],
    ['nav.mission.start', { mode: 'path', waypoints: [{ x: 1, y: 2 }] }, 'params.waypoints'],
    ['nav.mission.start', { mode: 'path', waypoints: [{ x: 1, y: 2 }, { x: 1 }] }, 'params.waypoints.1.y'],
    ['nav.relocalization.set', { enable: true }, 'params.enable is unknown'],
    ['nav.params.get', { names: Array(65).fill('a') }, 'params.names'],
    ['nav.params.save', { values: {} }, 'params.values'],
    ['service.motion.set', { enabled: true }, 'params.adapter_type'],
    ['telemetry.pose.set', { enabled: true, interval_ms: 499 }, 'params.interval_ms'],
    ['mapping.finish', { ...VALID['mapping.finish'], force: true }, 'params.force'],
    ['media.stream.renew', { ...media, expires_at_unix: 1.8e12 }, 'params.expires_at_unix: expected seconds'],
    ['media.stream.start', { ...media, streams: Array(9).fill(stream) }, 'params.streams'],
    ['task.cancel_current', { now: true }, 'params.now'],
    ['nav_goal', {}, 'no command of orsus'],
    ['constructor', {}, 'no command of orsus'],
  ])('%s with %j is refused', (type, params, named) => {
    expect(() => prepare(type, params)).toThrow(named)
  })

  test.each(['orsus/eu/+/a', 'orsus/eu/acme/#', 'orsus/eu/acme/a/b', 'oro/bot', 'oro//bot', 'iso21423///x'])(
    'the key %s is refused',
    (key) => {
      expect(() => prepare('ping', {}, {}, key)).toThrow('The device key must be')
    },
  )

  test('numbers go out as written, and secrets go out but are not shown', () => {
    const params = '{"values":{"a":1.0,"b":9007199254740993}}'
    expect(prepareCommand(ORSUS, 'nav.params.save', params, {}).payload.toString()).toContain(params)
    const { payload, shown } = prepare('media.stream.start', VALID['media.stream.start'])
    expect([payload.includes('hunter2'), shown.includes('hunter2')]).toEqual([true, false])
  })

  test("a task that ends before the result names it still ends the wait, and another task's end does not", () => {
    const { read, answerTopics } = prepare(
      'nav.start_navigation',
      { x: 1, y: 2 },
      { commandId: 'c', waitForTask: true },
    )
    const hear = (topic: number, message: object) => read(answerTopics[topic], Buffer.from(JSON.stringify(message)))
    expect(hear(1, { task_id: 'other', status: 'completed' })).toEqual([])
    expect(hear(1, { task_id: 't', status: 'failed' })).toEqual([])
    expect(hear(0, { command_id: 'other', status: 'failed' })).toEqual([])
    expect(hear(0, { command_id: 'c', status: 'succeeded', robot_task_id: 't' })).toMatchObject([
      { about: 'command', outcome: undefined },
      { about: 'task', task_id: 't', outcome: 'failed' },
    ])
  })
})

describe('ORO', () => {
  test.each([
    ['nav_goal', { x: 1.5, y: 2, theta: 0.25 }],
    ['cancel_navigation', {}],
    ['set_pose', { x: 0, y: -1, theta: 0 }],
    ['ping', {}],
    ['get_state', {}],
    ['load_module', { module_name: 'RosImageAgentlet', runlevel: 10 }],
    ['unload_module', { module_name: 'RosImageAgentlet' }],
    ['script', { file_name: 'dock.sh', args: ['2'] }],
    ['ros_message', { cmd: 'beep' }],
  ])('%s decodes to its type, its parameters and its id', (type, params) => {
    const command = prepare(type, params, {}, ORO)
    const { row } = decodeMessage(command).rows[0]
    expect(row).toMatchObject({ command_type: type, command_id: command.commandId ?? '' })
    expect(JSON.parse(row.params)).toMatchObject(params)
  })

  test('a map hash keeps its 64 bits, and a bar cannot add a field', () => {
    const request = prepare('map_request', { label: 'map', data_hash: '-9007199254740993' }, {}, ORO)
    expect(decodeMessage(request).rows[0].row.params).toBe('{"label":"map","data_hash":-9007199254740993}')
    expect(() => prepare('load_module', { module_name: 'a|10' }, {}, ORO)).toThrow('params.module_name')
  })
})

test('the listing shows optional fields, ranges and each form', () => {
  const paramsOf = (name: string) => commandListing().flatMap(({ type, params }) => (type === name ? params : []))
  expect(paramsOf('telemetry.pose.set')).toEqual(['{enabled: boolean, interval_ms?: integer(500..5000)}'])
  expect(paramsOf('nav.mission.start')).toHaveLength(3)
})
