import type { JsonDocument } from '../../proto/json.ts'
import type { Int64 } from '../../proto/records/column.ts'
import { telemetry } from '../../proto/records/tables/telemetry.ts'
import { type Decoded, type DeviceTime, type Identity, row, rows } from '../decoder.ts'
import { EARLIEST_PLAUSIBLE_MS, jsonTime } from '../time.ts'
import { readPose } from './pose.ts'

function holdsPose(stream: string): boolean {
  return stream === 'map_odom' || stream === 'odom' || stream === 'pose'
}

/** `seq` restarts with the process. Only a set clock tells two runs apart, so without one the content counts too. */
function identify(stream: string, seq: Int64, time: DeviceTime): Identity {
  const withContent = time === null || time < EARLIEST_PLAUSIBLE_MS
  return { key: `${seq}|${time}|${stream}`, holdsTime: true, withContent }
}

/** The busiest decoder. It reads well-formed fields in place, which is faster than a look-up by name. */
export function readTelemetry(message: JsonDocument, topicStream: string): Decoded {
  const record = message.value
  const stream = record.stream === topicStream ? topicStream : message.string('stream') || topicStream
  const seq = typeof record.seq === 'number' && Number.isSafeInteger(record.seq) ? record.seq : message.int64('seq')
  const time = jsonTime(record.device_ts)
  const payload = message.source('payload')
  const pose = holdsPose(stream) ? readPose(payload ? record.payload : record) : undefined
  const values = {
    stream,
    seq,
    schema_version:
      typeof record.schema_version === 'string' ? record.schema_version : (message.string('schema_version') ?? ''),
    payload: payload ?? message.text,
    has_pose: pose !== undefined,
    x: pose?.x ?? 0,
    y: pose?.y ?? 0,
    yaw: pose?.yaw ?? null,
    frame_id: pose?.frame_id ?? '',
  }
  return rows([row(telemetry, values, time, seq === null ? undefined : identify(stream, seq, time))])
}
