import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { orsus } from '../../processors/orsus/index.ts'
import { REJECT_REASONS } from '../../proto/reasons.ts'
import { EXAMPLE_ROOT, EXAMPLE_TIME, orsusExamples } from '../support/orsus-examples.ts'

function bytes(payload) {
  return Buffer.from(typeof payload === 'string' || payload instanceof Uint8Array ? payload : JSON.stringify(payload))
}

function mask(channel, payload) {
  const topic = `${EXAMPLE_ROOT}/${channel}`
  return orsus.maskerFor(orsus.address(topic), topic)?.(bytes(payload)) ?? bytes(payload)
}

function decode(channel, payload) {
  const topic = `${EXAMPLE_ROOT}/${channel}`
  const address = orsus.address(topic)
  return orsus.decoderFor(address, topic)(mask(channel, payload), address, topic)
}

function onlyRow(channel, payload) {
  const { rows } = decode(channel, payload)
  expect(rows).toHaveLength(1)
  const [{ table, values, ...stamp }] = rows
  return { table: table.name, ...values, ...stamp }
}

const changed = (example, changes) => ({ ...JSON.parse(orsusExamples[example]), ...changes })

test('a topic names region, tenant, device and channel', () => {
  expect(orsus.address('sys/eu/acme/r 1/telemetry/odom')).toEqual({
    protocol: 'orsus',
    region: 'eu',
    tenant_id: 'acme',
    device_id: 'r 1',
    channel: 'telemetry/odom',
  })
  expect(orsus.address('sys/eu/acme')).toBeUndefined()
  expect(orsus.address('system/eu/acme/r1/uplink')).toBeUndefined()
  for (const topic of ['sys/eu/acme/r1', 'sys/eu/acme//uplink', 'sys/eu/acme/r1/constructor']) {
    expect(orsus.decoderFor(orsus.address(topic), topic)).toBeUndefined()
  }
})

describe('uplink', () => {
  test('register, heartbeat and offline', () => {
    expect(onlyRow('uplink', orsusExamples.register)).toMatchObject({
      table: 'device_events',
      kind: 'register',
      boot_id: 'b1',
      seq: 1,
      ip: '192.0.2.7',
      sw_version: '2.1.0',
      device_type: 'amr',
      model: 'M1',
      capabilities: '{"cloud_commands":["nav.mission.start"]}',
      time: EXAMPLE_TIME,
    })
    expect(onlyRow('uplink', orsusExamples.heartbeat)).toMatchObject({ kind: 'heartbeat', health: 'ok' })
    expect(onlyRow('uplink', changed('heartbeat', { health: { cpu: 1 } })).health).toBe('{"cpu":1}')
    expect(onlyRow('uplink', orsusExamples.offline)).toMatchObject({
      kind: 'offline',
      reason: 'connection_lost',
      identity: 'receipt',
      sender: 'will',
    })
  })

  test('a heartbeat is its boot, seq and type', () => {
    const identity = (changes) => onlyRow('uplink', changed('heartbeat', changes)).identity
    expect(identity({ ts: '2026-11-14T00:00:00Z', health: 'bad' })).toEqual(identity({}))
    for (const changes of [{ boot_id: 'b2' }, { seq: 3 }, { msg_type: 'register' }]) {
      expect(identity(changes)).not.toEqual(identity({}))
    }
    expect(identity({ boot_id: undefined })).toBe('content')
    expect(identity({ seq: undefined, ts: undefined })).toBe('receipt')
  })

  test('an unknown type is kept', () => {
    expect(onlyRow('uplink', '{"msg_type":"hello"}')).toMatchObject({
      table: 'other_messages',
      payload: Buffer.from('{"msg_type":"hello"}'),
    })
  })
})

describe('commands', () => {
  test('a command is its id', () => {
    const command = onlyRow('downlink', orsusExamples.command)
    expect(command).toMatchObject({
      table: 'command_events',
      command_id: 'cmd-example-001',
      command_type: 'nav.mission.start',
      status: 'sent',
      params: '{"mode":"single_point","x":3.2,"y":1.5,"theta":0.0,"frame_id":"map"}',
      expires_at: EXAMPLE_TIME + 30_000,
      time: EXAMPLE_TIME,
      sender: 'cloud',
    })
    expect(onlyRow('downlink', { command_id: 'cmd-example-001' })).toMatchObject({
      identity: command.identity,
      params: '{}',
      expires_at: null,
    })
  })

  test('a result is its content but for the time', () => {
    const result = onlyRow('uplink', orsusExamples.result)
    expect(result).toMatchObject({
      table: 'command_events',
      status: 'succeeded',
      robot_task_id: 'mission-example-id',
      message: 'navigation mission submitted',
      time: EXAMPLE_TIME + 1000,
    })
    const reordered = Object.fromEntries(Object.entries(changed('result', { ts: '2027-01-01T00:00:00Z' })).reverse())
    expect(onlyRow('uplink', reordered).identity).toEqual(result.identity)
    for (const changes of [{ status: 'running' }, { command_id: 'other' }, { data: { ts: 1 } }]) {
      expect(onlyRow('uplink', changed('result', changes)).identity).not.toEqual(result.identity)
    }
  })

  test('a result needs neither a command nor a type', () => {
    const rejected = '{"command_id":"","status":"rejected","error_code":"invalid_json","data":{"at":1.50}}'
    expect(onlyRow('uplink', rejected)).toMatchObject({
      table: 'command_events',
      command_id: '',
      error_code: 'invalid_json',
      data: '{"at":1.50}',
      identity: 'content',
    })
  })
})

describe('task events and alarms', () => {
  test("the manual's task event", () => {
    const event = onlyRow('task/uplink', orsusExamples.task)
    expect(event).toMatchObject({
      task_id: 'mission-example-id',
      task_type: 'navigation',
      status: 'running',
      progress_percent: 25,
      command_id: null,
      payload: orsusExamples.task,
      time: EXAMPLE_TIME,
      identity: 'content',
    })
    expect(JSON.parse(event.progress_detail).total_units).toBe(4)
  })

  test('what a task event leaves out is null', () => {
    const event = { task_id: 't', status: 'paused', error_msg: '', mapping_result: null, map_edit_result: { ok: true } }
    expect(onlyRow('task/uplink', event)).toMatchObject({
      status: 'paused',
      progress_percent: null,
      error_msg: null,
      result: '{"ok":true}',
      identity: 'receipt',
    })
  })

  test('an alarm with no time is new each time', () => {
    expect(onlyRow('alarm', { code: 17, severity: 'high', msg: '急停', timestamp: 0 })).toMatchObject({
      code: '17',
      level: 'high',
      message: '急停',
      identity: 'receipt',
    })
    expect(onlyRow('alarm', { ts: '2026-11-13T16:00:00+08:00' })).toMatchObject({
      time: EXAMPLE_TIME,
      identity: 'content',
    })
  })
})

describe('telemetry', () => {
  test("the manual's record", () => {
    expect(onlyRow('telemetry/nav_status', orsusExamples.telemetry)).toMatchObject({
      stream: 'nav_status',
      seq: 10,
      schema_version: 'v1',
      payload: '{"status":"navigating","relocalization":"successful","global_relocalization":"idle"}',
      has_pose: false,
      time: EXAMPLE_TIME,
    })
  })

  test('is its stream, seq and time, and its content too while the clock is unset', () => {
    const identity = (changes) => onlyRow('telemetry/nav_status', changed('telemetry', changes)).identity
    expect(identity({ payload: {} })).toEqual({ ...identity({}), holdsTime: true, withContent: false })
    for (const changes of [{ seq: 11 }, { device_ts: EXAMPLE_TIME + 1 }, { stream: 'robot_info' }]) {
      expect(identity(changes)).not.toEqual(identity({}))
    }
    for (const device_ts of [undefined, 0, -1, 5000]) expect(identity({ device_ts }).withContent).toBe(true)
    expect(identity({ seq: undefined })).toBe('content')
  })

  test('keeps every digit', () => {
    const text = '{"payload": {"n": 1.10, "id": 18446744073709551615}, "seq": 9007199254740993}'
    expect(onlyRow('telemetry/new', text)).toMatchObject({
      stream: 'new',
      seq: 9007199254740993n,
      payload: '{"n": 1.10, "id": 18446744073709551615}',
    })
  })

  test('a record with no payload member is stored whole', () => {
    expect(onlyRow('telemetry/pose', '{"x":1,"y":2}')).toMatchObject({ payload: '{"x":1,"y":2}', x: 1, seq: null })
  })

  const ros = { position: { x: 1, y: 2, z: 0 }, orientation: { x: 0, y: 0, z: Math.sin(0.25), w: Math.cos(0.25) } }
  test.each([
    [{ x: 1, y: 2, theta: 0.5, frame_id: 'map' }, 0.5, 'map'],
    [{ x: 1, y: 2, yaw: 0 }, 0, ''],
    [{ x: 1, y: 2 }, null, ''],
    [ros, expect.closeTo(0.5), ''],
    [{ frame_id: 'map', pose: ros }, expect.closeTo(0.5), 'map'],
    [{ header: { frame_id: 'odom' }, pose: { pose: ros } }, expect.closeTo(0.5), 'odom'],
    [{ ...ros, orientation: { z: 3, w: 3 } }, expect.closeTo(Math.PI / 2), ''],
    [{ ...ros, orientation: { x: 0, y: 0, z: 0, w: 0 } }, null, ''],
  ])('reads a pose from %j', (payload, yaw, frame_id) => {
    expect(onlyRow('telemetry/odom', { payload })).toMatchObject({ has_pose: true, x: 1, y: 2, yaw, frame_id })
  })

  test.each([
    ['map_odom', { x: 1 }],
    ['map_odom', { x: null, y: 2 }],
    ['map_odom', { x: 'NaN', y: 2 }],
    ['map_odom', null],
    ['nav_status', { x: 1, y: 2 }],
  ])('finds no pose in %s %j', (stream, payload) => {
    expect(onlyRow(`telemetry/${stream}`, { payload })).toMatchObject({
      has_pose: false,
      payload: JSON.stringify(payload),
    })
  })
})

test.each([
  ['uplink', changed('heartbeat', { device_id: 'other' }), 'device_mismatch'],
  ['telemetry/odom', { device_id: 7 }, 'device_mismatch'],
  ['task/uplink', { status: 'running' }, 'invalid_field'],
  ['downlink', { command_type: 'nav.container_stop' }, 'invalid_field'],
  ['downlink', '{"command_id":', 'malformed_json'],
  ['downlink', '['.repeat(129), 'too_deep'],
  ['downlink', Buffer.from([0xff]), 'invalid_utf8'],
])('rejects %s %j', (channel, payload, reason) => {
  expect(decode(channel, payload)).toMatchObject({ kind: 'reject', reason })
})

describe('secrets', () => {
  test.each([
    ['srt://host:9000?passphrase=S&latency=1', 'srt://host:9000?***'],
    ['rtsp://user:S@host/cam#S', 'rtsp://***@host/cam?***'],
    ['rtsp://user:S/@S@[host:99999/cam', 'rtsp://***@[host:99999/cam'],
    ['rtsp://user:S?S@host/cam', 'rtsp://***'],
    ['srt://host?passphrase=S@S', 'srt://***'],
    ['user:S@host?S', '***@host?***'],
    ['srt://host:9000;passphrase=S', 'srt://host:9000;passphrase=***'],
    ['srt://host:9000/live', 'srt://host:9000/live'],
    [{ password: 'S' }, '***'],
  ])('the uri %j becomes %s', (uri, expected) => {
    expect(JSON.parse(mask('downlink', { params: { streams: [{ uri }] } })).params.streams[0].uri).toBe(expected)
  })

  test('escaped and repeated keys are masked, and all else stays as it was', () => {
    const command = (a, b, c) => `{ "n":1.10,"p\\u0061ssphrase" : ${a},"passphrase":${b},"é":[{"Passphrase":${c}}]}`
    expect(String(mask('downlink', command('"S\\""', '123', '["S"]')))).toBe(command('"***"', '"***"', '"***"'))
  })

  test('parameters that were encoded twice are masked', () => {
    expect(String(mask('downlink', { params: '{"passphrase":"S"}' }))).not.toContain('S')
  })

  test('a command that does not parse is replaced by its length', () => {
    expect(String(mask('downlink', '{"passphrase":"S'))).toBe('withheld 16 bytes: malformed_json')
  })

  test('a result that quotes its command is masked', () => {
    const result = changed('result', { message: 'open srt://h:1?token=S failed', data: { passphrase: 'S' } })
    expect(onlyRow('uplink', result)).toMatchObject({
      message: 'open srt://h:1?*** failed',
      data: '{"passphrase":"***"}',
    })
  })

  test.each(['results', 'uplink/', 'Downlink'])('so is one, or a command, on the unknown topic %s', (channel) => {
    expect(String(mask(channel, { command_id: 'c', data: { passphrase: 'S' } }))).toBe(
      '{"command_id":"c","data":{"passphrase":"***"}}',
    )
  })

  test('a payload with no secret is passed on as it is', () => {
    for (const [channel, text] of [
      ['downlink', orsusExamples.command],
      ['downlink', ''],
      ['uplink', '{"msg_type":"heartb'],
    ]) {
      const payload = Buffer.from(text)
      expect(orsus.maskerFor(orsus.address(`${EXAMPLE_ROOT}/${channel}`))(payload)).toBe(payload)
    }
  })
})

describe('any input', () => {
  const seeded = { seed: 4, numRuns: 2000 }
  const channels = fc.constantFrom('uplink', 'task/uplink', 'telemetry/odom', 'alarm', 'downlink')
  const examples = fc.constantFrom(...Object.keys(orsusExamples))
  const fields = [...new Set(Object.values(orsusExamples).flatMap((text) => Object.keys(JSON.parse(text))))]
  const mistyped = fc
    .tuple(examples, fc.dictionary(fc.constantFrom(...fields), fc.jsonValue(), { maxKeys: 4 }))
    .map(([example, changes]) => changed(example, changes))
  const cutOff = fc.tuple(examples, fc.nat(300)).map(([example, length]) => orsusExamples[example].slice(0, length))

  test('gives a row or a known reason', async () => {
    await fc.assert(
      fc.property(channels, fc.oneof(fc.uint8Array(), fc.json(), mistyped, cutOff), (channel, payload) => {
        const decoded = decode(channel, payload)
        if (decoded.kind === 'reject') expect(REJECT_REASONS).toHaveProperty(decoded.reason)
        else if (decoded.kind === 'ignore') expect(bytes(payload)).toHaveLength(0)
        else expect(Object.keys(decoded.rows[0].values)).toEqual(Object.keys(decoded.rows[0].table.columns))
      }),
      seeded,
    )
  })

  test('leaks no secret, whole or cut off, and masking twice changes nothing', async () => {
    const noise = fc.string({ unit: fc.constantFrom(...'a:/?#@&=% "\\[é\n') })
    const secret = fc.tuple(noise, noise).map((sides) => sides.join('hunter2'))
    const holder = fc.oneof(
      secret.map((passphrase) => ({ passphrase })),
      secret.map((text) => ({ uri: `srt://user:${text}@host:1/a` })),
      secret.map((text) => ({ uri: `srt://host:1/a?key=${text}` })),
    )
    const payloads = fc
      .tuple(holder, fc.jsonValue(), fc.option(fc.nat(200), { freq: 2 }))
      .map(([stream, other, length]) => JSON.stringify({ a: [stream, other] }).slice(0, length ?? undefined))
    await fc.assert(
      fc.property(fc.constantFrom('downlink', 'uplink'), payloads, (channel, payload) => {
        const masked = mask(channel, payload)
        expect(String(masked)).not.toContain('hunter2')
        expect(mask(channel, masked)).toEqual(masked)
      }),
      seeded,
    )
  })

  test.each(['a', '://', '@', '?', 'passphrase ', '\\"'])('a long run of %s does not hang the masker', (piece) => {
    const text = piece.repeat(1_500_000 / piece.length)
    expect(JSON.parse(mask('downlink', `{"uri":"${text}","note":"${text}","n":1}`)).n).toBe(1)
  })
})
