import { readFileSync, statSync } from 'node:fs'
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js'
import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  type YAMLError,
} from 'yaml'
import { messageOf, UsageError } from '../../runtime/errors.ts'
import { terminalSafe } from '../terminal-text.ts'

const MAX_FILE_BYTES = 1024 * 1024
const SHOWN_MISTAKES = 10

/** A mistake, and the keys and indexes that lead to it in the file. */
export interface Mistake {
  readonly keys: readonly PropertyKey[]
  readonly cause: string
}

/** Reads UTF-8, or UTF-16 after a byte order mark. */
export function readText(file: string): string {
  const facts = statSync(file)
  if (facts.isDirectory()) throw new Error('it is a folder')
  if (facts.size > MAX_FILE_BYTES) throw new Error(`it is larger than ${MAX_FILE_BYTES} bytes`)
  return legacyHookDecode(readFileSync(file), 'utf-8').replace(/\r\n?/g, '\n')
}

function syntaxCause({ code, message }: YAMLError, line: string): string {
  if (code === 'MULTIPLE_DOCS') return 'a second YAML document begins here; the file may hold only one'
  if (code === 'BAD_DQ_ESCAPE') return `${message}: put text with a backslash in single quotes`
  if (/^\s*\t/.test(line)) return 'the line is indented with a tab; YAML needs spaces'
  if (line.includes('\u00a0')) return 'the line holds a non-breaking space; YAML needs a plain one'
  if (line.startsWith('```')) return 'the line is a Markdown fence, which is no part of the YAML'
  return /\b(topic|as):\s*[^\s"']*\{/.test(line) ? `${message}: put a topic with a {name} in quotes` : message
}

/** A YAML file as plain data, which can still tell the line of each value. */
export class YamlSource {
  readonly data: unknown
  readonly #file: string
  readonly #lines = new LineCounter()
  readonly #document: Document

  constructor(file: string) {
    this.#file = file
    try {
      const text = readText(file)
      const options = { lineCounter: this.#lines, prettyErrors: false, merge: true, logLevel: 'error' } as const
      this.#document = parseDocument(text, options)
      // An unknown tag is only a warning, and its value would pass as text.
      const [fault] = [...this.#document.errors, ...this.#document.warnings]
      if (fault) {
        const { line } = this.#lines.linePos(fault.pos[0])
        throw new UsageError(this.#at(line, syntaxCause(fault, text.split('\n')[line - 1] ?? '')))
      }
      this.data = this.#document.toJS()
    } catch (error) {
      if (error instanceof UsageError) throw error
      throw new UsageError(terminalSafe(`MAPPINGS_FILE ${file} cannot be read: ${messageOf(error)}.`))
    }
  }

  /** The line of the key or item, or of the nearest one above it that exists. */
  lineOf(keys: readonly PropertyKey[]): number {
    let node: unknown = this.#document.contents
    let marker = node
    for (const key of keys) {
      if (isAlias(node)) node = node.resolve(this.#document)
      const pair = isMap(node) ? node.items.find((one) => isScalar(one.key) && `${one.key.value}` === key) : undefined
      node = isSeq(node) ? node.items[Number(key)] : pair?.value
      marker = pair?.key ?? node ?? marker
    }
    return this.#lines.linePos((isNode(marker) && marker.range?.[0]) || 0).line
  }

  refusal(mistakes: readonly Mistake[]): UsageError {
    const lines = mistakes
      .map(({ keys, cause }) => ({ line: this.lineOf(keys), cause }))
      .sort((one, other) => one.line - other.line)
      .map(({ line, cause }) => this.#at(line, cause))
    const more = lines.length > SHOWN_MISTAKES ? [`and ${lines.length - SHOWN_MISTAKES} more`] : []
    return new UsageError([...lines.slice(0, SHOWN_MISTAKES), ...more].join('\n'))
  }

  #at(line: number, cause: string): string {
    return terminalSafe(`${this.#file}:${line}: ${cause}`)
  }
}
