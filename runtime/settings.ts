import { existsSync, readFileSync } from 'node:fs'
import { parseEnv } from 'node:util'
import { messageOf, UsageError } from './errors.ts'

/** Throws an error whose message completes "NAME ...". It never quotes the text, which may be a secret. */
export type Parser<Value> = (text: string) => Value

export interface Setting<Value = unknown> {
  readonly about: string
  readonly defaultText: string | undefined
  read(text: string | undefined): Value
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

/** Takes each setting from the first source in which it is not empty. */
export function readSettings<Declared extends Settings>(
  declared: Declared,
  ...sources: Source[]
): SettingValues<Declared> {
  const entries = Object.entries(declared).map(([name, { read }]) => {
    const text = sources.map((source) => source[name]?.trim()).find(Boolean)
    return [name, parseNamed(name, () => read(text))]
  })
  return Object.fromEntries(entries) as SettingValues<Declared>
}

export const DEV_DATA_DIR = '.fleetstream'
export const ENV_FILE_NAME = 'fleetstream.env'

/** Without a path, the file that `fleetstream dev` wrote, if there is one. */
export function readEnvFile(path: string | undefined): Source {
  const file = path ?? `${DEV_DATA_DIR}/${ENV_FILE_NAME}`
  if (path === undefined && !existsSync(file)) return {}
  try {
    return parseEnv(new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file))) as Source
  } catch (error) {
    throw new UsageError(`--env-file ${file} cannot be read as UTF-8 text: ${messageOf(error)}.`)
  }
}
