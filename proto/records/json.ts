import { isUtf8 } from 'node:buffer'
import type { Columns } from './column.ts'

/** Bytes as text where they are UTF-8, else as `{"base64": ...}`. */
export function printableBytes(bytes: Buffer): string | { base64: string } {
  return isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString('base64') }
}

/** One line of JSON that loses nothing: 64-bit integers keep their digits, and NaN and the infinities are named. */
export function toJson(value: unknown): string {
  if (typeof value === 'bigint') return `${value}`
  if (typeof value === 'number' && !Number.isFinite(value)) return `"${value}"`
  if (Buffer.isBuffer(value)) return JSON.stringify(printableBytes(value))
  if (Array.isArray(value)) return `[${value.map(toJson).join(',')}]`
  if (typeof value !== 'object' || value === null) return JSON.stringify(value ?? null)
  const members = Object.entries(value).map(([name, member]) => `${JSON.stringify(name)}:${toJson(member)}`)
  return `{${members.join(',')}}`
}

/** The row with its time columns in RFC 3339. */
export function withReadableTimes(row: Record<string, unknown>, columns: Columns): Record<string, unknown> {
  const entries = Object.entries(row).map(([name, value]) => {
    const isTime = typeof value === 'number' && columns[name]?.sql.includes('DateTime64')
    return [name, isTime ? new Date(value).toISOString() : value]
  })
  return Object.fromEntries(entries)
}
