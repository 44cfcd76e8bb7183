import type { Command } from 'commander'
import type { ReplayReport } from '../history/replay.ts'
import { checked } from './command.ts'
import { heldFromNote } from './history-options.ts'
import { decimal } from './quantities.ts'
import { columns, counted } from './terminal-text.ts'

/** Adds the options that make a `Manner`. */
export function useManner(command: Command): Command {
  return command
    .option('--dry-run', 'change nothing; say what would be written and removed')
    .option('--rate <count>', 'at most this many raw records a second', checked('--rate', decimal(0.1, 1e9)))
}

export function describeReplay(report: ReplayReport): string[] {
  const { dry_run, read, written, removed, expired, written_by_table, removed_by_table } = report
  const [wrote, andRemoved] = dry_run ? ['would write', 'would remove'] : ['wrote', 'removed']
  const tables = Object.keys({ ...written_by_table, ...removed_by_table }).sort()
  const lines = tables.map((table) => ['', table, written_by_table[table] ?? 0, removed_by_table[table] ?? 0])
  return [
    ...heldFromNote(report.held_from),
    `Read ${counted(read, 'raw record')}, ${wrote} ${counted(written, 'row')}, ${andRemoved} ${counted(removed, 'row')}.`,
    ...(lines.length > 0 ? columns([['', 'table', 'written', 'removed'], ...lines]) : []),
    ...(expired > 0 ? [`Left out: ${counted(expired, 'row')} past retention.`] : []),
    ...(dry_run ? ['This was a dry run: nothing was changed.'] : []),
  ]
}
