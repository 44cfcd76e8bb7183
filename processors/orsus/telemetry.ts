import type { JsonDocument } from '../../proto/json.ts'
import { PlainJsonReader } from '../../proto/plain-json.ts'
import type { Int64 } from '../../proto/records/column.ts'
import { telemetry } from '../../proto/records/tables/telemetry.ts'
import { type Decoded, type Decoder, type DeviceTime, type Identity, row, rows } from '../decoder.ts'
import { type Pose, telemetryValues } from '../telemetry.ts'
import { EARLIEST_PLAUSIBLE_MS, jsonTime } from '../time.ts'
import { jsonDecoder } from './message.ts'
import { readPlainPose, readPose } from './pose.ts'

interface Reading {
  readonly stream: string
  readonly seq: Int64 | null
  readonly time: DeviceTime
  readonly schema_version: string
  readonly payload: string
  readonly pose: Pose | undefined
}

/** A longer record is rarely flat, and its parsing is a small part of its cost. */
const MAX_PLAIN_BYTES = 4096

function holdsPose(stream: string): boolean {
  return stream === 'map_odom' || stream === 'odom' || stream === 'pose'
}

/** `seq` restarts with the process. Only a set clock tells two runs apart, so without one the content counts too. */
function identify(stream: string, seq: Int64, time: DeviceTime): Identity {
  const withContent = time === null || time < EARLIEST_PLAUSIBLE_MS
  if (typeof seq === 'bigint') return { key: `${seq}|${time}|${stream}`, holdsTime: true, withContent }
  return { key: stream, numbers: [seq, time ?? 0], holdsTime: true, withContent }
}

function telemetryRow({ stream, seq, time, schema_version, payload, pose: shape }: Reading): Decoded {
  const pose = holdsPose(stream) ? shape : undefined
  const values = telemetryValues(stream, seq, schema_version, payload, pose)
  return rows([row(telemetry, values, time, seq === null ? undefined : identify(stream, seq, time))])
}

function readAnyRecord(message: JsonDocument, topicStream: string): Reading {
  const payload = message.source('payload')
  return {
    stream: message.string('stream') || topicStream,
    seq: message.int64('seq'),
    time: jsonTime(message.value.device_ts),
    schema_version: message.string('schema_version') ?? '',
    payload: payload ?? message.text,
    pose: readPose(payload ? message.value.payload : message.value),
  }
}

/** A shortcut for the usual record, which agrees with its topic and has a flat payload. Undefined for any other. */
export function readPlainRecord(bytes: Buffer, deviceId: string, stream: string): Reading | undefined {
  const json = new PlainJsonReader(bytes)
  let seq: number | null = null
  let time: DeviceTime = null
  let schema_version = ''
  let payload: string | undefined
  let pose: Pose | undefined
  json.openObject()
  while (json.nextMember()) {
    if (json.is('device_id')) json.expectString(deviceId)
    else if (json.is('stream')) json.expectString(stream)
    else if (json.is('seq')) seq = json.number()
    else if (json.is('device_ts')) time = json.number()
    else if (json.is('schema_version')) schema_version = json.string()
    else if (json.is('payload')) {
      const start = json.openObject()
      pose = readPlainPose(json)
      payload = json.textFrom(start)
    } else json.skipScalar()
  }
  if (!json.succeeded() || payload === undefined || !Number.isSafeInteger(seq)) return undefined
  return { stream, seq, time, schema_version, payload, pose }
}

export function telemetryDecoder(topicStream: string): Decoder {
  const decodeAny = jsonDecoder((message) => telemetryRow(readAnyRecord(message, topicStream)))
  return (bytes, address, topic) => {
    const plain = bytes.length <= MAX_PLAIN_BYTES && readPlainRecord(bytes, address.device_id, topicStream)
    return plain ? telemetryRow(plain) : decodeAny(bytes, address, topic)
  }
}
