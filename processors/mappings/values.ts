import { exactInteger, isJsonObject, type JsonValue, valueAt } from '../../proto/json.ts'
import type { Document } from '../../proto/mappings/format.ts'
import type { FieldPath } from '../../proto/mappings/path.ts'
import type { Int64 } from '../../proto/records/column.ts'
import type { DeviceTime } from '../decoder.ts'
import { jsonTime } from '../time.ts'

const DECIMAL = /^-?\d+(?:\.\d+)?(?:e[+-]?\d+)?$/i
/** No time in milliseconds is as large as the first, and none in microseconds as large as the second. */
const MICROSECONDS_FROM = 1e14
const NANOSECONDS_FROM = 1e17

export function find({ value }: Document, path: FieldPath | undefined): JsonValue | undefined {
  return path && valueAt(value, path)
}

/** Also from digits in a string. */
export function toNumber(value: JsonValue | undefined): number | null {
  const number = typeof value === 'string' && DECIMAL.test(value) ? Number(value) : value
  return typeof number === 'number' && Number.isFinite(number) ? number : null
}

/** A Unix time in any unit, RFC 3339, or seconds and nanoseconds as protobuf, ROS 2 and ROS 1 name them. */
export function toTime(value: JsonValue | undefined): DeviceTime {
  if (isJsonObject(value)) {
    const seconds = toNumber(value.seconds ?? value.sec ?? value.secs)
    const nanoseconds = toNumber(value.nanos ?? value.nanosec ?? value.nsecs ?? value.nsec) ?? 0
    return seconds === null ? null : seconds * 1000 + Math.floor(nanoseconds / 1e6)
  }
  const time = jsonTime(value)
  if (time === null || time < MICROSECONDS_FROM) return time
  return time / (time < NANOSECONDS_FROM ? 1e3 : 1e6)
}

/** A string as it is, and any other value as JSON with every digit. Undefined when it is missing or null. */
export function textAt(document: Document, path: FieldPath | undefined): string | undefined {
  const value = find(document, path) ?? undefined
  if (value === undefined || typeof value === 'string') return value
  return Number.isSafeInteger(value) || !path ? `${value}` : document.sourceAt(path)
}

export function integerAt(document: Document, path: FieldPath | undefined): Int64 | null {
  const value = find(document, path)
  return typeof value === 'number' && Number.isSafeInteger(value) ? value : exactInteger(textAt(document, path) ?? null)
}
