import { Command } from 'commander'
import { catalogue } from '../../cli/catalogue.ts'
import { type Define, settingsOf } from '../../cli/command.ts'
import { namesOf, type Setting } from '../../runtime/settings.ts'
import { code, page, table } from './markdown.ts'

export async function settingsPage(): Promise<string> {
  const uses = new Map<string, { setting: Setting; commands: Set<string> }>()
  for (const name of Object.keys(catalogue)) {
    const { define }: { define: Define } = await import(`../../cli/commands/${name}.js`)
    const command = new Command(name)
    define(command)
    for (const [key, setting] of [command, ...command.commands].flatMap((one) => Object.entries(settingsOf(one)))) {
      uses.set(key, { setting, commands: (uses.get(key)?.commands ?? new Set<string>()).add(name) })
    }
  }
  const rows = [...uses]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, { setting, commands }]) => [
      namesOf(key, setting).map(code).join(' or '),
      setting.about,
      setting.defaultText === undefined ? '' : code(setting.defaultText),
      [...commands].join(', '),
    ])
  return page(
    'Commands and settings',
    '`fleetstream COMMAND --help` lists the options of each. A command exits with 2 for a wrong setting or argument, ' +
      'and with 1 for a failure. Results go to stdout. Logs and errors go to stderr, as JSON lines unless that is a terminal.',
    table(
      ['Command', 'Does'],
      Object.entries(catalogue).map(([name, summary]) => [code(name), summary]),
    ),
    '## Settings',
    'A setting comes from its flag (`KAFKA_BROKERS` is `--kafka-brokers`), else from the environment, else from ' +
      '`--env-file`. Without that option, `.fleetstream/fleetstream.env` is read while `fleetstream dev` runs. ' +
      'An empty value counts as not set. A name that ends in `_FILE` takes the path of a file that holds the ' +
      '[secret](security.md#secrets).',
    'The `--env-file` is UTF-8, with a `NAME=value` on each line. Names that the command does not use are passed over. ' +
      'A `#` starts a comment at the start of a line or after a space, so `MQTT_TOPICS=r/#,sys/#` needs no quotes. ' +
      'A value in single or double quotes may span lines. Nothing is expanded or unescaped.',
    table(['Setting', 'Meaning', 'Default', 'Commands'], rows),
  )
}
