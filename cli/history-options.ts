import type { Command } from 'commander'
import { historySettings, type Job } from '../history/context.ts'
import type { Selection } from '../history/selection.ts'
import { toJson } from '../proto/records/json.ts'
import { UsageError } from '../runtime/errors.ts'
import { matching } from '../runtime/parsers.ts'
import { shutdownSignal } from '../runtime/shutdown.ts'
import { checked } from './command.ts'
import { withProgress } from './progress-bar.ts'
import { type ProtocolSettings, protocolSettings, protocolsOf } from './protocols.ts'
import { instant } from './quantities.ts'
import { terminalSafe } from './terminal-text.ts'

const TIMES = `
Times are by received_at: RFC 3339 with its zone (2027-01-04T08:00:00+01:00), a date (2027-01-04, which
means 00:00 UTC), or an age (90s, 15m, 2h, 7d). Times are printed in UTC.`

const deviceKey = matching(/^[^/]+\/[^/]*\/[^/]*\/[^/]+$/, 'a device_key, such as orsus/eu/acme/amr-7 or oro///amr-7')
const topicFilter = matching(/^((\+|[^/+#]*)\/)*(\+|#|[^/+#]*)$/, 'an MQTT topic filter, such as sys/+/+/+/telemetry/#')

/** Adds the options that make a `Selection`, and `--json`. */
export function useSelection(command: Command): Command {
  return command
    .option('--from <time>', 'start at this time', checked('--from', instant))
    .option('--to <time>', 'stop before this time', checked('--to', instant))
    .option('--device <key>', 'only this device_key', checked('--device', deviceKey))
    .option('--topic <filter>', 'only MQTT topics that match, with + and #', checked('--topic', topicFilter))
    .option('--json', 'print JSON')
    .addHelpText('after', TIMES)
    .hook('preAction', () => {
      const { from, to } = command.opts<Selection>()
      if (from !== undefined && to !== undefined && from >= to) throw new UsageError('--from must be before --to.')
    })
}

/** The settings of a command that calls `runJob`. */
export const jobSettings = { ...historySettings, ...protocolSettings }

/** Runs a job with today's decoders and a progress bar, until it ends or is interrupted. */
export async function runJob<Result>(settings: ProtocolSettings, work: (job: Job) => Promise<Result>): Promise<Result> {
  const protocols = await protocolsOf(settings)
  return withProgress((progress) => work({ protocols, signal: shutdownSignal(), progress }))
}

export function utc(time: number): string {
  return new Date(time).toISOString()
}

export function heldFromNote(heldFrom: number | undefined): string[] {
  if (heldFrom === undefined) return []
  return [`The range starts before what Kafka still holds: the raw topic is complete only from ${utc(heldFrom)}.`]
}

const TIME_FIELD = /_(at|from|to)$/

function withUtcTimes(value: unknown, name = ''): unknown {
  if (typeof value === 'number' && TIME_FIELD.test(name)) return utc(value)
  if (Array.isArray(value)) return value.map((item) => withUtcTimes(item))
  if (typeof value !== 'object' || value === null || Buffer.isBuffer(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, withUtcTimes(member, key)]))
}

/** A report as one line of JSON, with its times in RFC 3339. */
export function jsonLine(report: object): string {
  return terminalSafe(toJson(withUtcTimes(report)))
}
