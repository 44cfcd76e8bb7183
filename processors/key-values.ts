import type { OwnValues } from '../proto/records/table.ts'
import type { keyValues } from '../proto/records/tables/key-values.ts'

export type TypedValue = Pick<OwnValues<typeof keyValues>, 'value' | 'value_type' | 'number' | 'boolean'>

const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/
const INTEGER = /^-?\d+$/
const NOT_FINITE = /^(?:NaN|-?Infinity)$/
const BOOLEAN = /^(?:true|false)$/i
const JSON_START = /^["[{]/
/** A string, closed or not, or a word that Python writes for a float and JSON lacks. */
const STRING_OR_NOT_FINITE = /"[^"\\]*(?:\\.[^"\\]*)*"?|(NaN|-?Infinity)/gs

/** Python's JSON with `null` for each bare `NaN` and `Infinity`, which makes it everyone's JSON. */
export function strictJson(text: string): string {
  if (!text.includes('NaN') && !text.includes('Infinity')) return text
  return text.replace(STRING_OR_NOT_FINITE, (match, word) => (word ? 'null' : match))
}

function typed(value: string, value_type: string, number: number | null = null): TypedValue {
  return { value, value_type, number, boolean: null }
}

function exactNumber(digits: string): number | null {
  const number = Number(digits)
  if (!Number.isFinite(number)) return null
  const isRounded =
    Math.abs(number) > Number.MAX_SAFE_INTEGER && INTEGER.test(digits) && BigInt(number) !== BigInt(digits)
  return isRounded ? null : number
}

function typeJson(raw: string): TypedValue {
  try {
    const parsed: unknown = JSON.parse(strictJson(raw))
    return typeof parsed === 'string' ? typed(parsed.toWellFormed(), 'text') : typed(raw, 'json')
  } catch {
    return typed(raw, 'text')
  }
}

/** Values travel as untagged text: JSON from the Python SDK, and as printed from the other senders. */
export function typeValue(raw: string): TypedValue {
  const trimmed = raw.trim()
  if (JSON_NUMBER.test(trimmed)) return typed(raw, 'number', exactNumber(trimmed))
  if (JSON_START.test(trimmed)) return typeJson(raw)
  if (BOOLEAN.test(trimmed)) return { ...typed(raw, 'boolean'), boolean: trimmed.toLowerCase() === 'true' }
  if (NOT_FINITE.test(trimmed)) return typed(raw, 'number', Number(trimmed))
  return typed(raw, trimmed === 'null' ? 'null' : 'text')
}

export function pairValues(
  source: string,
  pair: { key: string; value: string; label?: string },
  is_event: boolean,
): OwnValues<typeof keyValues> {
  const { value, value_type, number, boolean } = typeValue(pair.value)
  const { key, label = '' } = pair
  return { source, key, label, value, value_type, number, boolean, raw_value: pair.value, is_event }
}
