import { z } from 'zod'
import { schemasByProtocol } from './prepare.ts'

type Schema = z.core.JSONSchema.JSONSchema

function range(least: number | undefined, most: number | undefined): string {
  return least === undefined && most === undefined ? '' : `(${least ?? ''}..${most ?? ''})`
}

function shapeOf(schema: Schema): string {
  const choices = schema.anyOf ?? schema.oneOf
  if (choices) return choices.map(shapeOf).join('|')
  const values = schema.enum ?? (schema.const === undefined ? undefined : [schema.const])
  if (values) return values.map((value) => JSON.stringify(value)).join('|')
  if (schema.type === 'array') return `[${shapeOf(schema.items as Schema)}]${range(schema.minItems, schema.maxItems)}`
  // Bounds that only say "a safe integer" are noise.
  if (schema.type === 'integer' && Number(schema.maximum) < 2 ** 31)
    return `integer${range(schema.minimum, schema.maximum)}`
  if (schema.type !== 'object') return `${schema.type}`
  const fields = Object.entries(schema.properties ?? {}).map(
    ([name, field]) => `${name}${schema.required?.includes(name) ? '' : '?'}: ${shapeOf(field as Schema)}`,
  )
  return `{${[...fields, ...(schema.additionalProperties === false ? [] : ['...'])].join(', ')}}`
}

/** Each command type with its parameters: one line for each form that they can take. */
export function commandListing(): { protocol: string; type: string; params: string }[] {
  return Object.entries(schemasByProtocol).flatMap(([protocol, schemas]) =>
    [...schemas].flatMap(([type, schema]) => {
      const described = z.toJSONSchema(schema, { io: 'input' })
      return (described.oneOf ?? described.anyOf ?? [described]).map((form) => ({
        protocol,
        type,
        params: shapeOf(form),
      }))
    }),
  )
}
