import { inflateSync } from 'node:zlib'
import { MAX_ROWS_PER_MESSAGE } from '../../proto/limits.ts'
import type { WireInt64 } from '../../proto/oro/fields.ts'
import { MAX_NAME_LENGTH } from '../../proto/oro/limits.ts'
import { type MessageType, toNumber } from '../../proto/oro/messages.ts'
import { protobufFailure } from '../../proto/protobuf-failure.ts'
import type { Address } from '../../proto/protocol.ts'
import { utf8Text } from '../../proto/text.ts'
import { type Decoded, type Decoder, type Identity, type Rejection, reject } from '../decoder.ts'

/** How to read the payload of a topic. */
export interface Format {
  /** For the reference: a protobuf message's name, `text` or `JSON`. */
  readonly name: string
  readonly decode: Decoder
}

function codeOf(error: unknown): unknown {
  return (error as { code?: unknown }).code
}

export function protobuf<Message>(
  type: MessageType<Message>,
  decodeMessage: (message: Message, payload: Buffer, address: Address) => Decoded,
): Format {
  function decode(payload: Buffer, address: Address): Decoded {
    let message: Message
    try {
      message = type.decode(payload)
    } catch (error) {
      return protobufFailure(type.name, error)
    }
    return decodeMessage(message, payload, address)
  }
  return { name: type.name, decode }
}

export function text(decodeText: (text: string, address: Address) => Decoded): Format {
  function decode(payload: Buffer, address: Address): Decoded {
    const decoded = utf8Text(payload)
    return decoded === undefined ? reject('invalid_utf8', 'the payload is not UTF-8') : decodeText(decoded, address)
  }
  return { name: 'text', decode }
}

const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i
const NOT_FINITE = /^([+-]?)(?:(nan)|inf|infinity)$/i

/** A number as C, Python or JavaScript print it. Unlike `Number`, it reads no blank as 0. */
export function printedNumber(field: string): number | undefined {
  const trimmed = field.trim()
  if (DECIMAL.test(trimmed)) return Number(trimmed)
  const match = NOT_FINITE.exec(trimmed)
  if (!match) return undefined
  return match[2] ? Number.NaN : Number(`${match[1]}Infinity`)
}

/** Fields by name, or undefined unless each name has a number. Further fields are skipped. */
export function namedNumbers<const Name extends string>(
  fields: readonly string[],
  names: readonly Name[],
): Record<Name, number> | undefined {
  const entries = names.map((name, index) => [name, printedNumber(fields[index] ?? '')])
  return entries.some(([, value]) => value === undefined) ? undefined : Object.fromEntries(entries)
}

export function inflate(stream: Buffer, maxBytes: number): Buffer | Rejection {
  if (stream.length === 0) return stream
  try {
    return inflateSync(stream, { maxOutputLength: maxBytes })
  } catch (error) {
    return codeOf(error) === 'ERR_BUFFER_TOO_LARGE'
      ? reject('too_large', `the text inflates to more than ${maxBytes} bytes`)
      : reject('invalid_field', `the text is not a whole zlib stream: ${(error as Error).message}`)
  }
}

/** Asked before a list becomes rows, each of which would repeat `sharedName`. */
export function refuseLongList(length: number, sharedName = ''): Rejection | undefined {
  if (length > MAX_ROWS_PER_MESSAGE) {
    return reject('too_large', `a list of ${length} entries; the limit is ${MAX_ROWS_PER_MESSAGE}`)
  }
  if (sharedName.length > MAX_NAME_LENGTH) {
    return reject('too_large', `a name of ${sharedName.length} characters; the limit is ${MAX_NAME_LENGTH}`)
  }
  return undefined
}

function hasTime(entry: { ts: WireInt64 }): boolean {
  return toNumber(entry.ts) !== 0
}

/** A time anywhere in a message identifies all its rows, also those that have none of their own. */
export function identityOf(time: number, entries: readonly { ts: WireInt64 }[]): Identity {
  return time !== 0 || entries.some(hasTime) ? 'content' : 'receipt'
}
