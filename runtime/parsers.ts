import type { Parser } from './settings.ts'

export const text: Parser<string> = (value) => value

export function matching(pattern: RegExp, expectation: string): Parser<string> {
  return (value) => {
    if (!pattern.test(value)) throw new Error(`must be ${expectation}`)
    return value
  }
}

/** Like `matching`, for an address whose port must also exist. */
export function address(pattern: RegExp, expectation: string): Parser<string> {
  const shaped = matching(pattern, expectation)
  return (value) => {
    if (Number(/:(\d+)(?:\/|$)/.exec(shaped(value))?.[1]) > 65535) throw new Error('must have a port of at most 65535')
    return value
  }
}

export function integer(min: number, max: number): Parser<number> {
  return (value) => {
    const number = Number(value)
    if (!/^-?\d+$/.test(value) || number < min || number > max) {
      throw new Error(`must be a whole number from ${min} to ${max}`)
    }
    return number
  }
}

export function oneOf<const Choice extends string>(...choices: Choice[]): Parser<Choice> {
  return (value) => {
    const choice = choices.find((candidate) => candidate === value.toLowerCase())
    if (choice === undefined) throw new Error(`must be one of ${choices.join(', ')}`)
    return choice
  }
}

const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 }
const SPAN = /^(\d+(?:\.\d+)?)([smhd])$/

export function spanMs(text: string): number | undefined {
  const [, count, unit] = SPAN.exec(text) ?? []
  return unit ? Math.round(Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS]) : undefined
}

/** In milliseconds. */
export const duration: Parser<number> = (text) => {
  const span = spanMs(text)
  if (!span) throw new Error('must be a span of time such as 90s, 10m, 2h or 7d')
  return span
}

/** The inverse of `duration`, in the largest unit that divides it. */
export function durationText(milliseconds: number): string {
  const [unit, size] = Object.entries(UNIT_MS).findLast(([, one]) => milliseconds % one === 0) ?? ['s', UNIT_MS.s]
  return `${milliseconds / size}${unit}`
}

export const yesOrNo: Parser<boolean> = (value) => {
  if (!/^(true|false|yes|no|on|off|1|0)$/i.test(value)) throw new Error('must be true or false')
  return /^(true|yes|on|1)$/i.test(value)
}

/** Comma-separated. */
export function list<Item>(item: Parser<Item>): Parser<Item[]> {
  return (value) => {
    const items = value
      .split(',')
      .map((part) => part.trim())
      .filter(Boolean)
    if (items.length === 0) throw new Error('must not be empty')
    return items.map(item)
  }
}

export interface ServerUrl {
  /** Without user and password, so safe to show. */
  readonly address: string
  readonly username: string | undefined
  readonly password: string | undefined
}

export function serverUrl(...schemes: string[]): Parser<ServerUrl> {
  return (value) => {
    try {
      const url = new URL(value)
      if (!schemes.includes(url.protocol.slice(0, -1)) || url.host === '' || url.search || url.hash) throw new Error()
      // In `http://user:123/4@host` the password would pass for a port and a path, and be shown.
      if (url.pathname.includes('@')) throw new Error()
      return {
        address: `${url.protocol}//${url.host}${url.pathname.replace(/\/$/, '')}`,
        username: decodeURIComponent(url.username) || undefined,
        password: decodeURIComponent(url.password) || undefined,
      }
    } catch {
      throw new Error(
        `must be a URL like ${schemes.join('|')}://[user:password@]host:port, with any of #?/% in the password percent-encoded`,
      )
    }
  }
}
