import { type Command, Option } from 'commander'
import { readEnvFile } from '../runtime/env-file.ts'
import { log, logSettings } from '../runtime/log.ts'
import {
  flagOf,
  namesOf,
  type Parser,
  parseNamed,
  readSettings,
  type Settings,
  type SettingValues,
} from '../runtime/settings.ts'

/** What each file in `commands/` exports as `define`. */
export type Define = (command: Command) => void

const declaredByCommand = new WeakMap<Command, Settings>()

/** The settings that a command was given by `useSettings`. */
export function settingsOf(command: Command): Settings {
  return declaredByCommand.get(command) ?? {}
}

/** Gives the command a flag for each setting. Call the result in its action: flags beat the environment, then the file. */
export function useSettings<Declared extends Settings>(command: Command, own: Declared): () => SettingValues<Declared> {
  const declared = { ...own, ...logSettings }
  declaredByCommand.set(command, declared)
  const group = 'Settings (flag, else environment, else --env-file):'
  const details = 'Logins, TLS and clusters (NAME_FILE, or --name-file, is a file that holds the value):'
  const options = Object.entries<Settings[string]>(declared).flatMap(([name, one]) => {
    const names = namesOf(name, one)
    const help = `${names.join(' or ')}: ${one.about}${one.defaultText === undefined ? '' : ` Default: ${one.defaultText}`}`
    return names.map((given) => {
      const option = new Option(`${flagOf(given)} <value>`, help)
        .helpGroup(one.isDetail ? details : group)
        .hideHelp(given !== name)
      return { name: given, option }
    })
  })
  for (const { option } of options) command.addOption(option)
  const fileHelp = 'NAME=value lines. Default: the file that `fleetstream dev` wrote, if there is one'
  command.addOption(new Option('--env-file <file>', fileHelp).helpGroup(group))

  return () => {
    const flags = options.map(({ name, option }) => [name, command.getOptionValue(option.attributeName())])
    const sources = [Object.fromEntries(flags), process.env, readEnvFile(command.getOptionValue('envFile'))]
    log.level = readSettings(logSettings, ...sources).LOG_LEVEL
    return readSettings(own, ...sources)
  }
}

/** Lets a setting's parser check an option or an argument. */
export function checked<Value>(name: string, parser: Parser<Value>): (text: string) => Value {
  return (text) => parseNamed(name, () => parser(text))
}
