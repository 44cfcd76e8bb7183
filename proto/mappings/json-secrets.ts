import { HARMLESS, maskJson, type SecretRule } from '../json-mask.ts'
import { MASK, type Masker } from '../protocol.ts'
import { ANY_STEP, type FieldPath, isIndex } from './path.ts'

/**
 * How many steps of a secret the path can have matched, as a set of bits: an index may be the `*` of the secret, or a
 * list on the way, which needs no step of its own. 0 when the path leads elsewhere. The secret is in lower case.
 */
function stepsMatched(path: FieldPath, secret: FieldPath): number {
  let counts = 1
  for (let depth = 0; depth < path.length && counts !== 0; depth++) {
    const step = (path[depth] ?? '').toLowerCase()
    let next = 0
    for (let count = 0; count < secret.length; count++) {
      if ((counts & (1 << count)) === 0) continue
      const wanted = secret[count] ?? ''
      if (wanted === ANY_STEP || wanted === step) next |= 2 << count
      if (isIndex(step) && !isIndex(wanted)) next |= 1 << count
    }
    counts = next
  }
  return counts
}

/** The last name on the way, which the text of a payload with this secret must hold. */
function nameOf(secret: FieldPath): string {
  return secret.findLast((step) => step !== ANY_STEP && !isIndex(step)) ?? ''
}

function literal(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
}

/**
 * Masks the values at these paths, in any case of letters, and replaces a payload that does not parse by its length.
 * It does not parse what looks like an object and has none of the secrets' names, or has them masked already.
 */
export function jsonMasker(paths: readonly FieldPath[]): Masker {
  // The robot's own name for it may be "auth.token".
  const secrets = paths.flatMap((path) => (path.length > 1 ? [path, [path.join('.')]] : [path]))
  const lowered = secrets.map((secret) => secret.map((step) => step.toLowerCase()))
  const names = paths.map((path) => literal(nameOf(path))).join('|')
  const named = new RegExp(names, 'i')
  const unmasked = new RegExp(`(?:${names})(?!"\\s*:\\s*"${literal(MASK)}"\\s*[,}])`, 'i')

  const hide: SecretRule = (path, text) => {
    let isAbove = false
    for (const secret of lowered) {
      const counts = stepsMatched(path, secret)
      if (counts >> secret.length) return MASK
      isAbove ||= counts !== 0
    }
    if (!isAbove) return HARMLESS
    // A text in the place of the object around a secret may be that object, as JSON or as a query.
    return text !== undefined && named.test(text) ? MASK : undefined
  }

  return (payload) => {
    const text = payload.toString().trim()
    const isLegible = text.startsWith('{') && text.endsWith('}') && !text.includes('\\') && !text.includes('\0')
    return isLegible && !unmasked.test(text) ? payload : maskJson(payload, hide)
  }
}
