import { isIPv6 } from 'node:net'
import type { Parser } from '../../runtime/settings.ts'

export const PLACEHOLDERS = ['task_id', 'device_id', 'tenant_id', 'region', 'ip', 'hostname'] as const

/** A robot can choose each of these: they come from its messages and from its topics. */
export type RobotWords = Readonly<Record<(typeof PLACEHOLDERS)[number], string>>

const PLACEHOLDER = /\{(\w*)\}/g
const TEMPLATE = /^(https?:\/\/)((?:\[[\da-f:.]+\]|[\w.{}-]+))((?::\d+)?[/?][^#\\\s]*)$/i
const HOST_PART = /^[\w.-]{1,253}$/

export class UrlTemplate {
  readonly #scheme: string
  readonly #host: string
  readonly #rest: string

  constructor(scheme: string, host: string, rest: string) {
    this.#scheme = scheme
    this.#host = host
    this.#rest = rest
  }

  get robotChoosesHost(): boolean {
    return this.#host.includes('{')
  }

  /** Throws when a word is missing, or would change more than its own part of the address. */
  fill(words: RobotWords): URL {
    const filled = (part: string, write: (word: string) => string | undefined): string =>
      part.replace(PLACEHOLDER, (placeholder, name: keyof RobotWords) => {
        const written = write(words[name])
        if (!written) throw new Error(`${placeholder} is empty, or cannot stand in an address`)
        return written
      })
    const host = filled(this.#host, (word) => (isIPv6(word) ? `[${word}]` : HOST_PART.exec(word)?.[0]))
    // A URL resolves dot segments even when they are percent-encoded.
    const rest = filled(this.#rest, (word) => (/^\.\.?$/.test(word) ? undefined : encodeURIComponent(word)))
    return new URL(this.#scheme + host + rest)
  }
}

export const urlTemplate: Parser<UrlTemplate> = (text) => {
  const [, scheme = '', host = '', rest = ''] = TEMPLATE.exec(text) ?? []
  const isKnown = (name: string): boolean => PLACEHOLDERS.some((one) => one === name)
  if (/[{}]/.test(text.replace(PLACEHOLDER, (whole, name) => (isKnown(name) ? '' : whole)))) {
    throw new Error(`may only use the placeholders ${PLACEHOLDERS.map((name) => `{${name}}`).join(', ')}`)
  }
  if (!URL.canParse((scheme + host + rest).replace(PLACEHOLDER, 'x'))) {
    throw new Error(
      'must be like http://host:port/path, with a fixed port and no password (use RECONCILE_AUTHORIZATION)',
    )
  }
  if (!rest.includes('{task_id}') || host.includes('{task_id}')) throw new Error('must have {task_id} after the host')
  return new UrlTemplate(scheme, host, rest)
}
