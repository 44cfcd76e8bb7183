import { dirname, resolve } from 'node:path'
import { type ClickHouseAccess, withDatabase } from '../../runtime/clickhouse.ts'
import { DEV_DATA_DIR } from '../../runtime/env-file.ts'
import type { KafkaSettings } from '../../runtime/kafka/settings.ts'
import type { MqttSettings } from '../../runtime/mqtt.ts'
import { pause } from '../../runtime/shutdown.ts'

const SAMPLE_QUERY = 'SELECT device_id, count() AS poses, max(ts) AS latest FROM poses GROUP BY 1 ORDER BY 1'
const COUNTED_VIEWS = ['poses', 'telemetry', 'key_values', 'task_events', 'other_messages', 'dead_letters']
const FIRST_REPORT_MS = 1000
const LONGEST_REPORT_MS = 30_000

/** The addresses and what to try next. It shows no password, since such text gets pasted and logged. */
export function welcome(
  settings: MqttSettings & KafkaSettings & ClickHouseAccess,
  envFile: string,
  { simulate, serversOnly, enrollUrl }: { simulate?: boolean; serversOnly?: boolean; enrollUrl?: string },
): string {
  const program = process.env.npm_command ? 'npx fleetstream' : 'fleetstream'
  const quotedFile = `'${envFile.replaceAll("'", "'\\''")}'`
  const envFlag = dirname(envFile) === resolve(DEV_DATA_DIR) ? '' : ` --env-file ${quotedFile}`
  const suggestions = serversOnly ? ['run'] : [...(simulate ? [] : ['simulate']), `query "${SAMPLE_QUERY}"`, 'tail raw']
  return `
fleetstream is ready. Ctrl-C stops it.

  MQTT        ${settings.MQTT_URL.address}${enrollUrl ? `\n  Enroll      ${enrollUrl}` : ''}
  Kafka       ${settings.KAFKA_BROKERS.join(',')}
  ClickHouse  ${settings.CLICKHOUSE_URL.address}/play (user ${settings.CLICKHOUSE_URL.username})
  Settings    ${envFile} (holds the ${enrollUrl ? 'passwords and keys' : 'password'})

Try, in another terminal:

${suggestions.map((words) => `  ${program} ${words}${envFlag}\n`).join('')}`
}

/** Prints the numbers of rows when they have changed: often at first, then rarely. */
export function reportRows(access: ClickHouseAccess, signal: AbortSignal): Promise<void> {
  const sql = `SELECT ${COUNTED_VIEWS.map((view) => `(SELECT count() FROM ${view}) AS "in ${view}"`).join(', ')}`
  return withDatabase(access, async (database) => {
    let shown = ''
    for (let waitMs = FIRST_REPORT_MS; !signal.aborted; waitMs = Math.min(waitMs * 1.3, LONGEST_REPORT_MS)) {
      await pause(waitMs, signal)
      // A view that the user has dropped is no reason to stop the servers.
      const [counts = {}] = await database.rows<Record<string, number | string>>(sql, { signal }).catch(() => [])
      const line = Object.entries(counts)
        .filter(([, count]) => Number(count) > 0)
        .map(([where, count]) => `${Number(count).toLocaleString('en')} ${where}`)
        .join(', ')
      if (line && line !== shown) console.log(`Rows: ${line}`)
      shown = line
    }
  })
}
