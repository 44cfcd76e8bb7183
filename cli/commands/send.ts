import { readFileSync } from 'node:fs'
import { Option } from 'commander'
import type { SendResult } from '../../control/send/exchange.ts'
import { commandListing } from '../../control/send/listing.ts'
import type { Outcome, Update } from '../../control/send/outgoing.ts'
import { prepareCommand } from '../../control/send/prepare.ts'
import { send, sendSettings } from '../../control/send/send.ts'
import { messageOf, UsageError } from '../../runtime/errors.ts'
import { duration, matching } from '../../runtime/parsers.ts'
import { shutdownSignal } from '../../runtime/shutdown.ts'
import { checked, type Define, useSettings } from '../command.ts'
import { terminalSafe } from '../terminal-text.ts'

const EXIT_CODES: Record<Outcome, number> = { succeeded: 0, sent: 0, failed: 1, unconfirmed: 3 }
const STDIN = 0

interface Options {
  params: string
  commandId?: string
  expiresIn?: number
  resultTopic?: string
  timeout?: number
  wait: boolean
  waitTask?: true
  dryRun?: true
  list?: true
  json?: true
}

function paramsTextOf(option: string): string {
  if (!option.startsWith('@')) return option
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(option === '@-' ? STDIN : option.slice(1)))
  } catch (error) {
    throw new UsageError(`--params ${option} cannot be read as UTF-8 text: ${messageOf(error)}.`)
  }
}

function updateLine({ about, status, task_id, progress_percent, error_code, message, data }: Update): string {
  const progress = progress_percent === undefined ? undefined : `${progress_percent}%`
  const details = [progress, task_id && `task ${task_id}`, error_code, message, data].filter(Boolean)
  return terminalSafe([`${about} ${status}`, ...details].join('  '))
}

function resultLine({ commandId, outcome, cause }: SendResult): string {
  const warning = outcome === 'unconfirmed' ? ' The robot may still have run it.' : ''
  return `${commandId ?? 'The command'}: ${outcome}${cause ? `, as ${cause}` : ''}.${warning}`
}

function printTypes(json: boolean): void {
  for (const entry of commandListing()) {
    console.log(json ? JSON.stringify(entry) : `${entry.protocol.padEnd(6)}${entry.type.padEnd(34)}${entry.params}`)
  }
}

export const define: Define = (command) => {
  const settings = useSettings(command, sendSettings)
  command
    .description(
      'Send one command to a robot over MQTT, once, and follow its answers. Exits with 0 for success, 1 for failure, ' +
        '2 for a wrong command that was not sent, and 3 for unconfirmed: the robot may or may not have run it.',
    )
    .argument('[device-key]', 'orsus/REGION/TENANT/DEVICE or oro///ROBOT')
    .argument('[type]', 'see --list')
    .option('--params <json>', 'a JSON object, or @FILE, or @- for stdin', '{}')
    .option('--command-id <id>', 'default: a new one. A robot that has restarted may run a repeated id again')
    .option('--expires-in <span>', 'Orsus refuses it after this long (default: 30s)', checked('--expires-in', duration))
    .option(
      '--result-topic <topic>',
      "Orsus's uplink_topic, if it was moved",
      checked('--result-topic', matching(/^[^+#]+$/, 'one topic')),
    )
    .option('--wait-task', 'follow the task that it starts to its end')
    .addOption(new Option('--no-wait', 'return once the broker has it').conflicts('waitTask'))
    .option(
      '--timeout <span>',
      'how long to wait (default: 1m, or 1h with --wait-task)',
      checked('--timeout', duration),
    )
    .option('--dry-run', 'print the message with its secrets masked, and connect to nothing')
    .option('--list', 'print every type with its parameters')
    .option('--json', 'print JSON lines')
    .addHelpText(
      'after',
      `\nExample:\n  fleetstream send orsus/eu/acme/amr-7 nav.start_navigation --params '{"x":3.2,"y":1.5}' --wait-task`,
    )
    .action(async (deviceKey: string | undefined, type: string | undefined, options: Options) => {
      const { commandId, resultTopic, wait, json = false } = options
      if (options.list) return printTypes(json)
      if (!deviceKey || !type) throw new UsageError('Give a device key and a command type. --list shows the types.')
      const order = { deviceKey, type, paramsText: paramsTextOf(options.params) }
      const choices = { commandId, resultTopic, expiresInMs: options.expiresIn, waitForTask: options.waitTask }
      if (options.dryRun) {
        const { topic, shown } = prepareCommand(deviceKey, type, order.paramsText, choices)
        return console.log(json ? JSON.stringify({ topic, payload: shown }) : `${topic}\n${shown}`)
      }
      const onUpdate = (update: Update): void => console.log(json ? JSON.stringify(update) : updateLine(update))
      const result = await send(settings(), order, {
        ...choices,
        wait,
        timeoutMs: options.timeout,
        signal: shutdownSignal(),
        onUpdate,
      })
      const { outcome, cause } = result
      console.log(json ? JSON.stringify({ command_id: result.commandId, outcome, cause }) : resultLine(result))
      process.exitCode = EXIT_CODES[outcome]
    })
}
