import { MASK } from './protocol.ts'

const SCHEME = /^[a-z0-9+.-]*:\/\//i

/** Goes by delimiters alone, since a URI that no parser accepts holds its password all the same. */
export function maskUri(uri: string): string {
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
