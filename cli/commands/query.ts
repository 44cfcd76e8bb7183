import { pipeline } from 'node:stream/promises'
import { clickhouseSettings, withDatabase } from '../../runtime/clickhouse.ts'
import { briefly } from '../../runtime/outage.ts'
import { shutdownSignal } from '../../runtime/shutdown.ts'
import { type Define, useSettings } from '../command.ts'

export const define: Define = (command) => {
  const settings = useSettings(command, clickhouseSettings)
  command
    .argument('<sql>', 'one statement')
    .option('--format <name>', "one of ClickHouse's formats (default: a table on a terminal, else TSVWithNames)")
    .addHelpText('after', '\nExample:\n  fleetstream query "SELECT device_id, count() FROM poses GROUP BY device_id"')
    .action(async (sql: string, options: { format?: string }) => {
      const format = options.format ?? (process.stdout.isTTY ? 'PrettyCompact' : 'TSVWithNames')
      await withDatabase(settings(), async (database) => {
        const answer = await database.stream(sql, briefly(shutdownSignal()), { format })
        await pipeline(answer, process.stdout, { end: false })
      })
    })
}
