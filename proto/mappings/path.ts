/** The way to a value in a message: members' names and arrays' indexes. */
export type FieldPath = readonly string[]

/** In the path of a secret, the step that stands for any name. */
export const ANY_STEP = '*'

/** The masker keeps a bit for each. */
const MAX_STEPS = 30

const NINE = 0x39
const DIGITS = /^\d+$/

export function isIndex(step: string): boolean {
  // Most steps are names, which their first character shows.
  return step.charCodeAt(0) <= NINE && DIGITS.test(step)
}

/** Reads `position.x` and `wheels.0.speed`. `\.` is a dot within a name. Throws an error that says what is wrong. */
export function parsePath(text: string): FieldPath {
  if (/^\$[.[]|\[(\d*|\*)\]/.test(text))
    throw new Error('is a JSONPath: write it as names and indexes between dots, such as wheels.0.speed')
  if (text.includes(',')) throw new Error('holds a comma: a list is written [one, other]')
  const steps = text.split(/(?<!\\)\./).map((step) => step.replaceAll('\\.', '.'))
  if (steps.some((step) => step === '' || step !== step.trim())) {
    throw new Error('has an empty step, or a space beside a dot: write it like position.x')
  }
  if (steps.length > MAX_STEPS) throw new Error(`has more than ${MAX_STEPS} steps`)
  return steps
}
