import { readFileSync } from 'node:fs'
import { messageOf, UsageError } from './errors.ts'

/** Throws an error whose message completes "NAME ...". It never quotes the text, which may be a secret. */
export type Parser<Value> = (text: string) => Value

export interface Setting<Value = unknown> {
  readonly about: string
  readonly defaultText: string | undefined
  /** Whether `NAME_FILE` may name a file that holds the value. */
  readonly fromFile?: boolean
  /** Whether `--help` lists it apart, after the settings that most people need. */
  readonly isDetail?: boolean
  /** `again` gives the text as its file holds it at that moment. */
  read(text: string | undefined, again: () => string): Value
  /** Throws a `UsageError` when the settings that it is declared with contradict each other. */
  readonly check?: (values: never) => void
}

export type Settings = Record<string, Setting>
export type SettingValues<Declared extends Settings> = {
  readonly [Name in keyof Declared]: ReturnType<Declared[Name]['read']>
}

export function setting<Value>(about: string, parser: Parser<Value>, defaultText: string): Setting<Value> {
  return { about, defaultText, read: (text) => parser(text ?? defaultText) }
}

export function optionalSetting<Value>(about: string, parser: Parser<Value>): Setting<Value | undefined> {
  return { about, defaultText: undefined, read: (text) => (text === undefined ? undefined : parser(text)) }
}

/** For every secret and certificate: `NAME_FILE` may stand for `NAME`, and spaces are part of the value. */
export function orFile<Value>(declared: Setting<Value>): Setting<Value> {
  return { ...declared, fromFile: true }
}

/** A secret whose file another program replaces. The value is a function that reads it. */
export function renewedSecret(about: string): Setting<(() => string) | undefined> {
  return orFile({ about, defaultText: undefined, read: (text, again) => (text === undefined ? undefined : again) })
}

/** A server's address, then the details of how to get in. They are checked against each other once all are read. */
export function serverAccess<Declared extends Settings>(
  declared: Declared,
  check: (values: SettingValues<Declared>) => void,
): Declared {
  const entries = Object.entries(declared).map(([name, one], index) => [
    name,
    index === 0 ? { ...one, check } : { ...one, isDetail: true },
  ])
  return Object.fromEntries(entries)
}

/** The names by which a setting can be given. */
export function namesOf(name: string, { fromFile }: Setting): string[] {
  return fromFile ? [name, `${name}_FILE`] : [name]
}

export function flagOf(name: string): string {
  return `--${name.toLowerCase().replaceAll('_', '-')}`
}

/** Parses one named value, and turns a fault into a sentence that names it. */
export function parseNamed<Value>(name: string, parse: () => Value): Value {
  try {
    return parse()
  } catch (error) {
    throw new UsageError(`${name} ${messageOf(error)}.`)
  }
}

type Source = Readonly<Record<string, string | undefined>>

const LAST_LINE_END = /[\r\n]+$/

export function readText(file: string): string {
  return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file))
}

/** An error does not quote the path, in case the secret itself was put there. */
function readSecretFile(name: string, path: string): string {
  let text: string
  try {
    text = readText(path).replace(LAST_LINE_END, '')
  } catch (error) {
    const { syscall, code } = error as NodeJS.ErrnoException
    throw new UsageError(`${name} names a file that ${syscall ? `cannot be read (${code})` : 'is not UTF-8 text'}.`)
  }
  if (text === '') throw new UsageError(`${name} names an empty file.`)
  return text
}

function readSetting(name: string, declared: Setting, sources: readonly Source[]): unknown {
  const givenIn = (source: Source): string[] => namesOf(name, declared).filter((one) => source[one]?.trim())
  const source = sources.find((one) => givenIn(one).length > 0) ?? {}
  const [given, second] = givenIn(source)
  if (second) throw new UsageError(`${given} and ${second} are both set: keep one.`)
  const again = (): string => {
    const value = source[given ?? name] ?? ''
    if (given !== name) return readSecretFile(`${name}_FILE`, value.trim())
    return declared.fromFile ? value.replace(LAST_LINE_END, '') : value.trim()
  }
  const text = given && again()
  return parseNamed(given ?? name, () => declared.read(text, again))
}

/** Takes each setting from the first source in which it, or its `_FILE`, is not empty. */
export function readSettings<Declared extends Settings>(
  declared: Declared,
  ...sources: Source[]
): SettingValues<Declared> {
  const entries = Object.entries(declared).map(([name, one]) => [name, readSetting(name, one, sources)])
  const values = Object.fromEntries(entries)
  for (const { check } of Object.values(declared)) check?.(values as never)
  return values
}
