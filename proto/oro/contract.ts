import type { Address, ProtocolContract } from '../protocol.ts'
import { maskerOf } from './secrets.ts'
import { parseRobotTopic } from './topics.ts'

const OWN_TOPIC = /^(r|system)(\/|$)/

function address(topic: string): Address | undefined {
  if (!OWN_TOPIC.test(topic)) return undefined
  const { robotId = '', subtopic = topic } = parseRobotTopic(topic) ?? {}
  return { protocol: 'oro', region: '', tenant_id: '', device_id: robotId, channel: subtopic }
}

export const oroContract: ProtocolContract = {
  name: 'oro',
  filters: ['r/#', 'system/#'],
  address,
  maskerFor: (_address, topic) => (topic.startsWith('r/') ? maskerOf(topic) : undefined),
}
