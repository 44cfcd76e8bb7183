import type { DeviceTime } from './decoder.ts'

export const EARLIEST_PLAUSIBLE_MS = Date.UTC(2020, 0)
const CLOCK_LEAD_MS = 24 * 3600 * 1000
const LATEST_KEY_MS = Date.UTC(2100, 0)

// The range of ClickHouse's DateTime64.
const EARLIEST_STORABLE_MS = Date.UTC(1900, 0)
const LATEST_STORABLE_MS = Date.UTC(2300, 0) - 1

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
  return time && time >= EARLIEST_STORABLE_MS && time <= LATEST_STORABLE_MS ? Math.round(time) : null
}

/** The robot's time for the sort key. It must not depend on when a copy arrived. */
export function keyTime(time: DeviceTime): number {
  if (!time) return 0
  const milliseconds = isPlausible(time * 1000, LATEST_KEY_MS) ? time * 1000 : time
  return Math.round(Math.min(Math.max(milliseconds, 0), LATEST_KEY_MS))
}

const RFC_3339 =
  /^(\d{4}-\d\d-\d\d)[Tt ](\d\d:\d\d):([0-5]\d|60)(?:[.,](\d+))?(?:[Zz]|([+-])([01]\d|2[0-3]):?([0-5]\d))$/
const DECIMAL = /^-?\d+(?:\.\d+)?$/

/** Unix milliseconds, cut below the millisecond. Null for a date that does not exist and for one with no offset. */
export function parseRfc3339(text: string): number | null {
  const match = RFC_3339.exec(text)
  if (!match) return null
  const [, date, clock, seconds, fraction = '', sign, offsetHours = '0', offsetMinutes = '0'] = match
  const minute = new Date(`${date}T${clock}:00.000Z`)
  // Date rolls 30 February over into March, and 24:00 into the next day.
  if (minute.getUTCDate() !== Number(date?.slice(-2))) return null
  const offset = (Number(offsetHours) * 60 + Number(offsetMinutes)) * (sign === '-' ? -60_000 : 60_000)
  return minute.getTime() + Number(seconds) * 1000 + Number(fraction.slice(0, 3).padEnd(3, '0')) - offset
}

/** A time in a JSON field: a Unix time as a number or as digits in a string, or RFC 3339. */
export function jsonTime(value: unknown): DeviceTime {
  if (typeof value === 'number') return value
  if (typeof value !== 'string') return null
  return DECIMAL.test(value) ? Number(value) : parseRfc3339(value)
}
