import { EARLIEST_PLAUSIBLE_MS, parseRfc3339 } from '../processors/time.ts'
import type { Parser } from '../runtime/settings.ts'

const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 }
const SPAN = /^(\d+(?:\.\d+)?)([smhd])$/

export function decimal(min: number, max: number): Parser<number> {
  return (text) => {
    const number = text.trim() === '' ? Number.NaN : Number(text)
    if (!(number >= min && number <= max)) throw new Error(`must be a number from ${min} to ${max}`)
    return number
  }
}

function spanMs(text: string): number | undefined {
  const [, count, unit] = SPAN.exec(text) ?? []
  return unit ? Math.round(Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS]) : undefined
}

/** In milliseconds. */
export const duration: Parser<number> = (text) => {
  const span = spanMs(text)
  if (!span) throw new Error('must be a span of time such as 90s, 10m, 2h or 7d')
  return span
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
