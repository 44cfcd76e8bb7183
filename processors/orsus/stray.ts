import { parseJsonObject } from '../../proto/json.ts'
import { mayBeResult } from '../../proto/orsus/secrets.ts'
import { type Rejection, reject } from '../decoder.ts'

const STATUSES: readonly unknown[] = ['accepted', 'running', 'succeeded', 'failed', 'rejected', 'timeout']

const ADVICE =
  'an Orsus command result names no device, and neither does this topic. Give each robot its own `uplink_topic`, and ' +
  'list it in MAPPINGS_FILE under `aliases` as { topic: "site/{device}/up", as: "sys/REGION/TENANT/{device}/uplink" }'

/** `uplink_topic` can move a robot's results to any topic. */
export function refuseStrayResult(payload: Buffer): Rejection | undefined {
  if (!mayBeResult(payload)) return undefined
  const message = parseJsonObject(payload)
  if (message.kind === 'reject') return undefined
  const { msg_type, command_id, status } = message.value
  const isResult = msg_type ? msg_type === 'command_result' : command_id !== undefined && STATUSES.includes(status)
  return isResult ? reject('unknown_device', ADVICE) : undefined
}
