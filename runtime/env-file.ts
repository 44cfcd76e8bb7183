// Node.js's `parseEnv` and dotenv end a value at any `#`, which turns `MQTT_TOPICS=r/#,sys/#` into the filter `r/`. They
// also pass over a line that they cannot read. Either would change a setting without a word.
import { existsSync } from 'node:fs'
import { messageOf, UsageError } from './errors.ts'
import { readText } from './settings.ts'

export const DEV_DATA_DIR = '.fleetstream'
export const ENV_FILE_NAME = 'fleetstream.env'

const NOTHING = /^\s*(#|$)/
const ASSIGNMENT = /^\s*(?:export\s+)?([A-Za-z_][\w.-]*)\s*=(.*)$/s
const OPENING_QUOTE = /^\s*(["'])/
/** As in a shell, only a `#` that starts a word. */
const COMMENT = /\s#.*/s

/** Nothing is expanded or unescaped. An error names the line and does not quote it, since it may hold a secret. */
export function parseEnvFile(text: string): Record<string, string> {
  const values = new Map<string, string>()
  const lines = text.split(/\r\n?|\n/)
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] ?? ''
    if (NOTHING.test(line)) continue
    const place = `line ${index + 1}`
    const [, name, rest = ''] = ASSIGNMENT.exec(line) ?? []
    if (!name) throw new Error(`${place} is neither NAME=value nor a comment that starts with #`)
    const [opening, quote] = OPENING_QUOTE.exec(rest) ?? []
    if (!opening || !quote) {
      values.set(name, rest.replace(COMMENT, '').trim())
      continue
    }
    // A quoted value, such as a certificate, may go on over several lines.
    const parts = [rest.slice(opening.length)]
    while (!parts.at(-1)?.includes(quote) && ++index < lines.length) parts.push(lines[index] ?? '')
    const quoted = parts.join('\n')
    const end = quoted.indexOf(quote)
    if (end < 0 || !NOTHING.test(quoted.slice(end + 1))) {
      throw new Error(`${place} opens a value with ${quote}, so the next ${quote} must end that value`)
    }
    values.set(name, quoted.slice(0, end))
  }
  return Object.fromEntries(values)
}

/** Without a path, the file that `fleetstream dev` wrote, if there is one. */
export function readEnvFile(path: string | undefined): Record<string, string> {
  const file = path ?? `${DEV_DATA_DIR}/${ENV_FILE_NAME}`
  if (path === undefined && !existsSync(file)) return {}
  try {
    return parseEnvFile(readText(file))
  } catch (error) {
    throw new UsageError(`--env-file ${file} cannot be read: ${messageOf(error)}.`)
  }
}
