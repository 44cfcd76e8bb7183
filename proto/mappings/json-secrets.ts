import { maskJson } from '../json-mask.ts'
import { MASK, type Masker } from '../protocol.ts'
import { ANY_STEP, type FieldPath, isIndex } from './path.ts'

type Relation = 'same' | 'above' | 'apart'

/** Where a value lies from a secret, whose steps are in lower case. Arrays on the way need no step of their own. */
function relate(path: FieldPath, secret: FieldPath): Relation {
  let matched = 0
  for (const step of path) {
    const wanted = secret[matched]
    if (wanted === undefined) return 'apart'
    if (wanted === ANY_STEP || (step.length === wanted.length && step.toLowerCase() === wanted)) matched++
    else if (isIndex(wanted) || !isIndex(step)) return 'apart'
  }
  return matched === secret.length ? 'same' : 'above'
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

  function hide(path: FieldPath, text: string | undefined): string | undefined {
    for (const secret of lowered) {
      const relation = relate(path, secret)
      // A text in the place of the object around a secret may be that object, as JSON or as a query.
      if (relation === 'same' || (relation === 'above' && text !== undefined && named.test(text))) return MASK
    }
    return undefined
  }

  return (payload) => {
    const text = payload.toString().trim()
    const isLegible = text.startsWith('{') && text.endsWith('}') && !text.includes('\\') && !text.includes('\0')
    return isLegible && !unmasked.test(text) ? payload : maskJson(payload, hide)
  }
}
