import { log } from '../../runtime/log.ts'
import { shutdownSignal } from '../../runtime/shutdown.ts'
import { migrate, migrateSettings } from '../../sinks/migrate.ts'
import { type Define, useSettings } from '../command.ts'

/** Servers that were started together with the migration may still be coming up. */
const PATIENCE_MS = 20_000

export const define: Define = (command) => {
  const settings = useSettings(command, migrateSettings)
  command
    .description('Create or upgrade topics and tables. Safe to repeat, to interrupt, and to run twice at once.')
    .action(async () => {
      await migrate(settings(), { signal: shutdownSignal(), giveUpAfterMs: PATIENCE_MS })
      log.info('topics and tables are up to date')
    })
}
