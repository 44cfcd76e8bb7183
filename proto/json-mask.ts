import { parseJsonObject, withheld } from './json.ts'
import { MAX_JSON_BYTES, MAX_JSON_DEPTH } from './limits.ts'
import { utf8Text } from './text.ts'

/** A rule's answer for a value that holds no secret at any depth. */
export const HARMLESS = false

/**
 * Asked about every value, outermost first. `path` holds member names and array indexes, and `text` is set when the
 * value is a string. Returns the string to put in the value's place, or undefined to keep it and look within it.
 */
export type SecretRule = (path: readonly string[], text: string | undefined) => string | undefined | typeof HARMLESS

const [TAB, LINE_FEED, CARRIAGE_RETURN, SPACE] = [0x09, 0x0a, 0x0d, 0x20]
const [QUOTE, COMMA, COLON, BACKSLASH] = [0x22, 0x2c, 0x3a, 0x5c]
const [OPEN_BRACKET, CLOSE_BRACKET, OPEN_BRACE, CLOSE_BRACE] = [0x5b, 0x5d, 0x7b, 0x7d]
const WORD = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y

/**
 * Walks the text, since a parsed value would hide all but the last of duplicate members. It checks the grammar on the
 * way, which is quicker than parsing first, and throws a SyntaxError for what is no JSON object.
 */
class ValueReplacer {
  readonly #json: string
  readonly #rule: SecretRule
  readonly #path: string[] = []
  #at = 0
  #copiedUpTo = 0
  #output = ''

  constructor(json: string, rule: SecretRule) {
    this.#json = json
    this.#rule = rule
  }

  run(): string {
    if (this.#peek() !== OPEN_BRACE) throw new SyntaxError()
    this.#visit(true, 1)
    if (!Number.isNaN(this.#peek())) throw new SyntaxError()
    return this.#output + this.#json.slice(this.#copiedUpTo)
  }

  /** Moves to the next token, and gives its first character. NaN at the end. */
  #peek(): number {
    for (; this.#at < this.#json.length; this.#at++) {
      const code = this.#json.charCodeAt(this.#at)
      if (code > SPACE || (code !== SPACE && code !== LINE_FEED && code !== CARRIAGE_RETURN && code !== TAB))
        return code
    }
    return Number.NaN
  }

  #expect(code: number): void {
    if (this.#peek() !== code) throw new SyntaxError()
    this.#at++
  }

  /** Passes a string, and gives its value if that is wanted. */
  #string(isWanted: boolean): string {
    this.#expect(QUOTE)
    const json = this.#json
    const start = this.#at
    let hasEscape = false
    let at = start
    for (let code = json.charCodeAt(at); code !== QUOTE; code = json.charCodeAt(++at)) {
      if (!(code >= SPACE)) throw new SyntaxError()
      if (code !== BACKSLASH) continue
      hasEscape = true
      at++
    }
    this.#at = at + 1
    if (hasEscape) return JSON.parse(json.slice(start - 1, at + 1))
    return isWanted ? json.slice(start, at) : ''
  }

  #skipWord(): void {
    WORD.lastIndex = this.#at
    if (!WORD.test(this.#json)) throw new SyntaxError()
    this.#at = WORD.lastIndex
  }

  #visitWithin(isObject: boolean, asks: boolean, depth: number): void {
    if (depth > MAX_JSON_DEPTH) throw new SyntaxError()
    this.#at++
    for (let index = 0; this.#peek() !== (isObject ? CLOSE_BRACE : CLOSE_BRACKET); index++) {
      if (index > 0) this.#expect(COMMA)
      const name = isObject ? this.#string(asks) : undefined
      if (isObject) this.#expect(COLON)
      if (asks) this.#path.push(name ?? String(index))
      this.#visit(asks, depth + 1)
      if (asks) this.#path.pop()
    }
    this.#at++
  }

  #visit(asks: boolean, depth: number): void {
    const first = this.#peek()
    const start = this.#at
    const text = first === QUOTE ? this.#string(asks) : undefined
    const answer = asks ? this.#rule(this.#path, text) : HARMLESS
    if (first === OPEN_BRACE || first === OPEN_BRACKET)
      this.#visitWithin(first === OPEN_BRACE, answer === undefined, depth)
    else if (text === undefined) this.#skipWord()
    if (typeof answer !== 'string' || answer === text) return
    this.#output += this.#json.slice(this.#copiedUpTo, start) + JSON.stringify(answer)
    this.#copiedUpTo = this.#at
  }
}

/**
 * Replaces the values that the rule picks and keeps every other byte. A payload that is no JSON object is replaced by
 * its length. Returns the same buffer when nothing changed.
 */
export function maskJson(payload: Buffer, rule: SecretRule): Buffer {
  if (payload.length === 0) return payload
  const text = (payload.length <= MAX_JSON_BYTES && utf8Text(payload)) || ''
  const json = text.startsWith('\ufeff') ? text.slice(1) : text
  try {
    const masked = new ValueReplacer(json, rule).run()
    return masked === json ? payload : Buffer.from(masked)
  } catch {
    const failure = parseJsonObject(payload)
    return withheld(payload, failure.kind === 'reject' ? failure : { reason: 'malformed_json' })
  }
}
