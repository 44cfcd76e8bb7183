import { EARLIEST_PLAUSIBLE_MS, parseRfc3339 } from '../processors/time.ts'
import { spanMs } from '../runtime/parsers.ts'
import type { Parser } from '../runtime/settings.ts'

export function decimal(min: number, max: number): Parser<number> {
  return (text) => {
    const number = text.trim() === '' ? Number.NaN : Number(text)
    if (!(number >= min && number <= max)) throw new Error(`must be a number from ${min} to ${max}`)
    return number
  }
}

/** A time with its zone, a date (00:00 UTC) or an age, as Unix milliseconds. */
export const instant: Parser<number> = (text) => {
  const age = spanMs(text)
  const time = age === undefined ? (parseRfc3339(text) ?? parseRfc3339(`${text}T00:00:00Z`)) : Date.now() - age
  if (time !== null) return Math.max(time, 0)
  if (parseRfc3339(`${text}Z`) !== null) throw new Error('needs its zone: add Z for UTC, or an offset such as +01:00')
  throw new Error('must be a time such as 2026-11-13T08:00:00Z, a date such as 2026-11-13, or an age such as 24h')
}

/** An `instant` that a robot's clock could plausibly show. */
export const moment: Parser<number> = (text) => {
  const time = instant(text)
  if (time < EARLIEST_PLAUSIBLE_MS) throw new Error('must be a time from 2020 on')
  return time
}
