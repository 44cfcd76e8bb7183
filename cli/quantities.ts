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

/** A time or an age, as Unix milliseconds. */
export const moment: Parser<number> = (text) => {
  const age = spanMs(text)
  const time = age === undefined ? parseRfc3339(text) : Date.now() - age
  if (time === null || time < EARLIEST_PLAUSIBLE_MS) {
    throw new Error('must be a time from 2020 on, such as 2026-11-13T08:00:00Z, or an age such as 24h')
  }
  return time
}
