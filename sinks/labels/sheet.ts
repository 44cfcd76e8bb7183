import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js'
import { parse } from 'csv-parse/sync'
import { Failure, messageOf } from '../../runtime/errors.ts'
import { QUALIFIERS } from '../views/device-labels.ts'

export const MAX_SHEET_BYTES = 32 * 1024 * 1024
const MAX_COLUMNS = 200
/** Titles and notes may stand above the header. */
const MAX_LINES_ABOVE = 50
const DELIMITERS = [',', ';', '\t', '|']

const NAMING = ['device_key', 'device_id', ...QUALIFIERS] as const
/** What a row says of which robot it means. Empty is unsaid. */
export type Naming = Record<(typeof NAMING)[number], string>

const ALIASES = new Map([
  ...['deviceid', 'robot_id', 'robotid'].map((name) => [name, 'device_id'] as const),
  ['tenant', 'tenant_id'],
])
/** These name the robot only when nothing plainer does. */
const LOOSE_IDS = ['device', 'robot']

export interface SheetRow {
  readonly line: number
  readonly naming: Naming
  /** Every label column, an empty cell too. */
  readonly labels: ReadonlyMap<string, string>
}

const namesRobot = (name: string): boolean => name === 'device_id' || name === 'device_key'

function columnNames(cells: readonly string[]): string[] {
  const names = cells
    .map((cell) =>
      cell
        .trim()
        .toLowerCase()
        .replace(/[\s-]+/g, '_'),
    )
    .map((name) => ALIASES.get(name) ?? name)
  const loose = names.some(namesRobot) ? undefined : names.find((name) => LOOSE_IDS.includes(name))
  return names.map((name) => (name === loose ? 'device_id' : name))
}

function findHeader(text: string): { line: number; delimiter: string } {
  const lines = text.split('\n', MAX_LINES_ABOVE + 1)
  for (const [index, line] of lines.entries()) {
    const delimiter = DELIMITERS.find((one) => {
      const names = columnNames(line.replaceAll('"', '').split(one))
      return names.some(namesRobot) && names.filter(Boolean).length > 1
    })
    if (delimiter) return { line: index + 1, delimiter }
  }
  throw new Failure('No header was found. The first row must name device_id or device_key, and at least one label.')
}

function checkHeader(names: readonly string[], line: number): void {
  if (names.length > MAX_COLUMNS) throw new Failure(`Line ${line}: more than ${MAX_COLUMNS} columns.`)
  const twice = names.find((name, index) => name !== '' && names.indexOf(name) < index)
  if (twice) throw new Failure(`Line ${line}: two columns mean ${twice}.`)
  if (!names.some(isLabel)) throw new Failure(`Line ${line}: no column holds a label. Add one such as site.`)
}

function isLabel(name: string): boolean {
  return name !== '' && !NAMING.some((one) => one === name)
}

function records(text: string, delimiter: string, firstLine: number): { line: number; cells: string[] }[] {
  const found: { line: number; cells: string[] }[] = []
  // Blank lines in place of those above the header keep the parser's line numbers true.
  const body =
    '\n'.repeat(firstLine - 1) +
    text
      .split('\n')
      .slice(firstLine - 1)
      .join('\n')
  try {
    parse(body, {
      delimiter,
      relax_column_count: true,
      relax_quotes: true,
      ltrim: delimiter !== '\t',
      on_record: (cells: string[], { lines }) =>
        void found.push({ line: lines, cells: cells.map((cell) => cell.trim()) }),
    })
  } catch (error) {
    throw new Failure(`This is not valid CSV. ${messageOf(error)}`)
  }
  return found.filter(({ cells }) => cells.some(Boolean))
}

/** The rows of a CSV file as a spreadsheet saves it. */
export function readSheet(bytes: Uint8Array): SheetRow[] {
  const text = legacyHookDecode(bytes, 'utf-8').replace(/\r\n?/g, '\n').normalize()
  const garbled = text.search(/[\0\uFFFD]/)
  if (garbled >= 0) {
    const line = text.slice(0, garbled).split('\n').length
    throw new Failure(`Line ${line} is not UTF-8 text. Save the file as "CSV UTF-8".`)
  }
  const header = findHeader(text)
  const [first, ...rest] = records(text, header.delimiter, header.line)
  const names = columnNames(first?.cells ?? [])
  checkHeader(names, header.line)

  const isHeaderAgain = (cells: string[]): boolean => cells.join() === first?.cells.join()
  return rest
    .filter(({ cells }) => !isHeaderAgain(cells))
    .map(({ line, cells }) => {
      const stray = cells.find((cell, index) => cell !== '' && !names[index])
      if (stray) {
        throw new Failure(
          `Line ${line}: "${stray}" stands under no column name. Name its column, or quote a value that holds a separator.`,
        )
      }
      const cell = (name: string): string => cells[names.indexOf(name)] ?? ''
      const naming = Object.fromEntries(NAMING.map((name) => [name, cell(name)])) as Naming
      return { line, naming, labels: new Map(names.filter(isLabel).map((name) => [name, cell(name)])) }
    })
}
