import protobuf, { type Field, type Type } from 'protobufjs'
import { withheld } from '../json.ts'
import { MAX_JSON_BYTES } from '../limits.ts'
import { MASK, type Masker } from '../protocol.ts'
import { ANY_STEP, type FieldPath } from './path.ts'

/** What stands in the place of a field's bytes: the same buffer to keep them, or undefined to drop the field. */
type Rule = (body: Buffer) => Buffer | undefined

const LENGTH_DELIMITED = 2
const MAP_KEY = 1
const MAP_VALUE = 2
const MASK_BYTES = Buffer.from(MASK)

function varint(value: number): Uint8Array {
  return protobuf.Writer.create().uint32(value).finish()
}

const SHORT_LENGTHS = Array.from({ length: 128 }, (_, length) => varint(length))

const drop: Rule = () => undefined
const overwrite: Rule = (body) => (body.equals(MASK_BYTES) ? body : MASK_BYTES)

/** Works on the bytes, so that it meets every occurrence of a field and keeps unknown ones. Throws on bad bytes. */
function rewrite(message: Buffer, rules: ReadonlyMap<number, Rule>): Buffer {
  const reader = protobuf.Reader.create(message)
  const pieces: Uint8Array[] = []
  let copiedUpTo = 0
  while (reader.pos < reader.len) {
    const start = reader.pos
    const tag = reader.uint32()
    const tagEnd = reader.pos
    const rule = rules.get(tag >>> 3)
    const body = rule && (tag & 7) === LENGTH_DELIMITED ? (reader.bytes() as Buffer) : undefined
    if (!body) reader.skipType(tag & 7)
    const replacement = body && rule?.(body)
    if (!rule || (body && replacement === body)) continue
    pieces.push(message.subarray(copiedUpTo, replacement ? tagEnd : start))
    if (replacement) pieces.push(SHORT_LENGTHS[replacement.length] ?? varint(replacement.length), replacement)
    copiedUpTo = reader.pos
  }
  if (pieces.length === 0) return message
  if (copiedUpTo < message.length) pieces.push(message.subarray(copiedUpTo))
  return Buffer.concat(pieces)
}

/** The rest of the paths that begin with this step. */
function below(paths: readonly FieldPath[], step: string): FieldPath[] {
  return paths.filter(([first]) => first === step || first === ANY_STEP).map((path) => path.slice(1))
}

function valueRule(field: Field, paths: readonly FieldPath[]): Rule {
  const { resolvedType, type } = field
  if (paths.some((path) => path.length === 0) || !(resolvedType instanceof protobuf.Type)) {
    return type === 'string' || type === 'bytes' ? overwrite : drop
  }
  const rules = rulesOf(resolvedType, paths)
  return (body) => rewrite(body, rules)
}

function keyOf(entry: Buffer): string {
  let key = ''
  const note: Rule = (body) => {
    key = body.toString()
    return body
  }
  rewrite(entry, new Map([[MAP_KEY, note]]))
  return key
}

function mapRule(field: Field, paths: readonly FieldPath[]): Rule {
  const rulesFor = (key: string): Map<number, Rule> => {
    const rest = below(paths, key)
    return new Map(rest.length > 0 ? [[MAP_VALUE, valueRule(field, rest)]] : [])
  }
  const byKey = new Map(paths.map(([key = '']) => [key, rulesFor(key)]))
  const others = rulesFor(ANY_STEP)
  return (entry) => rewrite(entry, byKey.get(keyOf(entry)) ?? others)
}

function rulesOf(type: Type, paths: readonly FieldPath[]): Map<number, Rule> {
  const rules = new Map<number, Rule>()
  for (const field of type.fieldsArray) {
    const rest = below(paths, field.name)
    if (rest.length === 0) continue
    const inEveryEntry = rest.map((path) => (path.length === 0 ? [ANY_STEP] : path))
    const inEveryItem = rest.map((path) => (field.repeated && path[0] === ANY_STEP ? path.slice(1) : path))
    rules.set(field.id, field.map ? mapRule(field, inEveryEntry) : valueRule(field, inEveryItem))
  }
  return rules
}

/** Overwrites secret strings and bytes, and drops secret fields of other types. */
export function protobufMasker(
  type: Type,
  secrets: readonly FieldPath[],
  decode: (payload: Buffer) => unknown,
): Masker {
  const rules = rulesOf(type, secrets)
  return (payload) => {
    if (payload.length > MAX_JSON_BYTES) return withheld(payload, { reason: 'too_large' })
    try {
      // A damaged length can hide a secret within another field, which shows only when all of them are read.
      if (payload.length > 0) decode(payload)
      return rewrite(payload, rules)
    } catch {
      return withheld(payload, { reason: 'malformed_protobuf' })
    }
  }
}
