import { MAX_TOPIC_LENGTH } from '../../proto/limits.ts'
import { type Address, deviceKey, failSafe, isStray, locate, type Masker } from '../../proto/protocol.ts'
import { encodeAddress } from '../../proto/records/row-writer.ts'
import type { AddressValues } from '../../proto/records/table.ts'
import { otherMessages } from '../../proto/records/tables/undecoded.ts'
import { BoundedCache } from '../../runtime/bounded-cache.ts'
import { type Decoder, type Protocol, row, rows } from '../decoder.ts'
import { hashText } from './hash.ts'

/** All that follows from an MQTT topic. */
export interface Route {
  readonly topic: string
  readonly address: Address & AddressValues
  readonly addressBytes: Buffer
  readonly decoder: Decoder
  /** Set where the bridge may not have known of the secrets yet. */
  readonly masker: Masker | undefined
  readonly deviceHash: bigint
  readonly topicHash: bigint
}

/** A route takes about 600 bytes. */
const MOST_ROUTES = 150_000
const MOST_NAMES = 10_000

const keepUndecoded: Decoder = (payload, _address, topic) =>
  payload.length === 0 ? rows([]) : rows([row(otherMessages, { topic, payload }, null)])

export class Routes {
  readonly #protocols: readonly Protocol[]
  readonly #known = new BoundedCache({ entries: MOST_ROUTES, keyLength: MAX_TOPIC_LENGTH }, (topic) =>
    this.#make(topic),
  )
  /** Many routes have the same region, tenant and channel, and can share one string for each. */
  readonly #names = new BoundedCache({ entries: MOST_NAMES, keyLength: MAX_TOPIC_LENGTH }, (name) => name)

  constructor(protocols: readonly Protocol[]) {
    this.#protocols = protocols
  }

  of(topic: string): Route {
    return this.#known.get(topic)
  }

  readonly #decodeStray: Decoder = (payload, address, topic) => {
    for (const protocol of this.#protocols) {
      const refusal = protocol.refuseStray?.(payload)
      if (refusal) return refusal
    }
    return keepUndecoded(payload, address, topic)
  }

  #make(topic: string): Route {
    const found = locate(this.#protocols, topic)
    const located = found?.address ?? { protocol: '', region: '', tenant_id: '', device_id: '', channel: topic }
    const address = {
      device_key: deviceKey(located),
      protocol: located.protocol,
      region: this.#names.get(located.region),
      tenant_id: this.#names.get(located.tenant_id),
      device_id: located.device_id,
      channel: this.#names.get(located.channel),
    }
    return {
      topic,
      address,
      addressBytes: encodeAddress(address),
      decoder: found?.protocol.decoderFor(located, topic) ?? (isStray(located) ? this.#decodeStray : keepUndecoded),
      masker: found?.protocol.masksHistory ? failSafe(found.protocol.maskerFor(located, topic)) : undefined,
      deviceHash: hashText(address.device_key),
      topicHash: hashText(topic),
    }
  }
}
