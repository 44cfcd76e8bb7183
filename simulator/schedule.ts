import { FLEET_DEFAULTS, MESSAGES_PER_ROBOT_SECOND } from './fleet.ts'

/** What a user may say of a run's time. Times and spans are milliseconds; an infinite speed is "flat out". */
export interface Wishes {
  readonly start?: number
  readonly duration?: number
  readonly messages?: number
  readonly speed?: number
  readonly rate?: number
  readonly robots?: number
}

export interface Schedule {
  readonly start: number
  readonly durationMs: number | undefined
  readonly speed: number | undefined
  readonly rate: number | undefined
}

/** Fills in what was left open, so that robots' clocks do not run into the future where that can be helped. */
export function schedule(wishes: Wishes, now: number): Schedule {
  const { start, duration, messages, rate, robots = FLEET_DEFAULTS.robots } = wishes
  const naturalRate = robots * MESSAGES_PER_ROBOT_SECOND
  const speed = rate ? rate / naturalRate : (wishes.speed ?? (start === undefined ? 1 : Infinity))
  const pace = { rate, speed: rate || speed === Infinity ? undefined : speed }
  const span = Math.min(duration ?? Infinity, ((messages ?? Infinity) / naturalRate) * 1000)
  if (start === undefined) {
    const lead = span < Infinity && speed > 1 ? span * (1 - 1 / speed) : 0
    return { ...pace, start: Math.round(now - lead), durationMs: duration }
  }
  const runsUntilNow = span === Infinity && speed > 1
  return { ...pace, start, durationMs: runsUntilNow ? Math.max(now - start, 0) : duration }
}
