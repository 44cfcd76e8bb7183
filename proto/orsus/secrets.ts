import { maskJson } from '../json-mask.ts'
import { MASK } from '../protocol.ts'
import { maskUri } from '../uri-mask.ts'

const URI_IN_TEXT = /:\/\/\S+/g
const PASSPHRASE_IN_TEXT = /(passphrase[\\"' ]{0,8}(?:[:=]|%3d) ?).+/is
/** Text that a secret comes with, or an escape that could spell such text. */
const SIGN_OF_SECRET = /passphrase|"uri"|:\/\/|\\\/|\\u00[2-7]/i

function hideSecret(path: readonly string[], text: string | undefined): string | undefined {
  // Some JSON readers match names in any case, so a robot may well accept `Passphrase`.
  const name = path.at(-1)?.toLowerCase()
  if (name === 'passphrase') return MASK
  if (text === undefined) return name === 'uri' ? MASK : undefined
  const withoutUris = name === 'uri' ? maskUri(text) : text.replace(URI_IN_TEXT, maskUri)
  return withoutUris.replace(PASSPHRASE_IN_TEXT, `$1${MASK}`)
}

export function maskDownlink(payload: Buffer): Buffer {
  return maskJson(payload, hideSecret)
}

/** A result can quote its command in `data` or `message`. Most uplinks show no sign of that and are not parsed. */
export function maskUplink(payload: Buffer): Buffer {
  return SIGN_OF_SECRET.test(payload.toString('latin1')) ? maskJson(payload, hideSecret) : payload
}

export function mayBeResult(payload: Buffer): boolean {
  return payload.includes('"command_id"') || payload.includes('"command_result"')
}

/** For a topic that is not Orsus's own: `uplink_topic` may have moved the results there. */
export function maskIfResult(payload: Buffer): Buffer {
  return mayBeResult(payload) ? maskUplink(payload) : payload
}
