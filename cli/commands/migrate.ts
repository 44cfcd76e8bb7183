import { Option } from 'commander'
import { withDatabase } from '../../runtime/clickhouse.ts'
import { Failure, UsageError } from '../../runtime/errors.ts'
import { withKafka } from '../../runtime/kafka/link.ts'
import { log } from '../../runtime/log.ts'
import type { Patience } from '../../runtime/outage.ts'
import type { SettingValues } from '../../runtime/settings.ts'
import { shutdownSignal } from '../../runtime/shutdown.ts'
import { sqlScript, topicScript } from '../../sinks/definitions.ts'
import { migrate, migrateSettings } from '../../sinks/migrate.ts'
import { planRetention, retentionSettings } from '../../sinks/retention.ts'
import { databaseDifferences, firstLack, topicDifferences } from '../../sinks/schema/differences.ts'
import { refuseSplitData } from '../../sinks/schema/replicas.ts'
import { type Define, useSettings } from '../command.ts'

/** Servers that were started together with the migration may still be coming up. */
const PATIENCE_MS = 20_000

const declared = { ...migrateSettings, ...retentionSettings }
type Values = SettingValues<typeof declared>

interface Options {
  print?: true | 'topics' | 'sql'
  check?: true
  yes?: true
}

function script(settings: Values, part: NonNullable<Options['print']>): string {
  if (part === 'topics') return topicScript(settings)
  if (part === 'sql') return sqlScript(settings)
  return `${topicScript(settings).replace(/^/gm, '-- ')}\n\n${sqlScript(settings)}`
}

async function check(settings: Values, patience: Patience): Promise<void> {
  const differences = await withKafka(settings, (link) =>
    withDatabase(settings, async (database) => {
      const found = [
        ...(await topicDifferences(link, settings.KAFKA_PARTITIONS ?? 1, patience)),
        ...(await databaseDifferences(database, patience)),
      ]
      if (found.length > 0) return found
      await refuseSplitData(database, settings.CLICKHOUSE_CLUSTER, patience)
      return (await planRetention(link, database, settings, patience)).map(({ summary }) => summary)
    }),
  )
  console.log(differences.join('\n') || 'Topics and tables are up to date.')
  if (differences.length > 0) throw new Failure("Topics and tables differ from this release's.")
}

async function upgrade(settings: Values, confirmed: boolean, patience: Patience): Promise<void> {
  const created = await migrate(settings, patience)
  await withKafka(settings, (link) =>
    withDatabase(settings, async (database) => {
      const lack = await firstLack(database, patience)
      if (lack) {
        throw new Failure(
          `${lack} is missing, and no migration adds it. Add it as \`fleetstream migrate --print sql\` declares it.`,
        )
      }
      const changes = await planRetention(link, database, settings, patience)
      for (const { summary } of changes) console.log(summary)
      if (!confirmed && changes.some(({ name, shortens }) => shortens && !created.includes(name))) {
        throw new UsageError('A shorter retention deletes data, so it needs --yes. No retention was changed.')
      }
      for (const change of changes) await change.apply()
    }),
  )
  log.info('topics and tables are up to date')
}

export const define: Define = (command) => {
  const settings = useSettings(command, declared)
  const printHelp = 'print the definitions for an administrator to run, and connect to nothing'
  command
    .description(
      'Create or upgrade topics and tables, and set retention. Safe to repeat, to interrupt, and to run twice at once. ' +
        'A retention setting that is left out changes nothing.',
    )
    .addOption(new Option('--print [part]', printHelp).choices(['topics', 'sql']).conflicts(['check', 'yes']))
    .addOption(new Option('--check', 'change nothing; list differences and exit 1 if there are any').conflicts('yes'))
    .option('--yes', 'agree to a shorter retention')
    .action(async (options: Options) => {
      if (options.print) return console.log(script(settings(), options.print))
      const patience = { signal: shutdownSignal(), giveUpAfterMs: PATIENCE_MS }
      await (options.check ? check(settings(), patience) : upgrade(settings(), options.yes ?? false, patience))
    })
}
