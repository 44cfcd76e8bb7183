import { Option } from 'commander'
import { UsageError } from '../../runtime/errors.ts'
import { log } from '../../runtime/log.ts'
import { mqttServerName, mqttSettings } from '../../runtime/mqtt.ts'
import { duration, integer, list, matching, oneOf } from '../../runtime/parsers.ts'
import type { Parser } from '../../runtime/settings.ts'
import { shutdownSignal } from '../../runtime/shutdown.ts'
import { FLEET_DEFAULTS, Fleet, type FleetOptions } from '../../simulator/fleet.ts'
import { publish } from '../../simulator/publisher.ts'
import { SIMULATED_PROTOCOLS } from '../../simulator/robots/index.ts'
import { schedule, type Wishes } from '../../simulator/schedule.ts'
import { describeSummary, summarise } from '../../simulator/summary.ts'
import { checked, type Define, useSettings } from '../command.ts'
import { decimal, moment } from '../quantities.ts'

type Options = Omit<FleetOptions, 'start'> & Wishes & { qos?: 0 | 1; json?: boolean }

const EXAMPLES = `
Examples:
  fleetstream simulate --robots 50
  fleetstream simulate --robots 100 --start 24h
  fleetstream simulate --messages 1000000 --speed max --qos 1 --repeat 0.1 --corrupt 0.01`

const speed: Parser<number> = (text) => (text === 'max' ? Number.POSITIVE_INFINITY : decimal(0.001, 1e6)(text))

function option<Value>(name: string, value: string, about: string, parser: Parser<Value>): Option {
  return new Option(`${name} <${value}>`, about).argParser(checked(name, parser))
}

export const define: Define = (command) => {
  const { robots, protocols, name, seed, mishaps } = FLEET_DEFAULTS
  const deviceName = matching(/^[\w-]{1,40}$/, 'up to 40 letters, digits, hyphens and underscores')
  const options = [
    option('--robots', 'count', 'How many robots', integer(1, 1_000_000)).default(robots),
    option('--protocols', 'list', 'What they speak', list(oneOf(...SIMULATED_PROTOCOLS))).default(
      protocols,
      protocols.join(),
    ),
    option('--name', 'text', 'Starts every device id', deviceName).default(name),
    option('--seed', 'number', 'The same seed and start give the same messages', integer(0, 2 ** 32 - 1)).default(seed),
    option('--start', 'time', 'Fill in history from a time (RFC 3339) or an age (24h)', moment),
    option('--duration', 'span', 'Stop after this much simulated time, such as 90s or 2h', duration),
    option('--messages', 'count', 'Stop after this many messages', integer(1, 1e12)),
    option('--speed', 'factor', 'Simulated seconds in a real one, or max (default: 1, or max with --start)', speed),
    option('--rate', 'count', 'Messages a second', decimal(0.001, 1e7)).conflicts('speed'),
    option('--repeat', 'fraction', 'Send this share of messages twice', decimal(0, 1)),
    option('--reorder', 'fraction', 'Hold back this share of messages', decimal(0, 1)),
    option('--corrupt', 'fraction', 'Garble this share of messages', decimal(0, 1)),
    option('--mishaps', 'factor', 'Scales how often things go wrong for robots', decimal(0, 100)).default(mishaps),
    option('--qos', '0|1', "Send everything at this QoS (default: each topic's own)", integer(0, 1)),
    new Option('--json', 'Print the summary as JSON'),
  ]
  for (const each of options) command.addOption(each)
  const settings = useSettings(command, mqttSettings)

  command.addHelpText('after', EXAMPLES).action(async (given: Options) => {
    const mqtt = settings()
    const plan = schedule(given, Date.now())
    if (plan.durationMs === 0) throw new UsageError('--start must be in the past, unless the run is given an end.')
    const fleet = new Fleet({ ...given, ...plan, shutDown: true })
    const signal = shutdownSignal()
    const start = new Date(plan.start).toISOString()
    log.info({ robots: given.robots, start }, `Publishing to ${mqttServerName(mqtt)}. Ctrl-C stops.`)
    const began = performance.now()
    await publish(fleet, { ...plan, mqtt, qos: given.qos, signal })
    const summary = summarise(fleet, (performance.now() - began) / 1000)
    console.log(given.json ? JSON.stringify(summary) : describeSummary(summary))
  })
}
