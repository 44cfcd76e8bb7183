import { type JsonDocument, parseJsonObject } from '../../proto/json.ts'
import type { Address } from '../../proto/protocol.ts'
import { otherMessages } from '../../proto/records/tables/undecoded.ts'
import { type Decoded, type Decoder, ignore, reject, row, rows, type Sender } from '../decoder.ts'
import { jsonTime } from '../time.ts'

export type MessageReader = (message: JsonDocument, topic: string) => Decoded

function namesAnotherDevice(message: JsonDocument, { device_id }: Address): boolean {
  return (message.string('device_id') || device_id) !== device_id
}

/** Makes the checks that all Orsus topics share, then hands the parsed message on. */
export function jsonDecoder(read: MessageReader): Decoder {
  return (payload, address, topic) => {
    if (payload.length === 0) return ignore('retained_erased')
    const message = parseJsonObject(payload)
    if (message.kind === 'reject') return message
    if (namesAnotherDevice(message, address)) {
      return reject('device_mismatch', '`device_id` is not the device of the topic')
    }
    return read(message, topic)
  }
}

/** Keeps a message whose `msg_type` is unknown. */
export function unknownMessage(message: JsonDocument, topic: string, sender: Sender): Decoded {
  const values = { topic, payload: Buffer.from(message.text) }
  return rows([row(otherMessages, values, jsonTime(message.value.ts), undefined, sender)])
}

/** A member's JSON text. Null when it is missing or null. */
export function jsonText(message: JsonDocument, name: string): string | null {
  return message.value[name] === null ? null : (message.source(name) ?? null)
}
