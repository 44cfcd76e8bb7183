import { Option } from 'commander'
import { copySettings, replayInto, type Target } from '../../history/copy.ts'
import { replay } from '../../history/replay.ts'
import type { Manner } from '../../history/rewrite.ts'
import type { Selection } from '../../history/selection.ts'
import { clickhouseSettings } from '../../runtime/clickhouse.ts'
import { UsageError } from '../../runtime/errors.ts'
import { kafkaSettings } from '../../runtime/kafka/settings.ts'
import { type Parser, parseNamed, type Setting } from '../../runtime/settings.ts'
import { checked, type Define, useSettings } from '../command.ts'
import { jobSettings, jsonLine, runJob, useSelection } from '../history-options.ts'
import { describeReplay, useManner } from '../replay-report.ts'

type Options = Selection & Manner & { into?: string; intoDatabase?: string; json?: true }

const EXAMPLES = `
Examples:
  fleetstream replay --from 2h --dry-run
  fleetstream replay --from 2027-01-04 --to 2027-01-05 --device orsus/eu/acme/amr-7
  fleetstream replay --into fleet_copy`

function parserOf(setting: Setting<string>): Parser<string> {
  return (text) => setting.read(text, () => text)
}

function targetOf({ into, intoDatabase }: Options): Target | undefined {
  if (into === undefined && intoDatabase !== undefined) throw new UsageError('--into-database needs --into.')
  if (into === undefined) return undefined
  const name = intoDatabase ?? into.replace(/\W/g, '_')
  return {
    prefix: into,
    database: parseNamed('--into-database', () => parserOf(clickhouseSettings.CLICKHOUSE_DATABASE)(name)),
  }
}

export const define: Define = (command) => {
  const settings = useSettings(command, { ...copySettings, ...jobSettings })
  const into = new Option('--into <prefix>', 'build a copy with this topic prefix, and leave the live pipeline alone')
  useManner(useSelection(command))
    .description(
      "Decode raw records again, so that their rows are exactly what today's decoders make of them. It runs beside " +
        'the pipeline, and is safe to repeat, to interrupt and to run twice at once.',
    )
    .addOption(into.argParser(checked('--into', parserOf(kafkaSettings.TOPIC_PREFIX))).conflicts('dryRun'))
    .option('--into-database <name>', "the copy's database (default: its prefix, with _ for . and -)")
    .addHelpText('after', EXAMPLES)
    .action(async (options: Options) => {
      const values = settings()
      const target = targetOf(options)
      if (!target && options.from === undefined) throw new UsageError('--from is needed, unless --into is given.')
      const report = await runJob(values, (job) =>
        target ? replayInto(values, target, job, options) : replay(values, job, options),
      )
      const copy = target ? [`The copy is in the database ${target.database} and the topics ${target.prefix}.*`] : []
      console.log(
        options.json ? jsonLine({ ...report, into: target }) : [...describeReplay(report), ...copy].join('\n'),
      )
    })
}
