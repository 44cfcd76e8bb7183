import type { Address, Device, Masker, ProtocolContract } from '../protocol.ts'
import { maskDownlink, maskIfResult, maskUplink } from './secrets.ts'

const NAME = 'orsus'
const HOLDS_NO_RESULT = /^(telemetry\/|(task\/uplink|alarm)$)/

export const orsusContract: ProtocolContract = {
  name: NAME,
  filters: ['sys/+/+/+/#'],
  maskStray: maskIfResult,

  address(topic: string): Address | undefined {
    const [root, region = '', tenant_id = '', device_id, ...rest] = topic.split('/')
    if (root !== 'sys' || device_id === undefined) return undefined
    return { protocol: NAME, region, tenant_id, device_id, channel: rest.join('/') }
  },

  maskerFor({ channel }: Address): Masker | undefined {
    // A command on a mistyped topic such as `downlink/` reaches no robot, but would still be stored.
    if (channel.split('/').includes('downlink')) return maskDownlink
    if (channel === 'uplink') return maskUplink
    return HOLDS_NO_RESULT.test(channel) ? undefined : maskIfResult
  },
}

export function orsusTopic({ region, tenant_id, device_id }: Omit<Device, 'protocol'>, channel: string): string {
  return `sys/${region}/${tenant_id}/${device_id}/${channel}`
}

export function taskUplinkTopic(device: Omit<Device, 'protocol'>): string {
  return orsusTopic(device, 'task/uplink')
}
