import { type Command, Option } from 'commander'
import {
  type DeadLetter,
  type LetterList,
  type LetterSelection,
  listDeadLetters,
  type RedriveReport,
  redrive,
} from '../../history/dead-letters.ts'
import type { Manner } from '../../history/rewrite.ts'
import { REJECT_REASONS } from '../../proto/reasons.ts'
import { utf8Text } from '../../proto/text.ts'
import { clickhouseSettings } from '../../runtime/clickhouse.ts'
import { integer } from '../../runtime/parsers.ts'
import { shutdownSignal } from '../../runtime/shutdown.ts'
import { checked, type Define, useSettings } from '../command.ts'
import { jobSettings, jsonLine, runJob, useSelection, utc } from '../history-options.ts'
import { describeReplay, useManner } from '../replay-report.ts'
import { columns, counted, terminalSafe } from '../terminal-text.ts'

const SHOWN_CHARACTERS = 200

function preview(payload: Buffer): string {
  const text = utf8Text(payload)
  const shown = text ?? `hex ${payload.toString('hex', 0, SHOWN_CHARACTERS)}`
  if (shown.length <= SHOWN_CHARACTERS) return shown || '(empty)'
  return `${shown.slice(0, SHOWN_CHARACTERS)}… (${counted(payload.length, 'byte')}; --json shows them)`
}

function letterLines({
  received_at,
  reason,
  topic,
  device_key,
  detail,
  payload,
  raw_partition,
  raw_offset,
}: DeadLetter): string[] {
  const position = raw_partition < 0 ? '' : `  raw ${raw_partition}:${raw_offset}`
  return [
    `${utc(received_at)}  ${reason}  ${topic || device_key}${position}`,
    `  ${detail}`,
    `  ${preview(payload)}`,
    '',
  ].map(terminalSafe)
}

function describeList({ byReason, letters }: LetterList): string[] {
  const total = Object.values(byReason).reduce((sum, count) => sum + count, 0)
  if (total === 0) return ['No dead letters match.']
  return [
    ...letters.flatMap(letterLines),
    `${counted(total, 'dead letter')}${letters.length < total ? ` (${letters.length} shown; --limit shows more)` : ''}:`,
    ...columns(Object.entries(byReason).map(([reason, count]) => ['', count, reason])),
  ]
}

function describeRedrive(report: RedriveReport): string[] {
  const { read, gone, remaining, dry_run } = report
  if (read + gone + remaining === 0) return ['No dead letters match.']
  return [
    ...describeReplay(report),
    ...(gone > 0 ? [`Not redriven: ${counted(gone, 'raw record')} that Kafka no longer holds.`] : []),
    ...(dry_run ? [] : [`Still matching: ${counted(remaining, 'dead letter')}.`]),
  ]
}

function subcommand(parent: Command, name: string, about: string): Command {
  const reason = new Option('--reason <reason>', 'only this kind of fault').choices(Object.keys(REJECT_REASONS))
  return useSelection(parent.command(name).description(about)).addOption(reason)
}

export const define: Define = (command) => {
  const list = subcommand(command, 'list', 'Show the unresolved dead letters, the latest first.')
  const access = useSettings(list, clickhouseSettings)
  list
    .option('-n, --limit <count>', 'show at most this many', checked('--limit', integer(0, 5000)), 20)
    .action(async (options: LetterSelection & { limit: number; json?: true }) => {
      const found = await listDeadLetters(access(), shutdownSignal(), options)
      for (const line of options.json ? found.letters.map(jsonLine) : describeList(found)) console.log(line)
    })

  const again = subcommand(command, 'redrive', 'Replay the raw records of dead letters, once their cause is fixed.')
  const settings = useSettings(again, jobSettings)
  useManner(again).action(async (options: LetterSelection & Manner & { json?: true }) => {
    const values = settings()
    const report = await runJob(values, (job) => redrive(values, job, options))
    console.log(options.json ? jsonLine(report) : describeRedrive(report).join('\n'))
  })
}
