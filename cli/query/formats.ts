import { extname } from 'node:path'
import { UsageError } from '../../runtime/errors.ts'
import { terminalSafe } from '../terminal-text.ts'

export const PLAIN_FORMAT = 'TSVWithNames'

export const FORMAT_BY_ENDING: Readonly<Record<string, string>> = {
  '.csv': 'CSVWithNames',
  '.tsv': PLAIN_FORMAT,
  '.txt': PLAIN_FORMAT,
  '.json': 'JSON',
  '.jsonl': 'JSONEachRow',
  '.ndjson': 'JSONEachRow',
  '.md': 'Markdown',
  '.parquet': 'Parquet',
  '.arrow': 'Arrow',
  '.avro': 'Avro',
  '.orc': 'ORC',
}

export function formatOfFile(path: string): string {
  const ending = extname(path).toLowerCase()
  const format = ending === '' ? PLAIN_FORMAT : FORMAT_BY_ENDING[ending]
  if (format) return format
  throw new UsageError(
    `No format is known for ${ending}. Give --format, or use ${Object.keys(FORMAT_BY_ENDING).join(' ')}.`,
  )
}

export function isBinary(format: string): boolean {
  return /^(Parquet|Arrow|Avro|ORC|Native|RowBinary|MsgPack|Protobuf|CapnProto|BSON|Npy)/i.test(format)
}

/** Leaves line breaks and tabs, which lay the result out. */
export function linesForTerminal(text: string): string {
  return text.replace(/[^\n\t]+/g, terminalSafe)
}

export async function* forTerminal(chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  const decoder = new TextDecoder()
  for await (const chunk of chunks) yield linesForTerminal(decoder.decode(chunk, { stream: true }))
  yield decoder.decode()
}

/** ClickHouse quotes all text in CSV. The closing quote may not have come yet. */
const QUOTED_CELL = /"[^"]*(?:""[^"]*)*"?/g
const FORMULA = /^"(?![-+]?\d*\.?\d+(?:e[-+]?\d+)?"$)(?:[\t\r]| *[-+=@])/i

/** Puts an apostrophe before text that a spreadsheet would run as a formula. Latin-1 keeps every byte as it is. */
export async function* withoutFormulas(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let unfinished = ''
  for await (const chunk of chunks) {
    const text = unfinished + chunk.toString('latin1')
    unfinished = ''
    const safe = text.replace(QUOTED_CELL, (cell, start: number) => {
      if (start + cell.length < text.length) return FORMULA.test(cell) ? `"'${cell.slice(1)}` : cell
      unfinished = cell
      return ''
    })
    yield Buffer.from(safe, 'latin1')
  }
  yield Buffer.from(unfinished, 'latin1')
}
