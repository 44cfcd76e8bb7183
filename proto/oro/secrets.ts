import { MASK, type Masker } from '../protocol.ts'
import { maskUri } from '../uri-mask.ts'
import { MAX_MESSAGE_BYTES } from './limits.ts'
import {
  DatabagUpdateMessage,
  type Draft,
  Echo,
  type MessageType,
  RobotFilesUpdateMessage,
  RosbagUpdateMessage,
} from './messages.ts'
import { FROM_ROBOT } from './topics.ts'

const STARTS_LIKE_STATE = /^[01]\|/
const VERSION = /^\d+\.\d/
/** No real key is shorter, and a shorter one could be part of a host name by chance. */
const SHORTEST_KEY = 8
const KEY_SIZED_FIELD = new RegExp(`[^|]{${SHORTEST_KEY},}`, 'g')

/** The fields after the key's. In `1||KEY`, `1|1|KEY`, `1|4.22.0|KEY` and `1|x|KEY` the key has slipped into them. */
function maskLaterFields(second: string, rest: string): string {
  if (!VERSION.test(rest)) {
    if (/^[01]?$/.test(second) || VERSION.test(second)) return MASK
    if (second.length < SHORTEST_KEY && second !== MASK) return rest.replace(KEY_SIZED_FIELD, MASK)
  }
  return second.length < SHORTEST_KEY ? rest : rest.replaceAll(second, MASK)
}

function maskStateText(text: string): string {
  if (!STARTS_LIKE_STATE.test(text)) return text && MASK
  const online = text.slice(0, 2)
  const keyEnd = text.indexOf('|', 2)
  if (keyEnd < 0) return online + MASK
  return `${online}${MASK}|${maskLaterFields(text.slice(2, keyEnd), text.slice(keyEnd + 1))}`
}

/** `<online>|<API key>|<version>|<host name>`. Latin-1 carries the other bytes through as they are. */
function maskState(payload: Buffer): Buffer {
  if (payload.length > MAX_MESSAGE_BYTES) return Buffer.from(MASK)
  const text = payload.toString('latin1')
  const masked = maskStateText(text)
  return masked === text ? payload : Buffer.from(masked, 'latin1')
}

function maskIfState(payload: Buffer): Buffer {
  return STARTS_LIKE_STATE.test(payload.toString('latin1', 0, 2)) ? maskState(payload) : payload
}

/** Decodes only a payload that holds `sign`, and replaces it whole if that fails. `hide` returns what to store instead. */
function protobufMasker<Message>(
  type: MessageType<Message>,
  sign: string,
  hide: (message: Message) => Draft<Message> | undefined,
): Masker {
  return (payload) => {
    if (!payload.includes(sign)) return payload
    if (payload.length > MAX_MESSAGE_BYTES) return Buffer.from(MASK)
    try {
      const masked = hide(type.decode(payload))
      return masked ? type.encode(masked) : payload
    } catch {
      return Buffer.from(MASK)
    }
  }
}

/** A robot echoes all that it receives, so one that subscribes to its whole tree repeats its own `state`. */
const maskEcho = protobufMasker(Echo, '/state', ({ time_stamp, topic }) =>
  /\/(state|echo)$/.test(topic) ? { time_stamp, topic, string_payload: MASK } : undefined,
)

/** An upload's URL may be signed. */
function hideUrl<File extends { url: string }>(file: File): File | undefined {
  const url = maskUri(file.url)
  return url === file.url ? undefined : { ...file, url }
}

const maskLogFiles = protobufMasker(RobotFilesUpdateMessage, '://', ({ artifacts, ts }) =>
  artifacts.some(hideUrl) ? { artifacts: artifacts.map((file) => hideUrl(file) ?? file), ts } : undefined,
)

const urlMaskers = new Map<string, Masker>([
  [FROM_ROBOT.logFiles, maskLogFiles],
  [FROM_ROBOT.rosbag, protobufMasker(RosbagUpdateMessage, '://', hideUrl)],
  [FROM_ROBOT.databag, protobufMasker(DatabagUpdateMessage, '://', hideUrl)],
])

/** Takes a topic under `r/`. A robot id that is empty or holds a slash must not get the key past the mask. */
export function maskerOf(topic: string): Masker | undefined {
  const levels = topic.split('/')
  const last = levels.at(-1)
  if (last === FROM_ROBOT.echo) return maskEcho
  if (last === FROM_ROBOT.state && levels.length <= 3) return maskState
  return levels.includes(FROM_ROBOT.state, 2) ? maskIfState : urlMaskers.get(levels.slice(2).join('/'))
}
