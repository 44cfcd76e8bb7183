import { crc32 } from 'node:zlib'
import type { IPublishPacket } from 'mqtt'

const HIGHEST_SUBSCRIPTION_ID = 268_435_455
/** Copies follow each other closely, so little has to be remembered. */
const MOST_BYTES = 4 * 1024 * 1024
const BYTES_PER_ENTRY = 4096

/** The same in every run, since the broker's queue keeps the ids that an earlier run gave. */
export function subscriptionId(filter: string): number {
  return (crc32(filter) % HIGHEST_SUBSCRIPTION_ID) + 1
}

/**
 * A broker may send a message once for each subscription that it matches. Such a copy equals the message before it
 * on its topic, but names another subscription. A message that was published twice names the same one again.
 */
export class Copies {
  readonly #latest = new Map<string, { readonly payload: Buffer; readonly ids: number[] }>()
  #bytes = 0

  /** Takes every message that is stored, in order. */
  isCopy(packet: IPublishPacket): boolean {
    const named = packet.properties?.subscriptionIdentifier
    if (named === undefined || packet.retain) return false
    const ids = [named].flat()
    const payload = packet.payload as Buffer
    const latest = this.#latest.get(packet.topic)
    if (latest && !ids.some((id) => latest.ids.includes(id)) && latest.payload.equals(payload)) {
      latest.ids.push(...ids)
      return true
    }
    if (this.#bytes > MOST_BYTES) {
      this.#latest.clear()
      this.#bytes = 0
    }
    this.#latest.set(packet.topic, { payload, ids })
    this.#bytes += payload.length + BYTES_PER_ENTRY
    return false
  }
}
