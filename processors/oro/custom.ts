import type * as fields from '../../proto/oro/fields.ts'
import { MAX_MESSAGE_BYTES, MAX_TEXT_FILE_BYTES } from '../../proto/oro/limits.ts'
import { CustomDataMessage, fieldSize, toNumber } from '../../proto/oro/messages.ts'
import { protobufFailure } from '../../proto/protobuf-failure.ts'
import { images, textFiles } from '../../proto/records/tables/files.ts'
import { keyValues } from '../../proto/records/tables/key-values.ts'
import { type Decoded, ignore, type Rejection, type Row, reject, row, rows } from '../decoder.ts'
import { pairValues } from '../key-values.ts'
import { MISSION_KEY, missionRow } from './missions.ts'
import { type Format, identityOf, inflate, protobuf, refuseLongList } from './payloads.ts'

/** `key_value_payload` and `diagnostics_payload`: the members that hold no file. */
const PAIR_FIELDS = [2, 5]

function decodePairs(source: string, pairs: fields.KeyValueCustomElement[], time: number, isEvent: boolean): Decoded {
  const refusal = refuseLongList(pairs.length, source)
  if (refusal) return refusal
  const identity = identityOf(time, pairs)
  const list: Row[] = []
  for (const pair of pairs) {
    const values = pairValues(source, pair, isEvent)
    const pairTime = toNumber(pair.ts) || time
    list.push(row(keyValues, values, pairTime, identity))
    const mission = pair.key === MISSION_KEY && missionRow(values.value, pairTime, identity)
    if (mission) list.push(mission)
  }
  return refuseLongList(list.length) ?? rows(list)
}

function decodeTextFile(source: string, file: fields.TextFileMessage, time: number): Decoded {
  const content = inflate(file.data, MAX_TEXT_FILE_BYTES)
  if (!Buffer.isBuffer(content)) return content
  const values = { source, content, offset_bytes: file.blob_offset, file_bytes: file.total_file_size }
  return rows([row(textFiles, values, time)])
}

function decodeCustomData(message: fields.CustomDataMessage, isEvent: boolean): Decoded {
  const source = message.custom_field
  const time = toNumber(message.ts)
  if (message.key_value_payload) return decodePairs(source, message.key_value_payload.pairs, time, isEvent)
  if (message.text_file_payload_2) return decodeTextFile(source, message.text_file_payload_2, time)
  if (message.diagnostics_payload) {
    return rows([row(keyValues, pairValues(source, message.diagnostics_payload, isEvent), time)])
  }
  if (message.image_payload.length > 0) {
    const values = { kind: 'custom', source, width: null, height: null, image: message.image_payload }
    return rows([row(images, values, time)])
  }
  if (message.text_file_payload.length > 0) {
    const values = { source, content: message.text_file_payload, offset_bytes: null, file_bytes: null }
    return rows([row(textFiles, values, time)])
  }
  return ignore('no_data')
}

/** The room that `custom` has for a file is not for pairs, so they are measured before they are decoded. */
function refuseLargePairs(payload: Buffer): Rejection | undefined {
  if (payload.length <= MAX_MESSAGE_BYTES) return undefined
  try {
    return PAIR_FIELDS.some((field) => fieldSize(payload, field) > MAX_MESSAGE_BYTES)
      ? reject('too_large', `more than ${MAX_MESSAGE_BYTES} bytes of key/values`)
      : undefined
  } catch (error) {
    return protobufFailure(CustomDataMessage.name, error)
  }
}

const currentValues = protobuf(CustomDataMessage, (message) => decodeCustomData(message, false))

export const customFormat: Format = {
  name: currentValues.name,
  decode: (payload, address, topic) => refuseLargePairs(payload) ?? currentValues.decode(payload, address, topic),
}

export const eventsFormat: Format = protobuf(CustomDataMessage, (message) => decodeCustomData(message, true))
