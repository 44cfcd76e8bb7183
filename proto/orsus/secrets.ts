import { maskJson } from '../json-mask.ts'
import { MASK } from '../protocol.ts'

const SCHEME = /^[a-z0-9+.-]*:\/\//i
const URI_IN_TEXT = /:\/\/\S+/g
const PASSPHRASE_IN_TEXT = /(passphrase[\\"' ]{0,8}(?:[:=]|%3d) ?).+/is
/** Text that a secret comes with, or an escape that could spell such text. */
const SIGN_OF_SECRET = /passphrase|"uri"|:\/\/|\\\/|\\u00[2-7]/i

/** Goes by delimiters alone, since a URI that no parser accepts holds its password all the same. */
function maskUri(uri: string): string {
  const scheme = SCHEME.exec(uri)?.[0] ?? ''
  const rest = uri.slice(scheme.length)
  const credentialsEnd = rest.lastIndexOf('@')
  const queryStart = rest.search(/[?#]/)
  // A password with `?` in it cannot be told from a query with `@` in it.
  if (queryStart >= 0 && queryStart < credentialsEnd) return scheme + MASK
  const credentials = credentialsEnd < 0 ? '' : `${MASK}@`
  const target = rest.slice(credentialsEnd + 1, queryStart < 0 ? undefined : queryStart)
  return scheme + credentials + target + (queryStart < 0 ? '' : `?${MASK}`)
}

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
