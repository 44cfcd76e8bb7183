import { randomUUID } from 'node:crypto'
import type { Writable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { pipeline } from 'node:stream/promises'
import { clickhouseSettings, type Database, withDatabase } from '../../runtime/clickhouse.ts'
import { Failure, UsageError } from '../../runtime/errors.ts'
import { briefly } from '../../runtime/outage.ts'
import { DRAIN_MS, shutdownSignal } from '../../runtime/shutdown.ts'
import { type Define, useSettings } from '../command.ts'
import { resultBytes } from '../query/answer.ts'
import {
  FORMAT_BY_ENDING,
  formatOfFile,
  forTerminal,
  isBinary,
  linesForTerminal,
  PLAIN_FORMAT,
  withoutFormulas,
} from '../query/formats.ts'
import { writeWhole } from '../query/output-file.ts'

/** The longest that a timer can run. A query takes as long as it takes. */
const NO_TIMEOUT_MS = 2 ** 31 - 1

interface Options {
  format?: string
  output?: string
  exact?: true
}

async function run(database: Database, sql: string, options: Options, output: Writable): Promise<void> {
  const signal = shutdownSignal()
  const isTerminal = output === process.stdout && process.stdout.isTTY
  const wanted = options.format ?? (isTerminal ? 'PrettyCompact' : PLAIN_FORMAT)
  // This may be repeated until the server is there. The user's statement may not.
  await database.execute('SELECT 1', briefly(signal))
  const id = randomUUID()
  try {
    const { stream, response_headers: headers } = await database.stream(sql, signal, wanted, id)
    signal.addEventListener('abort', () => stream.destroy())
    const format = `${headers['x-clickhouse-format'] ?? wanted}`
    if (isTerminal && isBinary(format)) throw new UsageError(`${format} is not text. Give --output, or redirect it.`)
    const bytes = resultBytes(stream, `${headers['x-clickhouse-exception-tag'] ?? ''}`, signal)
    const result = /^CSV/i.test(format) && !options.exact ? withoutFormulas(bytes) : bytes
    await pipeline(isTerminal ? forTerminal(result) : result, output, { end: output !== process.stdout, signal })
  } catch (error) {
    // ClickHouse carries on with a query whose client has gone.
    const kill = { signal: AbortSignal.timeout(DRAIN_MS) }
    if (signal.aborted) await database.execute(`KILL QUERY WHERE query_id = '${id}' ASYNC`, kill).catch(() => {})
    // A message can quote a robot's text.
    throw error instanceof Failure ? new Failure(linesForTerminal(error.message)) : error
  }
}

export const define: Define = (command) => {
  const settings = useSettings(command, clickhouseSettings)
  command
    .argument('<sql>', 'one statement, or - to read it from standard input')
    .option('--format <name>', `one of ClickHouse's formats (default: a table on a terminal, else ${PLAIN_FORMAT})`)
    .option(
      '-o, --output <file>',
      `write to a file, whose ending gives the format: ${Object.keys(FORMAT_BY_ENDING).join(' ')}`,
    )
    .option('--exact', "in CSV, put no ' before text that a spreadsheet would run as a formula")
    .addHelpText(
      'after',
      `
Examples:
  fleetstream query "SELECT device_id, count() FROM poses GROUP BY device_id"
  fleetstream query "SELECT * FROM tasks" --output tasks.parquet`,
    )
    .action(async (argument: string, given: Options) => {
      const { output } = given
      const options = { ...given, format: given.format ?? (output && formatOfFile(output)) }
      const access = settings()
      const sql = argument === '-' ? await text(process.stdin) : argument
      const runInto = (destination: Writable): Promise<void> =>
        withDatabase(access, (database) => run(database, sql, options, destination), { timeoutMs: NO_TIMEOUT_MS })
      await (output ? writeWhole(output, runInto) : runInto(process.stdout))
    })
}
