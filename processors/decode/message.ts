import {
  DEAD_LETTER_PAYLOAD_BYTES,
  MAX_PAYLOAD_BYTES,
  MAX_ROWS_PER_MESSAGE,
  MAX_TOPIC_LENGTH,
} from '../../proto/limits.ts'
import { headerField, MQTT_HEADER, type RawMessage } from '../../proto/raw.ts'
import type { IgnoreReason, RejectReason } from '../../proto/reasons.ts'
import { deadLetters } from '../../proto/records/tables/undecoded.ts'
import { messageOf } from '../../runtime/errors.ts'
import type { KafkaRecord } from '../../runtime/kafka/batch-reader.ts'
import { type Decoded, type Protocol, type Rejection, reject, row } from '../decoder.ts'
import { type Route, Routes } from './routes.ts'
import { type StampedRow, stampRows } from './stamp.ts'

/** What a raw record becomes. A rejection's one row is its dead letter. */
export type Outcome = { readonly rows: readonly StampedRow[] } & (
  | { readonly kind: 'rows' }
  | { readonly kind: 'ignore'; readonly reason: IgnoreReason }
  | { readonly kind: 'reject'; readonly reason: RejectReason; readonly detail: string }
)

const EMPTY = Buffer.alloc(0)

export function rawMessageOf(record: KafkaRecord, partition: number): RawMessage {
  return {
    topic: record.key ?? '',
    payload: record.value ?? EMPTY,
    header: record.header(MQTT_HEADER) ?? '',
    receivedAt: Math.max(record.timestamp, 0),
    partition,
    offset: record.offset,
  }
}

function masked(message: RawMessage, { masker }: Route): RawMessage {
  const payload = masker ? masker(message.payload) : message.payload
  return payload === message.payload ? message : { ...message, payload }
}

function runDecoder({ topic, payload, header }: RawMessage, route: Route): Decoded {
  if (topic === '') return reject('invalid_record', 'the record has no key')
  if (topic.length > MAX_TOPIC_LENGTH) return reject('too_large', `a topic of over ${MAX_TOPIC_LENGTH} characters`)
  const stubbedSize = payload.length === 0 ? headerField(header, 'size') : undefined
  if (stubbedSize) return reject('too_large', `${stubbedSize} bytes, sha256 ${headerField(header, 'sha256')}`)
  if (payload.length > MAX_PAYLOAD_BYTES) return reject('too_large', `${payload.length} bytes`)
  try {
    const decoded = route.decoder(payload, route.address, topic)
    if (decoded.kind !== 'rows' || decoded.rows.length <= MAX_ROWS_PER_MESSAGE) return decoded
    return reject('too_large', `${decoded.rows.length} rows; the limit is ${MAX_ROWS_PER_MESSAGE}`)
  } catch (error) {
    // No robot may stall a partition, even through a bug of ours.
    return reject('decoder_failed', messageOf(error))
  }
}

/** The pure function from a raw record to its rows. It only caches what derives from topics. */
export class MessageDecoder {
  readonly #routes: Routes

  constructor(protocols: readonly Protocol[]) {
    this.#routes = new Routes(protocols)
  }

  decode(raw: RawMessage): Outcome {
    const route = this.#routes.of(raw.topic)
    const message = masked(raw, route)
    const decoded = runDecoder(message, route)
    if (decoded.kind === 'rows') return { kind: 'rows', rows: stampRows(decoded.rows, message, route) }
    return decoded.kind === 'ignore' ? { ...decoded, rows: [] } : this.reject(message, decoded)
  }

  reject(raw: RawMessage, rejection: Rejection): Outcome {
    const { topic } = raw
    const route = this.#routes.of(topic)
    const message = masked(raw, route)
    const { reason, detail } = rejection
    const payload = message.payload.subarray(0, DEAD_LETTER_PAYLOAD_BYTES)
    const letter = row(deadLetters, { topic, reason, detail, payload }, null)
    return { ...rejection, rows: stampRows([letter], message, route) }
  }
}
