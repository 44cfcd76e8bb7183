const TAB = 0x09
const LINE_FEED = 0x0a
const CARRIAGE_RETURN = 0x0d
const SPACE = 0x20
const QUOTE = 0x22
const COMMA = 0x2c
const MINUS = 0x2d
const POINT = 0x2e
const ZERO = 0x30
const NINE = 0x39
const COLON = 0x3a
const BACKSLASH = 0x5c
const OPEN_BRACE = 0x7b
const CLOSE_BRACE = 0x7d
const LAST_ASCII = 0x7f
const END = -1

/** Up to here the digits and the power of ten are both exact doubles, so one division rounds correctly. */
const EXACT_DIGITS = 15
const POWERS_OF_TEN = Array.from({ length: EXACT_DIGITS + 1 }, (_, exponent) => Number(`1e${exponent}`))
const WORDS = ['true', 'false', 'null']

/**
 * Reads JSON in one pass and builds no objects. It knows only plain JSON: ASCII with no escapes, exponents or arrays.
 * Anything else makes it give up, and is left to `parseJsonObject` to read or reject.
 */
export class PlainJsonReader {
  private readonly bytes: Buffer
  private readonly text: string
  private at = 0
  private failed = false
  private afterOpening = false
  /** The last name or string that was read. */
  private start = 0
  private end = 0

  constructor(bytes: Buffer) {
    this.bytes = bytes
    this.text = bytes.toString('latin1')
  }

  /** Whether the input was plain, well-formed and read to its end. If not, what was read means nothing. */
  succeeded(): boolean {
    return this.peek() === END && !this.failed
  }

  /** Enters an object, and returns its position for `textFrom`. */
  openObject(): number {
    this.expect(OPEN_BRACE)
    this.afterOpening = true
    return this.at - 1
  }

  textFrom(position: number): string {
    return this.text.slice(position, this.at)
  }

  /** Reads the next member's name, or leaves the object. */
  nextMember(): boolean {
    const isFirst = this.afterOpening
    this.afterOpening = false
    if (this.peek() === CLOSE_BRACE) {
      this.at++
      return false
    }
    if (!isFirst) this.expect(COMMA)
    this.skipString()
    this.expect(COLON)
    return !this.failed
  }

  /** Whether the last name or string is this one. */
  is(expected: string): boolean {
    if (this.end - this.start !== expected.length) return false
    for (let index = 0; index < expected.length; index++) {
      if (this.bytes[this.start + index] !== expected.charCodeAt(index)) return false
    }
    return true
  }

  /** Gives up unless the value is this string. */
  expectString(expected: string): void {
    this.skipString()
    if (!this.is(expected)) this.giveUp()
  }

  string(): string {
    this.skipString()
    return this.text.slice(this.start, this.end)
  }

  number(): number {
    const { bytes } = this
    const sign = this.peek() === MINUS ? -1 : 1
    const start = sign < 0 ? this.at + 1 : this.at
    let at = start
    let point = -1
    let digits = 0
    for (; at < bytes.length; at++) {
      const byte = bytes[at] ?? END
      if (byte >= ZERO && byte <= NINE) digits = digits * 10 + (byte - ZERO)
      else if (byte === POINT && point < 0) point = at
      else break
    }
    this.at = at
    const wholeLength = (point < 0 ? at : point) - start
    const fractionLength = point < 0 ? 0 : at - point - 1
    if (wholeLength === 0 || point === at - 1 || (wholeLength > 1 && bytes[start] === ZERO)) this.giveUp()
    if (wholeLength + fractionLength > EXACT_DIGITS) return sign * Number(this.text.slice(start, at))
    return (sign * digits) / (POWERS_OF_TEN[fractionLength] ?? 1)
  }

  /** Passes a value that is no object or array. */
  skipScalar(): void {
    const first = this.peek()
    if (first === QUOTE) this.skipString()
    else if (first <= NINE) this.number()
    else this.skipWord()
  }

  private giveUp(): void {
    this.failed = true
  }

  private skipWord(): void {
    for (const word of WORDS) {
      if (!this.text.startsWith(word, this.at)) continue
      this.at += word.length
      return
    }
    this.giveUp()
  }

  private skipString(): void {
    const { bytes } = this
    this.expect(QUOTE)
    let at = this.at
    this.start = at
    for (; at < bytes.length; at++) {
      const byte = bytes[at] ?? END
      if (byte === QUOTE || byte === BACKSLASH || byte < SPACE || byte > LAST_ASCII) break
    }
    if (bytes[at] !== QUOTE) this.giveUp()
    this.end = at
    this.at = at + 1
  }

  private expect(byte: number): void {
    if (this.peek() !== byte) this.giveUp()
    this.at++
  }

  /** The next byte that is not white space. */
  private peek(): number {
    for (; this.at < this.bytes.length; this.at++) {
      const byte = this.bytes[this.at] ?? END
      if (byte > SPACE || (byte !== SPACE && byte !== LINE_FEED && byte !== CARRIAGE_RETURN && byte !== TAB))
        return byte
    }
    return END
  }
}
