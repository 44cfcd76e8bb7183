import type * as fields from '../../proto/oro/fields.ts'
import { MAX_LOG_BYTES } from '../../proto/oro/limits.ts'
import { toInt64, toNumber } from '../../proto/oro/messages.ts'
import type { OwnValues } from '../../proto/records/table.ts'
import { files, logs } from '../../proto/records/tables/files.ts'
import { utf8Text } from '../../proto/text.ts'
import { type Decoded, reject, row, rows } from '../decoder.ts'
import { storableTime } from '../time.ts'
import { identityOf, inflate, refuseLongList } from './payloads.ts'

type FileValues = OwnValues<typeof files>

const REPEAT_SUFFIX = / \[(\d{1,9}) times\]$/

export function decodeRosout({ ts, log, has_skipped_msgs }: fields.RosOutMessage): Decoded {
  const bytes = inflate(log, MAX_LOG_BYTES)
  if (!Buffer.isBuffer(bytes)) return bytes
  // Where the robot cut the text, it may have cut a character.
  const text = has_skipped_msgs ? bytes.toString() : utf8Text(bytes)
  if (text === undefined) return reject('invalid_utf8', 'the log is not UTF-8')
  const time = toNumber(ts)
  const lines = text.split(/\r?\n/).filter((line) => line !== '')
  return rows(
    lines.map((line, index) => {
      const suffix = REPEAT_SUFFIX.exec(line)
      const values = {
        source: 'rosout',
        line: index + 1,
        message: line.slice(0, suffix?.index),
        repeats: Number(suffix?.[1] ?? 1),
        lines_skipped: has_skipped_msgs && index === lines.length - 1,
      }
      return row(logs, values, time)
    }),
  )
}

function fileValues(kind: string, file: fields.RobotFileData | fields.DatabagUpdateMessage): FileValues {
  return {
    kind,
    name: file.name,
    on_robot: file.stored_in_robot,
    uploading: file.uploading_to_cloud,
    url: file.url,
    size_kib: 0,
    modified_at: null,
    started_at: null,
    ended_at: null,
    topics: [],
    properties: {},
  }
}

/** ORO's server takes `size` for bytes, but the Agent, its only sender, fills it with KiB. */
function logFileValues(file: fields.RobotFileData): FileValues {
  const modified_at = storableTime(toNumber(file.ts))
  return { ...fileValues(file.type || 'log', file), size_kib: toInt64(file.size), modified_at }
}

export function decodeLogFiles({ artifacts, ts }: fields.RobotFilesUpdateMessage): Decoded {
  const time = toNumber(ts)
  const identity = identityOf(time, artifacts)
  return (
    refuseLongList(artifacts.length) ?? rows(artifacts.map((file) => row(files, logFileValues(file), time, identity)))
  )
}

/** A bag's times are those of its recording, so the report itself is dated by its arrival. */
function decodeBag(kind: string, bag: fields.DatabagUpdateMessage, start: number): Decoded {
  const end = toNumber(bag.end_ts)
  const values = {
    ...fileValues(kind, bag),
    size_kib: bag.size_kb,
    started_at: storableTime(start),
    ended_at: storableTime(end),
    topics: bag.topics,
    properties: bag.properties,
  }
  return rows([row(files, values, null, start || end ? 'content' : 'receipt')])
}

export function decodeRosbag(bag: fields.RosbagUpdateMessage): Decoded {
  return decodeBag('rosbag', bag, toNumber(bag.start_ts) || toNumber(bag.ts))
}

export function decodeDatabag(bag: fields.DatabagUpdateMessage): Decoded {
  return decodeBag('databag', bag, toNumber(bag.start_ts))
}
