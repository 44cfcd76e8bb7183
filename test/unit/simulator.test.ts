import { createHash } from 'node:crypto'
import { PNG } from 'pngjs'
import { describe, expect, test } from 'vitest'
import { LocationAndPoseMessage, MapMessage, OdometryDataMessage } from '../../proto/oro/messages.ts'
import { Fleet, type FleetOptions, MESSAGES_PER_ROBOT_SECOND } from '../../simulator/fleet.ts'
import type { Message } from '../../simulator/message.ts'
import { distance, isBlocked } from '../../simulator/warehouse.ts'

const start = Date.UTC(2026, 10, 13, 8)
const MINUTE = 60_000
const FAULTS = { repeat: 0.1, reorder: 0.1, corrupt: 0.05 }

function run(options: Partial<FleetOptions> = {}) {
  const fleet = new Fleet({ start, robots: 8, durationMs: 10 * MINUTE, mishaps: 5, ...options })
  return { messages: [...fleet], ledger: fleet.ledger }
}

function digest(messages: Message[]) {
  const hash = createHash('sha256')
  for (const { channel, payload, time } of messages) hash.update(`${time} ${channel.topic} `).update(payload)
  return hash.digest('hex')
}

const on = (messages: Message[], suffix: string) => messages.filter(({ channel }) => channel.topic.endsWith(suffix))
const json = ({ payload }: Message) => JSON.parse(payload.toString())

describe('a run', () => {
  test('is the same byte for byte with the same seed, and differs with another', () => {
    const first = digest(run(FAULTS).messages)
    expect(digest(run(FAULTS).messages)).toBe(first)
    expect(digest(run({ ...FAULTS, seed: 2 }).messages)).not.toBe(first)
  })

  test('that starts later uses no boot, task or command id again', () => {
    const ids = (messages: Message[]) =>
      new Set(messages.flatMap(({ payload }) => payload.toString().match(/(boot|mission|cmd)-\w+-\d+/g) ?? []))
    const earlier = ids(run().messages)
    const later = [...ids(run({ start: start + 10 * MINUTE }).messages)]
    expect(later.length).toBeGreaterThan(50)
    expect(later.filter((id) => earlier.has(id))).toEqual([])
  })

  test('ends after exactly the messages asked for, in order of time', () => {
    const { messages, ledger } = run({ ...FAULTS, messages: 1234 })
    expect([messages.length, ledger.messages]).toEqual([1234, 1234])
    const times = messages.map(({ time }) => time)
    expect(times).toEqual(times.toSorted((a, b) => a - b))
  })

  test('sends at about the stated rate', () => {
    const { messages } = run({ mishaps: 1 })
    expect(messages.length / (8 * 600) / MESSAGES_PER_ROBOT_SECOND).toBeCloseTo(1, 1)
  })

  test('can leave every robot offline and no task open', () => {
    const { ledger } = run({ mishaps: 0, shutDown: true })
    expect(ledger.devices.filter(({ online }) => online)).toEqual([])
    const statuses = new Set(ledger.devices.flatMap(({ tasks }) => [...tasks.values()].map(({ status }) => status)))
    expect(statuses).toEqual(new Set(['completed', 'cancelled']))
  })
})

describe('robots', () => {
  test('keep off the racks, at plausible speeds, and drive as far as the ledger says', () => {
    const { messages, ledger } = run({ robots: 1, protocols: ['oro'], mishaps: 0, durationMs: 30 * MINUTE })
    const poses = on(messages, 'data2')
      .map(({ payload }) => LocationAndPoseMessage.decode(payload))
      .map(({ pos_x, pos_y }) => ({ x: pos_x, y: pos_y }))
    const steps = poses.map((pose, index) => distance(poses[index - 1] ?? pose, pose))
    expect(poses.filter(({ x, y }) => isBlocked(x, y))).toEqual([])
    expect(Math.max(...steps)).toBeLessThan(1.61)
    expect(ledger.devices[0].metresDriven).toBeGreaterThan(500)
    expect(steps.reduce((sum, step) => sum + step)).toBeCloseTo(ledger.devices[0].metresDriven, 0)
  })

  test('charge before the battery is flat, and go back to work', () => {
    const { messages } = run({ robots: 1, protocols: ['orsus'], mishaps: 1, durationMs: 8 * 60 * MINUTE })
    const levels = on(messages, 'robot_info').map((message) => json(message).payload.battery_percent)
    const firstLow = levels.findIndex((level) => level < 20)
    const afterwards = levels.slice(firstLow)
    expect(Math.min(...levels)).toBeGreaterThan(10)
    expect(Math.max(...afterwards)).toBeGreaterThan(89)
    expect(afterwards.slice(afterwards.findIndex((level) => level > 89)).some((level) => level < 50)).toBe(true)
  })

  test('of Orsus leave a will when they reboot, then count from 1 under a new boot id', () => {
    const { messages, ledger } = run({ robots: 1, protocols: ['orsus'], mishaps: 30 })
    const presence = on(messages, '-1/uplink')
      .map(json)
      .filter(({ msg_type }) => msg_type === 'register' || msg_type === 'offline')
    expect(presence.slice(0, 3)).toMatchObject([
      { msg_type: 'register', seq: 1 },
      { msg_type: 'offline', boot_id: presence[0].boot_id, ts: presence[0].ts },
      { msg_type: 'register', seq: 1 },
    ])
    const { boots, secondsOffline } = ledger.devices[0]
    expect(new Set(presence.map(({ boot_id }) => boot_id)).size).toBe(boots)
    expect(on(messages, 'map_odom').filter((message) => json(message).seq === 1)).toHaveLength(boots)
    expect(secondsOffline).toBeGreaterThanOrEqual(20 * (boots - 1))
  })

  test('of ORO reset their odometry when they reboot, and are offline as long as the ledger says', () => {
    const { messages, ledger } = run({ robots: 1, protocols: ['oro'], mishaps: 30, shutDown: true })
    const { boots, secondsOffline } = ledger.devices[0]
    const odometry = on(messages, 'odometry/data').map(({ payload }) => OdometryDataMessage.decode(payload))
    const resets = odometry.filter(({ ts, ts_start }) => Number(ts) === Number(ts_start))
    expect(boots).toBeGreaterThan(1)
    expect(resets.map(({ linear_distance }) => linear_distance)).toEqual(Array(boots).fill(0))
    const onlineMs = on(messages, '/state').reduce((sum, { time }, index) => sum + (index % 2 ? time : -time), 0)
    expect(Math.abs(600 - onlineMs / 1000 - secondsOffline)).toBeLessThanOrEqual(1)
  })

  test('of ORO send whole scans and a map that can be read', () => {
    const { messages } = run({ robots: 1, protocols: ['oro'] })
    const scans = on(messages, 'data2').flatMap(({ payload }) => LocationAndPoseMessage.decode(payload).lasers)
    expect(scans.length).toBeGreaterThan(50)
    for (const { ranges } of scans) {
      const runs = ranges?.runs ?? []
      expect(runs.reduce((sum, length) => sum + length)).toBe(91)
      expect(runs.reduce((sum, length, index) => sum + (index % 2) * length, 0)).toBe(ranges?.values.length)
    }
    const map = MapMessage.decode(on(messages, 'map2')[0].payload)
    const { data, width, height } = PNG.sync.read(map.pixels)
    const greyAt = (x: number, y: number) =>
      data[4 * (((height - y / map.resolution) | 0) * width + ((x / map.resolution) | 0))]
    expect([greyAt(4, 10), greyAt(6, 10)]).toEqual([255, 0])
  })

  test('can be sent somewhere, paused and cancelled', () => {
    const fleet = new Fleet({ start, robots: 1, mishaps: 0 })
    const [robot] = fleet.robots
    const pass = (seconds: number) => {
      for (const until = fleet.now + seconds * 1000; fleet.now < until;) fleet.next()
    }
    pass(1)
    const mission = robot.driveTo([{ name: 'door', x: 30.5, y: 3 }])
    pass(5)
    robot.pause()
    const { x, y } = robot.body
    pass(20)
    expect(robot.body).toMatchObject({ x, y })
    robot.resume()
    while (mission.status === 'running') pass(1)
    expect([mission.status, robot.body.x, robot.body.y]).toEqual(['completed', 30.5, 3])
    const next = robot.driveTo([{ name: 'corner', x: 4, y: 32 }])
    robot.cancel()
    expect(next.status).toBe('cancelled')
  })
})

describe('faults', () => {
  test('meet about the fractions asked for', () => {
    const sent = run().messages.length
    const { faults } = run(FAULTS).ledger
    for (const [fault, rate] of Object.entries(FAULTS))
      expect(Math.abs(faults[fault] / sent / rate - 1)).toBeLessThan(0.2)
  })

  test('that repeat and reorder change the order, and not what the views must hold', () => {
    const clean = run({ protocols: ['orsus'] })
    const faulty = run({ protocols: ['orsus'], repeat: 0.2, reorder: 0.2 })
    const firstCopies = (messages: Message[]) => [...new Set(messages.map((m) => `${m.channel.topic} ${m.payload}`))]
    expect(firstCopies(faulty.messages)).not.toEqual(firstCopies(clean.messages))
    expect(firstCopies(faulty.messages).sort()).toEqual(firstCopies(clean.messages).sort())
    expect(faulty.ledger.devices).toEqual(clean.ledger.devices)
  })

  test('never send a repeat before its original, so the ledger is right wherever a run ends', () => {
    const { messages, ledger } = run({ durationMs: MINUTE, repeat: 0.5, reorder: 0.5 })
    const sent = new Set<Buffer>()
    for (const { payload, fault } of messages) {
      if (fault === 'repeat') expect(sent.has(payload)).toBe(true)
      sent.add(payload)
    }
    expect(ledger.faults.repeat).toBeGreaterThan(100)
  })

  test('that corrupt cost readings, but no task its ending', () => {
    const [clean, faulty] = [run().ledger, run({ corrupt: 0.5 }).ledger]
    expect(faulty.rows('poses')).toBeLessThan(0.6 * clean.rows('poses'))
    expect(faulty.devices.map(({ tasks }) => tasks)).toEqual(clean.devices.map(({ tasks }) => tasks))
  })
})
