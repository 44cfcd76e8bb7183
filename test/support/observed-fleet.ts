import { Fleet, type FleetOptions } from '../../simulator/fleet.ts'
import type { Mission, Robot } from '../../simulator/robot.ts'
import type { Arrival } from './arrivals.ts'

/** What a robot did beyond its ledger, as seen by watching it. */
export interface Observed {
  readonly robot: Robot
  readonly key: string
  readonly missions: Set<Mission>
  busySeconds: number
  drained: number
  drainSeconds: number
  /** One position for each second in which it knew where it was. */
  readonly places: { x: number; y: number }[]
}

/** Runs a fleet to its end. Its messages arrive the moment that they are sent. */
export function observeFleet(options: FleetOptions) {
  const fleet = new Fleet(options)
  const robots = fleet.robots.map((robot) => {
    const seen: Observed = {
      robot,
      key: robot.account.key,
      missions: new Set(),
      busySeconds: 0,
      drained: 0,
      drainSeconds: 0,
      places: [],
    }
    const step = robot.step.bind(robot)
    robot.step = (now) => {
      const before = robot.body.battery
      step(now)
      if (!robot.account.online) return
      const { mission, body, activity } = robot
      if (mission) seen.missions.add(mission)
      if (mission) seen.busySeconds++
      if (activity !== 'relocalizing') seen.places.push({ x: body.x, y: body.y })
      if (body.battery >= before) return
      seen.drained += before - body.battery
      seen.drainSeconds++
    }
    return seen
  })
  const arrivals: Arrival[] = []
  for (const { channel, payload, time } of fleet) {
    arrivals.push({ topic: channel.topic, payload, at: Math.max(time, arrivals.at(-1)?.at ?? 0) })
  }
  return { robots, arrivals }
}
