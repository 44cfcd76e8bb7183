import protobuf, { type Field, type Long, type Type } from 'protobufjs'
import type { JsonObject, JsonValue } from '../json.ts'

type Convert = (value: never) => JsonValue

/** Two bytes can stand for a message with all its defaults, so the size of a payload does not bound its JSON. */
export const MAX_PROTOBUF_FIELDS = 500_000

export class TooManyFields extends Error {}

function fromLong(value: Long | number): JsonValue {
  if (typeof value === 'number') return value
  const nearest = (value.unsigned ? value.high >>> 0 : value.high) * 2 ** 32 + (value.low >>> 0)
  return Number.isSafeInteger(nearest) ? nearest : value.toString()
}

function fromScalar(field: Field): Convert {
  const { resolvedType, type } = field
  if (resolvedType instanceof protobuf.Enum) return (id: number) => resolvedType.valuesById[id] ?? id
  if (field.bytes) return (bytes: Uint8Array) => Buffer.from(bytes).toString('base64')
  if (type === 'double' || type === 'float') return (value: number) => (Number.isFinite(value) ? value : `${value}`)
  return type in protobuf.types.long ? fromLong : (value: JsonValue) => value
}

/** protobufjs keeps a 64-bit key as a hash of its bytes. */
function keyReader(field: Field): (key: string) => string {
  const keyType = field instanceof protobuf.MapField ? field.keyType : ''
  if (!(keyType in protobuf.types.long)) return (key) => key
  return (key) => protobuf.util.longFromHash(key, keyType === 'uint64' || keyType === 'fixed64').toString()
}

/**
 * Turns decoded messages into JSON values with the names of the `.proto` file. A field that cannot tell its default
 * from "not set" is always there, so an `x` of 0 is a position. An integer past 53 bits is a string of digits.
 */
export function jsonConverter(root: Type): (message: object) => JsonObject {
  const converters = new Map<Type, (message: object) => JsonObject>()
  let fieldsLeft = 0

  function fromField(field: Field): Convert {
    const one: Convert = field.resolvedType instanceof protobuf.Type ? fromType(field.resolvedType) : fromScalar(field)
    if (field.repeated) return (list: never[]) => list.map(one)
    if (!field.map) return one
    const keyOf = keyReader(field)
    return (map: Record<string, never>) =>
      Object.fromEntries(Object.entries(map).map(([key, value]) => [keyOf(key), one(value)]))
  }

  function fromType(type: Type): (message: object) => JsonObject {
    const known = converters.get(type)
    if (known) return known
    const fields: { name: string; mayBeUnset: boolean; convert: Convert }[] = []
    const convertMessage = (message: object): JsonObject => {
      fieldsLeft -= fields.length + 1
      if (fieldsLeft < 0) throw new TooManyFields()
      const result: Record<string, JsonValue> = {}
      for (const { name, mayBeUnset, convert } of fields) {
        const value = (message as Record<string, never>)[name]
        if (value != null && (!mayBeUnset || Object.hasOwn(message, name))) result[name] = convert(value)
      }
      return result
    }
    // Before its fields, which may lead back to it.
    converters.set(type, convertMessage)
    for (const field of type.fieldsArray) {
      const mayBeUnset = field.hasPresence && field.getOption('default') === undefined
      fields.push({ name: field.name, mayBeUnset, convert: fromField(field) })
    }
    return convertMessage
  }

  const convertRoot = fromType(root)
  return (message) => {
    fieldsLeft = MAX_PROTOBUF_FIELDS
    return convertRoot(message)
  }
}
