import { clickhouseSettings, withDatabase } from '../../runtime/clickhouse.ts'
import { Failure } from '../../runtime/errors.ts'
import { withKafka } from '../../runtime/kafka/link.ts'
import { kafkaSettings } from '../../runtime/kafka/settings.ts'
import { briefly, type Patience } from '../../runtime/outage.ts'
import { type Define, useSettings } from '../command.ts'
import { clickhouseStatus } from '../status/clickhouse.ts'
import { kafkaStatus } from '../status/kafka.ts'
import { describeClickHouse, describeKafka } from '../status/screen.ts'
import { terminalSafe } from '../terminal-text.ts'

/** For a server that takes the connection and says nothing. */
const DEADLINE_MS = 20_000

/** One server's part of the report, or the sentence that says why there is none. */
async function ask<Part>(server: string, work: (patience: Patience) => Promise<Part>): Promise<Part | string> {
  const deadline = AbortSignal.timeout(DEADLINE_MS)
  try {
    return await work(briefly(deadline))
  } catch (error) {
    if (deadline.aborted) return `${server} did not answer within ${DEADLINE_MS / 1000} s`
    if (error instanceof Failure) return error.message
    throw error
  }
}

export const define: Define = (command) => {
  const settings = useSettings(command, { ...kafkaSettings, ...clickhouseSettings })
  command
    .description(
      "Show each stage's members and lag, dead letters by reason, how far back raw reaches, and the size of topics " +
        'and tables. When Kafka or ClickHouse cannot be read it shows the rest, and exits with 1.',
    )
    .option('--json', 'print one JSON object')
    .action(async ({ json }: { json?: true }) => {
      const values = settings()
      const [kafka, clickhouse] = await Promise.all([
        withKafka(values, (link) => ask(link.server, (patience) => kafkaStatus(link, patience))),
        withDatabase(values, (database) => ask(database.server, (patience) => clickhouseStatus(database, patience))),
      ])
      const errors = [kafka, clickhouse].filter((part) => typeof part === 'string')
      if (json) {
        const parts = [kafka, clickhouse].filter((part) => typeof part !== 'string')
        console.log(terminalSafe(JSON.stringify(Object.assign({}, ...parts, { errors }))))
      } else {
        const paragraphs = [
          ...(typeof kafka === 'string' ? [] : describeKafka(kafka)),
          ...(typeof clickhouse === 'string' ? [] : describeClickHouse(clickhouse)),
        ].filter((lines) => lines.length > 0)
        if (paragraphs.length > 0) console.log(paragraphs.map((lines) => lines.join('\n')).join('\n\n'))
      }
      if (errors.length > 0) throw new Failure(errors.join('; '))
    })
}
