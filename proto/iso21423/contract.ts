import type { Address, ProtocolContract } from '../protocol.ts'
import { ISO_ROOT, parseEntityTopic } from './topics.ts'

const NAME = 'iso21423'

export const iso21423Contract: ProtocolContract = {
  name: NAME,
  filters: [`${ISO_ROOT}/#`],

  address(topic: string): Address | undefined {
    if (!topic.startsWith(`${ISO_ROOT}/`)) return undefined
    const { entityId = '', resource = topic } = parseEntityTopic(topic) ?? {}
    return { protocol: NAME, region: '', tenant_id: '', device_id: entityId, channel: resource }
  },

  maskerFor: () => undefined,
}
