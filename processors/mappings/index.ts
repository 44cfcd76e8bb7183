import { type Address, inTurn, locate, type Masker, maskerOf } from '../../proto/protocol.ts'
import type { Decoder, Protocol } from '../decoder.ts'
import { mappedDecoder } from './decoder.ts'
import { hintsOn } from './hints.ts'
import type { Alias, Mapping } from './mapping.ts'

export function decoderOf(protocols: readonly Protocol[], topic: string): Decoder | undefined {
  const found = locate(protocols, topic)
  return found?.protocol.decoderFor(found.address, topic)
}

/** Within a built-in protocol's tree, that protocol keeps the topics that it decodes, and goes on masking the rest. */
function mappedProtocol(mapping: Mapping, builtIn: readonly Protocol[]): Protocol {
  const decoder = mappedDecoder(mapping)
  const masker = mapping.secrets.length > 0 ? mapping.format.masker(mapping.secrets) : undefined
  return {
    name: mapping.protocol,
    filters: [mapping.topic.filter],
    topics: [],
    masksHistory: true,

    address(topic: string): Address | undefined {
      const levels = mapping.topic.match(topic)
      if (!levels || decoderOf(builtIn, topic)) return undefined
      return {
        protocol: mapping.protocol,
        region: levels.get('region') ?? '',
        tenant_id: levels.get('tenant') ?? '',
        device_id: levels.get('device') ?? '',
        channel: levels.get('stream') ?? mapping.stream,
      }
    },
    maskerFor(_address: Address, topic: string): Masker | undefined {
      const host = locate(builtIn, topic)
      return inTurn([masker, host?.protocol.maskerFor(host.address, topic)])
    },
    decoderFor: ({ device_id }) => (device_id === '' ? undefined : decoder),
    hintsOn: (payload) => hintsOn(mapping, payload),
  }
}

/** Treats a message as if it had come on another topic. The raw topic keeps the real one. */
function aliasProtocol(alias: Alias, targets: readonly Protocol[]): Protocol {
  function targetOf(topic: string): string {
    const levels = alias.topic.match(topic)
    return levels && !decoderOf(targets, topic) ? alias.as.fill(levels) : ''
  }
  return {
    name: 'alias',
    filters: [alias.topic.filter],
    topics: [],
    masksHistory: true,
    address: (topic) => (targetOf(topic) ? locate(targets, targetOf(topic))?.address : undefined),
    maskerFor: (_address, topic) => inTurn([maskerOf(targets, targetOf(topic)), maskerOf(targets, topic)]),
    decoderFor: (_address, topic) => decoderOf(targets, targetOf(topic)),
  }
}

/** All protocols, in the order in which they are asked about a topic. */
export function withMappings(
  builtIn: readonly Protocol[],
  mappings: readonly Mapping[],
  aliases: readonly Alias[],
): Protocol[] {
  const targets = [...mappings.map((mapping) => mappedProtocol(mapping, builtIn)), ...builtIn]
  return [...aliases.map((alias) => aliasProtocol(alias, targets)), ...targets]
}
