import type { Parser } from './settings.ts'

export const text: Parser<string> = (value) => value

export function matching(pattern: RegExp, expectation: string): Parser<string> {
  return (value) => {
    if (!pattern.test(value)) throw new Error(`must be ${expectation}`)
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
