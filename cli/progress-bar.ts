import { log } from '../runtime/log.ts'

const WIDTH = 24
const REDRAW_MS = 100
const LOG_EVERY_MS = 10_000
const CLEAR_LINE = '\x1b[2K\r'

type Show = (step: string, done?: number, total?: number) => void

function barLine(step: string, done = 0, total = 0): string {
  if (total === 0) return `${step}…`
  const share = Math.min(done / total, 1)
  const bar = '█'.repeat(Math.round(share * WIDTH)).padEnd(WIDTH, '░')
  return `${step} ${bar} ${Math.floor(share * 100)}%  ${done.toLocaleString('en')} of ${total.toLocaleString('en')}`
}

/** Shows how `work` goes: a bar on a terminal, else a log line now and then. */
export async function withProgress<Result>(work: (show: Show) => Promise<Result>): Promise<Result> {
  const { stderr } = process
  let shownAt = stderr.isTTY ? 0 : Date.now()
  try {
    return await work((step, done, total) => {
      if (Date.now() - shownAt < (stderr.isTTY ? REDRAW_MS : LOG_EVERY_MS)) return
      shownAt = Date.now()
      // The cursor goes back to the start, so that a log line takes the bar's place.
      if (stderr.isTTY)
        stderr.write(`${CLEAR_LINE}${barLine(step, done, total).slice(0, (stderr.columns || 80) - 1)}\r`)
      else log.info({ done, total }, step)
    })
  } finally {
    if (stderr.isTTY) stderr.write(CLEAR_LINE)
  }
}
