import { z } from 'zod'
import { ANGLE_UNITS, CHARGE_UNITS, LENGTH_UNITS } from '../../processors/mappings/mapping.ts'
import { MAX_TOPIC_LENGTH } from '../../proto/limits.ts'
import { parsePath } from '../../proto/mappings/path.ts'
import { TopicPattern } from '../../proto/mappings/pattern.ts'
import { messageOf } from '../../runtime/errors.ts'
import type { Mistake } from './source.ts'

/** What a word processor or a wrong encoding leaves behind. A topic or a name with one would match nothing. */
const FOREIGN = /[\p{Cc}\p{Cf}\u00a0\u2018\u2019\u201c-\u201e\ufffd]/u

function expecting(what: string): { error: (issue: { input?: unknown }) => string } {
  return {
    error: ({ input }) => (input === undefined ? 'is missing' : input === null ? 'has no value' : `must be ${what}`),
  }
}

const text = z
  .string(expecting('text; put it in quotes'))
  .min(1, { error: 'is empty', abort: true })
  .max(MAX_TOPIC_LENGTH, `is longer than ${MAX_TOPIC_LENGTH} characters`)
  .refine((value) => value === value.trim(), 'begins or ends with a space')
  .refine((value) => !FOREIGN.test(value), 'holds a curly quote, an invisible character or text that is not UTF-8')

function parsed<Value>(parse: (text: string) => Value): z.ZodType<Value, string> {
  return text.transform((value, { issues }) => {
    try {
      return parse(value)
    } catch (error) {
      issues.push({ code: 'custom', message: messageOf(error), input: value })
      return z.NEVER
    }
  })
}

function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape).join(', ')
  const { error } = expecting(`a set of keys with values: ${known}`)
  return z.strictObject(shape, { error: (issue) => (issue.code === 'unrecognized_keys' ? known : error(issue)) })
}

/** A list that is left out, or whose entries are all commented out, is empty. */
function list<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  const items = z.array(item, expecting('a list, as [one, other] or with a dash before each entry'))
  return items.nullish().transform((given) => given ?? [])
}

function unit<Name extends string>(units: Record<Name, number>, usual: NoInfer<Name>): z.ZodType<Name> {
  const names = Object.keys(units) as Name[]
  return z
    .literal(names, expecting(`one of ${names.join(', ')}`))
    .optional()
    .transform((given) => given ?? usual)
}

const pattern = parsed((value) => new TopicPattern(value))
const path = parsed(parsePath)
const maybe = path.optional()

const mapping = section({
  protocol: text.regex(/^[\w.-]{1,40}$/, 'must be up to 40 letters, digits, dots, hyphens and underscores'),
  topic: pattern,
  stream: text.optional(),
  proto: section({ file: text, type: text }).optional(),
  time: maybe,
  seq: maybe,
  identity: list(path),
  secrets: list(path),
  pose: section({
    x: path,
    y: path,
    yaw: maybe,
    frame_id: maybe,
    valid: maybe,
    unit: unit(LENGTH_UNITS, 'm'),
    yaw_unit: unit(ANGLE_UNITS, 'radians'),
  }).optional(),
  battery: section({
    soc: path,
    unit: unit(CHARGE_UNITS, 'fraction'),
    charging: maybe,
    voltage: maybe,
    current: maybe,
    temperature: maybe,
  }).optional(),
})

const file = section({ aliases: list(section({ topic: pattern, as: pattern })), mappings: list(mapping) })

export type MappingEntry = z.output<typeof mapping>
export type MappingsFile = z.output<typeof file>

/** Such as `pose.x`: the line says which entry it belongs to. */
export function labelOf(keys: readonly PropertyKey[]): string {
  const names = keys.slice(keys.length > 2 ? 2 : 0).filter((key) => typeof key === 'string')
  if (names.length === 0) return 'the file'
  return `${typeof keys.at(-1) === 'number' ? 'an entry of ' : ''}\`${names.join('.')}\``
}

export function checkShape(data: unknown): MappingsFile | Mistake[] {
  const result = file.safeParse(data ?? {})
  if (result.success) return result.data
  return result.error.issues.flatMap((issue): Mistake[] => {
    const { path: keys, message } = issue
    if (issue.code !== 'unrecognized_keys') return [{ keys, cause: `${labelOf(keys)} ${message}` }]
    return issue.keys.map((key) => ({
      keys: [...keys, key],
      cause: `unknown key \`${key}\`; known here are ${message}`,
    }))
  })
}
