import type { DeviceTime } from './decoder.ts'

export const EARLIEST_PLAUSIBLE_MS = Date.UTC(2020, 0)
const CLOCK_LEAD_MS = 24 * 3600 * 1000
const LATEST_KEY_MS = Date.UTC(2100, 0)

// The range of ClickHouse's DateTime64.
const EARLIEST_STORABLE_MS = Date.UTC(1900, 0)
const LATEST_STORABLE_MS = Date.UTC(2300, 0)

function isPlausible(milliseconds: number, receivedAt: number): boolean {
  return milliseconds >= EARLIEST_PLAUSIBLE_MS && milliseconds <= receivedAt + CLOCK_LEAD_MS
}

/** The robot's time if it can be believed, as milliseconds or else as seconds. */
export function plausibleTime(time: DeviceTime, receivedAt: number): number | null {
  if (time === null) return null
  if (isPlausible(time, receivedAt)) return Math.round(time)
  return isPlausible(time * 1000, receivedAt) ? Math.round(time * 1000) : null
}

/** The value for a time column: null for no time, and for one that ClickHouse cannot hold. */
export function storableTime(time: DeviceTime): number | null {
  return time && time >= EARLIEST_STORABLE_MS && time < LATEST_STORABLE_MS ? Math.round(time) : null
}

/** The robot's time for the sort key. It must not depend on when a copy arrived. */
export function keyTime(time: DeviceTime): number {
  if (!time) return 0
  const milliseconds = isPlausible(time * 1000, LATEST_KEY_MS) ? time * 1000 : time
  return Math.round(Math.min(Math.max(milliseconds, 0), LATEST_KEY_MS))
}
