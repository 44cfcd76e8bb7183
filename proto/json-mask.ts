import { parseJsonObject, withheld } from './json.ts'

/**
 * Asked about every value, outermost first. `path` holds member names and array indexes, and `text` is set when the
 * value is a string. Returns the string to put in the value's place, or undefined to keep it.
 */
export type SecretRule = (path: readonly string[], text: string | undefined) => string | undefined

const [SPACE, QUOTE, COMMA, COLON, BACKSLASH] = [0x20, 0x22, 0x2c, 0x3a, 0x5c]
const [OPEN_BRACKET, CLOSE_BRACKET, OPEN_BRACE, CLOSE_BRACE] = [0x5b, 0x5d, 0x7b, 0x7d]

function isFiller(code: number): boolean {
  return code <= SPACE || code === COMMA || code === COLON
}

function isClosing(code: number): boolean {
  return code === CLOSE_BRACE || code === CLOSE_BRACKET
}

/** Walks the text of well-formed JSON. A parsed value would hide all but the last of duplicate members. */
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
    this.#visit(false)
    return this.#output + this.#json.slice(this.#copiedUpTo)
  }

  /** Moves to the next token, and gives its first character. */
  #peek(): number {
    while (isFiller(this.#json.charCodeAt(this.#at))) this.#at++
    return this.#json.charCodeAt(this.#at)
  }

  #string(): string {
    const json = this.#json
    const start = this.#at
    let hasEscape = false
    let at = start + 1
    for (let code = json.charCodeAt(at); code !== QUOTE; code = json.charCodeAt(++at)) {
      if (code !== BACKSLASH) continue
      hasEscape = true
      at++
    }
    this.#at = at + 1
    return hasEscape ? JSON.parse(json.slice(start, at + 1)) : json.slice(start + 1, at)
  }

  #skipWord(): void {
    let at = this.#at
    for (let code = this.#json.charCodeAt(at); !isFiller(code) && !isClosing(code); ) code = this.#json.charCodeAt(++at)
    this.#at = at
  }

  #visit(insideSecret: boolean): void {
    const first = this.#peek()
    const start = this.#at
    const text = first === QUOTE ? this.#string() : undefined
    const replacement = insideSecret ? undefined : this.#rule(this.#path, text)
    if (first === OPEN_BRACE || first === OPEN_BRACKET) {
      this.#at++
      for (let index = 0; !isClosing(this.#peek()); index++) {
        this.#path.push(first === OPEN_BRACE ? this.#string() : String(index))
        this.#visit(insideSecret || replacement !== undefined)
        this.#path.pop()
      }
      this.#at++
    } else if (text === undefined) this.#skipWord()
    if (replacement === undefined || replacement === text) return
    this.#output += this.#json.slice(this.#copiedUpTo, start) + JSON.stringify(replacement)
    this.#copiedUpTo = this.#at
  }
}

/**
 * Replaces the values that the rule picks and keeps every other byte. A payload that is no JSON object is replaced by
 * its length. Returns the same buffer when nothing changed.
 */
export function maskJson(payload: Buffer, rule: SecretRule): Buffer {
  if (payload.length === 0) return payload
  const json = parseJsonObject(payload)
  if (json.kind === 'reject') return withheld(payload, json)
  const masked = new ValueReplacer(json.text, rule).run()
  return masked === json.text ? payload : Buffer.from(masked)
}
