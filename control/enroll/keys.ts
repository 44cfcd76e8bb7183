import { createHash, createHmac, timingSafeEqual } from 'node:crypto'

/**
 * `password` logs a robot in to the broker, and `key` enrols it. `label` and `fingerprint` grant nothing: the SDKs
 * publish the first in `state`, and the broker keeps the second, to show which secret made a password.
 */
export type Purpose = 'password' | 'key' | 'label' | 'fingerprint'

export function derive(secret: string, purpose: Purpose, robotId: string): string {
  return createHmac('sha256', secret).update(`${purpose}/${robotId}`).digest('hex').slice(0, 40)
}

export function digest(key: string): Buffer {
  return createHash('sha256').update(key).digest()
}

/** In a time that tells nothing of the keys, their lengths included. */
export function isOneOf(given: string, keys: readonly string[]): boolean {
  const givenDigest = digest(given)
  return keys.filter((key) => timingSafeEqual(digest(key), givenDigest)).length > 0
}
