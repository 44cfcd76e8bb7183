import { MAX_TOPIC_LENGTH } from '../../proto/limits.ts'
import { type Address, deviceKey, isStray, locate, type Masker } from '../../proto/protocol.ts'
import { encodeAddress } from '../../proto/records/row-writer.ts'
import type { AddressValues } from '../../proto/records/table.ts'
import { otherMessages } from '../../proto/records/tables/undecoded.ts'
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

const MOST_ROUTES = 250_000

const keepUndecoded: Decoder = (payload, _address, topic) =>
  payload.length === 0 ? rows([]) : rows([row(otherMessages, { topic, payload }, null)])

export class Routes {
  readonly #protocols: readonly Protocol[]
  readonly #known = new Map<string, Route>()

  constructor(protocols: readonly Protocol[]) {
    this.#protocols = protocols
  }

  of(topic: string): Route {
    return this.#known.get(topic) ?? this.#add(topic)
  }

  readonly #decodeStray: Decoder = (payload, address, topic) => {
    for (const protocol of this.#protocols) {
      const refusal = protocol.refuseStray?.(payload)
      if (refusal) return refusal
    }
    return keepUndecoded(payload, address, topic)
  }

  #add(topic: string): Route {
    const found = locate(this.#protocols, topic)
    const located = found?.address ?? { protocol: '', region: '', tenant_id: '', device_id: '', channel: topic }
    const address = { device_key: deviceKey(located), ...located }
    const route: Route = {
      topic,
      address,
      addressBytes: encodeAddress(address),
      decoder: found?.protocol.decoderFor(located, topic) ?? (isStray(located) ? this.#decodeStray : keepUndecoded),
      masker: found?.protocol.masksHistory ? found.protocol.maskerFor(located, topic) : undefined,
      deviceHash: hashText(address.device_key),
      topicHash: hashText(topic),
    }
    if (this.#known.size >= MOST_ROUTES) this.#known.clear()
    if (topic.length <= MAX_TOPIC_LENGTH) this.#known.set(topic, route)
    return route
  }
}
