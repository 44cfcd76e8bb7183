import protobuf, { type Field, type Type } from 'protobufjs'
import { type JsonFailure, type JsonObject, valueAt, withheldFailure } from '../json.ts'
import { MAX_JSON_BYTES } from '../limits.ts'
import { protobufFailure } from '../protobuf-failure.ts'
import type { Document, PayloadFormat } from './format.ts'
import { ANY_STEP, type FieldPath, isIndex } from './path.ts'
import { protobufMasker } from './protobuf-secrets.ts'
import { jsonConverter, MAX_PROTOBUF_FIELDS, TooManyFields } from './protobuf-values.ts'

class ConvertedMessage implements Document {
  readonly kind = 'json'
  readonly value: JsonObject
  readonly text: string

  constructor(value: JsonObject) {
    this.value = value
    this.text = JSON.stringify(value)
  }

  sourceAt(path: FieldPath): string | undefined {
    return JSON.stringify(valueAt(this.value, path))
  }
}

/** The steps that are left once the path has picked an item or an entry of the field, or why it cannot. */
function pastChoice(field: Field, rest: FieldPath, isSecret: boolean): FieldPath | string {
  const [choice] = rest
  if (choice === undefined || !(field.map || field.repeated)) return rest
  if (field instanceof protobuf.MapField) {
    const needsAll = isSecret && field.keyType !== 'string' && choice !== ANY_STEP
    return needsAll ? `the keys of ${field.name} are not text, so write * for all of them` : rest.slice(1)
  }
  if (isSecret && isIndex(choice)) return `a secret is masked in every item of ${field.name}, so leave out the index`
  if (isSecret) return choice === ANY_STEP ? rest.slice(1) : rest
  return isIndex(choice) ? rest.slice(1) : `${field.name} is repeated, so an index such as 0 must follow it`
}

function pathFault(type: Type, [name, ...after]: FieldPath, isSecret: boolean): string | undefined {
  const field = type.fieldsArray.find((one) => one.name === name)
  if (!field) return `${type.name} has no field "${name}", only ${type.fieldsArray.map((one) => one.name).join(', ')}`
  const rest = pastChoice(field, after, isSecret)
  if (typeof rest === 'string') return rest
  if (rest.length === 0) return undefined
  if (field.resolvedType instanceof protobuf.Type) return pathFault(field.resolvedType, rest, isSecret)
  return `${name} is of type ${field.type}, which has no field "${rest[0]}"`
}

function tooLarge(detail: string): JsonFailure {
  return { kind: 'reject', reason: 'too_large', detail }
}

export function protobufFormat(type: Type): PayloadFormat {
  const convert = jsonConverter(type)
  let lastPayload: Buffer | undefined
  let lastMessage: object = {}

  /** The masker and `read` decode the same payload, one after the other. */
  function decode(payload: Buffer): object {
    if (payload !== lastPayload) lastMessage = type.decode(payload)
    lastPayload = payload
    return lastMessage
  }

  return {
    read(payload: Buffer): Document | JsonFailure {
      if (payload.length > MAX_JSON_BYTES) return tooLarge(`${payload.length} bytes; the limit is ${MAX_JSON_BYTES}`)
      try {
        return new ConvertedMessage(convert(decode(payload)))
      } catch (error) {
        if (error instanceof TooManyFields) return tooLarge(`more than ${MAX_PROTOBUF_FIELDS} fields`)
        return withheldFailure(payload.toString('latin1', 0, 100)) ?? protobufFailure(type.name, error)
      }
    },
    pathFault: (path, isSecret) => pathFault(type, path, isSecret),
    masker: (secrets) => protobufMasker(type, secrets, decode),
  }
}
