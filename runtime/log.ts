import { destination, type Logger, pino, stdTimeFunctions } from 'pino'
import { oneOf } from './parsers.ts'
import { setting } from './settings.ts'

export const logSettings = {
  LOG_LEVEL: setting('The least severe log lines to show.', oneOf('debug', 'info', 'warn', 'error', 'silent'), 'info'),
}

const STDERR = 2

const output = process.stderr.isTTY
  ? (await import('pino-pretty')).build({ destination: STDERR, sync: true, singleLine: true })
  : destination({ dest: STDERR, sync: true })

/** JSON lines on stderr, or readable lines on a terminal. Stdout is left to a command's results. */
export const log: Logger = pino(
  { base: null, timestamp: stdTimeFunctions.isoTime, formatters: { level: (level) => ({ level }) } },
  output,
)

export type { Logger }
