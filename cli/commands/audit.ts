import { type AuditReport, audit } from '../../history/audit.ts'
import type { Selection } from '../../history/selection.ts'
import { integer } from '../../runtime/parsers.ts'
import { checked, type Define, useSettings } from '../command.ts'
import { heldFromNote, jobSettings, jsonLine, runJob, useSelection, utc } from '../history-options.ts'
import { columns, counted } from '../terminal-text.ts'

function missingLines({ missing, missing_rows, missing_records, missing_from, missing_to }: AuditReport): string[] {
  if (missing_from === undefined || missing_to === undefined) return []
  const perTable = Object.entries(missing_rows).map(([table, count]) => `${counted(count, 'row')} of ${table}`)
  const list = missing_records.map((record) => [
    utc(record.received_at),
    `${record.raw_partition}:${record.raw_offset}`,
    record.tables.join(','),
    record.topic,
  ])
  return [
    '',
    `Missing from ClickHouse: ${perTable.join(', ')}.`,
    ...(list.length > 0 ? columns([['received_at', 'partition:offset', 'tables', 'topic'], ...list]) : []),
    ...(list.length < missing ? [`… and ${counted(missing - list.length, 'more record')}; --limit lists more.`] : []),
    '',
    `To store them: fleetstream replay --from ${utc(missing_from)} --to ${utc(missing_to)}`,
  ]
}

function describe(report: AuditReport): string[] {
  const { records, stored, repeats, ignored, dead_letters, expired, missing, unprocessed } = report
  const verdicts = { stored, repeats, ignored, 'dead letters': dead_letters, 'past retention': expired, missing }
  return [
    ...heldFromNote(report.held_from),
    `Audited ${counted(records, 'raw record')}:`,
    ...columns(Object.entries(verdicts).map(([name, count]) => ['', count, name])),
    ...(unprocessed > 0 ? [`Left out: ${counted(unprocessed, 'record')} that the stages have not processed yet.`] : []),
    ...missingLines(report),
  ]
}

export const define: Define = (command) => {
  const settings = useSettings(command, jobSettings)
  useSelection(command)
    .description(
      'Account for every raw record that the stages have processed, and list what is missing from ClickHouse. ' +
        'Exits with 1 when anything is. It writes nothing.',
    )
    .option('--limit <count>', 'list at most this many missing records', checked('--limit', integer(0, 100_000)), 100)
    .action(async (options: Selection & { limit: number; json?: true }) => {
      const values = settings()
      const report = await runJob(values, (job) => audit(values, job, options))
      console.log(options.json ? jsonLine(report) : describe(report).join('\n'))
      if (report.missing > 0) process.exitCode = 1
    })
}
