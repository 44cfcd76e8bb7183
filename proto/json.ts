import { MAX_JSON_BYTES, MAX_JSON_DEPTH } from './limits.ts'
import type { RejectReason } from './reasons.ts'
import type { Int64 } from './records/column.ts'
import { utf8Text } from './text.ts'

export type JsonValue = null | boolean | number | string | JsonValue[] | JsonObject
export interface JsonObject {
  readonly [name: string]: JsonValue | undefined
}

/** Has the shape of a decoder's rejection. `detail` never quotes the payload. */
export interface JsonFailure {
  readonly kind: 'reject'
  readonly reason: RejectReason
  readonly detail: string
}

const QUOTE = 0x22
const COMMA = 0x2c
const COLON = 0x3a
const BACKSLASH = 0x5c
const OPEN_BRACKET = 0x5b
const CLOSE_BRACKET = 0x5d
const OPEN_BRACE = 0x7b
const CLOSE_BRACE = 0x7d
const BYTE_ORDER_MARK = 0xfeff
const WITHHELD = /^withheld (\d{1,10}) bytes: (malformed_json|malformed_protobuf|invalid_utf8|too_deep|too_large)$/
const ARRAY_INDEX = /^(?:0|[1-9]\d*)$/
const ESCAPED_SURROGATE = /\\ud[89a-f]/i
const INTEGER = /^-?\d{1,19}$/

export function isJsonObject(value: JsonValue | undefined): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

export function numberOf(value: unknown): number | null {
  return typeof value === 'number' ? value : null
}

/** A step is a member's name or an array's index. */
export function valueAt(root: JsonValue, path: readonly string[]): JsonValue | undefined {
  let value: JsonValue | undefined = root
  for (const step of path) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, step)) return undefined
    if (step === 'length' && Array.isArray(value)) return undefined
    value = (value as JsonObject)[step]
  }
  return value
}

/** Null for text that is no integer, or past 64 bits. */
export function exactInteger(digits: string | null): Int64 | null {
  if (digits === null || !INTEGER.test(digits)) return null
  if (Number.isSafeInteger(Number(digits))) return Number(digits)
  const exact = BigInt(digits)
  return BigInt.asIntN(64, exact) === exact ? exact : null
}

/** The value of a well-formed string literal. */
export function unquote(literal: string): string {
  return literal.includes('\\') ? JSON.parse(literal) : literal.slice(1, -1)
}

/** Positions of the outermost brackets and of their own colons and commas. Undefined past the depth limit. */
function findSeparators(bytes: Buffer): number[] | undefined {
  const separators: number[] = []
  const end = bytes.length
  let depth = 0
  for (let at = 0; at < end; at++) {
    const byte = bytes[at]
    if (byte === QUOTE) {
      for (at++; at < end && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++
    } else if (byte === COMMA || byte === COLON) {
      if (depth === 1) separators.push(at)
    } else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
      if (++depth === 1) separators.push(at)
      else if (depth > MAX_JSON_DEPTH) return undefined
    } else if ((byte === CLOSE_BRACE || byte === CLOSE_BRACKET) && --depth === 0) separators.push(at)
  }
  return separators
}

/** The text of one well-formed JSON value, cut into its members or items. */
class JsonSource {
  readonly text: string
  private readonly bytes: Buffer
  private readonly separators: readonly number[]

  constructor(
    text: string,
    bytes: Buffer = Buffer.from(text),
    separators: readonly number[] = findSeparators(bytes) ?? [],
  ) {
    this.text = text
    this.bytes = bytes
    this.separators = separators
  }

  /** What lies between a separator and the next. */
  private piece(index: number): string {
    const { text, bytes, separators } = this
    const start = (separators[index] ?? 0) + 1
    const end = separators[index + 1] ?? 0
    const isAscii = text.length === bytes.length
    return (isAscii ? text.slice(start, end) : bytes.toString('utf8', start, end)).trim()
  }

  /** Of several members with one name the last counts, as in `JSON.parse`. */
  member(name: string): string | undefined {
    for (let index = this.separators.length - 3; index >= 0; index -= 2) {
      if (unquote(this.piece(index)) === name) return this.piece(index + 1)
    }
    return undefined
  }

  members(): Map<string, string> {
    const members = new Map<string, string>()
    for (let index = 0; index + 2 < this.separators.length; index += 2) {
      members.set(unquote(this.piece(index)), this.piece(index + 1))
    }
    return members
  }

  child(step: string): string | undefined {
    if (!this.text.startsWith('[')) return this.member(step)
    return (ARRAY_INDEX.test(step) && this.piece(Number(step))) || undefined
  }
}

/** A parsed object that still knows its text, since parsing rounds numbers to 53 bits. */
export class JsonDocument {
  readonly kind = 'json'
  readonly value: JsonObject
  private readonly written: JsonSource

  constructor(value: JsonObject, written: JsonSource) {
    this.value = value
    this.written = written
  }

  get text(): string {
    return this.written.text
  }

  /** A member's JSON text as it was written. */
  source(name: string): string | undefined {
    return this.written.member(name)
  }

  /** Every member's text, by name. */
  sources(): Map<string, string> {
    return this.written.members()
  }

  /** Like `source`, for a nested value. A step is a member's name or an array's index. */
  sourceAt(path: readonly string[]): string | undefined {
    let text: string | undefined = this.text
    for (const [depth, step] of path.entries()) {
      text = depth === 0 ? this.source(step) : new JsonSource(text).child(step)
      if (text === undefined) break
    }
    return text
  }

  valueAt(path: readonly string[]): JsonValue | undefined {
    return valueAt(this.value, path)
  }

  /** A member as text: a string unquoted, anything else as it was written. Null when it is missing or null. */
  string(name: string): string | null {
    const value = this.value[name]
    if (typeof value === 'string') return value
    return value === undefined || value === null ? null : (this.source(name) ?? null)
  }

  /** A member as an exact integer, also from a string of digits. Null when it is none, or past 64 bits. */
  int64(name: string): Int64 | null {
    const value = this.value[name]
    if (typeof value === 'number' && Number.isSafeInteger(value)) return value
    return exactInteger(this.string(name))
  }
}

function failure(reason: RejectReason, detail: string): JsonFailure {
  return { kind: 'reject', reason, detail }
}

/** What stands in the place of a payload that may hold a secret and cannot be searched for it. */
export function withheld(payload: Buffer, { reason }: Pick<JsonFailure, 'reason'>): Buffer {
  return WITHHELD.test(payload.toString('latin1', 0, 100))
    ? payload
    : Buffer.from(`withheld ${payload.length} bytes: ${reason}`)
}

/** A withheld payload fails for the reason that its original did. */
export function withheldFailure(text: string): JsonFailure | undefined {
  const match = WITHHELD.exec(text)
  if (!match) return undefined
  return failure(match[2] as RejectReason, `${match[1]} bytes, not kept because they may hold a secret`)
}

/** V8's messages quote the text around the fault, which may be a secret, so only the position is kept. */
function syntaxFailure(error: unknown): JsonFailure {
  const position = / JSON at position (\d+)(?: \(line \d+ column \d+\))?$/.exec(String(error))?.[1]
  const detail = position ? `not JSON at character ${position}` : 'not JSON: cut off, or a bare word such as NaN'
  return failure('malformed_json', detail)
}

/** An escape can spell half a character, as when a robot cuts an emoji in two. Stored as it is, that is not UTF-8. */
function wellFormed(_name: string, value: unknown): unknown {
  return typeof value === 'string' ? value.toWellFormed() : value
}

/** A byte order mark before the value is skipped. */
function parseJson<Result>(
  payload: Buffer,
  take: (value: JsonValue, written: JsonSource) => Result,
): Result | JsonFailure {
  if (payload.length > MAX_JSON_BYTES) {
    return failure('too_large', `${payload.length} bytes of JSON; the limit is ${MAX_JSON_BYTES}`)
  }
  const text = utf8Text(payload)
  if (text === undefined) return failure('invalid_utf8', 'the payload is not UTF-8')
  const separators = findSeparators(payload)
  if (!separators) return failure('too_deep', `nested more than ${MAX_JSON_DEPTH} deep`)
  const json = text.charCodeAt(0) === BYTE_ORDER_MARK ? text.slice(1) : text
  let value: JsonValue
  try {
    value = json.includes('\\') && ESCAPED_SURROGATE.test(json) ? JSON.parse(json, wellFormed) : JSON.parse(json)
  } catch (error) {
    return withheldFailure(text) ?? syntaxFailure(error)
  }
  return take(value, new JsonSource(json, payload, separators))
}

function takeObject(value: JsonValue, written: JsonSource): JsonDocument | JsonFailure {
  return isJsonObject(value) ? new JsonDocument(value, written) : failure('malformed_json', 'JSON, but not an object')
}

/** Reads a payload that must be one JSON object. */
export function parseJsonObject(payload: Buffer): JsonDocument | JsonFailure {
  return parseJson(payload, takeObject)
}

/** The text of a payload that must be one JSON array. */
export function jsonArrayText(payload: Buffer): string | JsonFailure {
  return parseJson(payload, (value, { text }) =>
    Array.isArray(value) ? text : failure('malformed_json', 'JSON, but not an array'),
  )
}
