import { parseJsonObject, unquote, withheld } from './json.ts'

/**
 * Asked about every value, outermost first. `path` holds member names and array indexes, and `text` is set when the
 * value is a string. Returns the string to put in the value's place, or undefined to keep it.
 */
export type SecretRule = (path: readonly string[], text: string | undefined) => string | undefined

function closingQuote(json: string, openingQuote: number): number {
  let at = openingQuote + 1
  while (at < json.length && json[at] !== '"') at += json[at] === '\\' ? 2 : 1
  return at
}

/** Walks the text of well-formed JSON. A parsed value would hide all but the last of duplicate members. */
function replaceValues(json: string, rule: SecretRule): string {
  const tokens = /["{}[\]]|[^\s,:"{}[\]]+/g
  const path: string[] = []
  let tokenStart = 0
  let copiedUpTo = 0
  let output = ''

  function nextToken(): string {
    const match = tokens.exec(json)
    tokenStart = match?.index ?? json.length
    if (match?.[0] === '"') tokens.lastIndex = closingQuote(json, tokenStart) + 1
    return json.slice(tokenStart, tokens.lastIndex)
  }

  function visit(token: string, insideSecret: boolean): void {
    const start = tokenStart
    const text = token.startsWith('"') ? unquote(token) : undefined
    const replacement = insideSecret ? undefined : rule(path, text)
    if (token === '{' || token === '[') {
      for (let index = 0, next = nextToken(); next !== '}' && next !== ']'; index++, next = nextToken()) {
        path.push(token === '{' ? unquote(next) : String(index))
        visit(token === '{' ? nextToken() : next, insideSecret || replacement !== undefined)
        path.pop()
      }
    }
    if (replacement === undefined || replacement === text) return
    output += json.slice(copiedUpTo, start) + JSON.stringify(replacement)
    copiedUpTo = tokens.lastIndex
  }

  visit(nextToken(), false)
  return output + json.slice(copiedUpTo)
}

/**
 * Replaces the values that the rule picks and keeps every other byte. A payload that is no JSON object is replaced by
 * its length. Returns the same buffer when nothing changed.
 */
export function maskJson(payload: Buffer, rule: SecretRule): Buffer {
  if (payload.length === 0) return payload
  const json = parseJsonObject(payload)
  if (json.kind === 'reject') return withheld(payload, json)
  const masked = replaceValues(json.text, rule)
  return masked === json.text ? payload : Buffer.from(masked)
}
