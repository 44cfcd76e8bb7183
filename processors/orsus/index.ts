import { MAX_TOPIC_LENGTH } from '../../proto/limits.ts'
import { orsusContract } from '../../proto/orsus/contract.ts'
import type { Address } from '../../proto/protocol.ts'
import { BoundedCache } from '../../runtime/bounded-cache.ts'
import type { Decoder, Protocol } from '../decoder.ts'
import { readAlarm } from './alarms.ts'
import { readCommand } from './commands.ts'
import { jsonDecoder } from './message.ts'
import { assumptions, topics } from './reference.ts'
import { refuseStrayResult } from './stray.ts'
import { readTaskEvent } from './tasks.ts'
import { telemetryDecoder } from './telemetry.ts'
import { readUplink } from './uplink.ts'

const TELEMETRY = 'telemetry/'

const decoders = new Map<string, Decoder>([
  ['uplink', jsonDecoder(readUplink)],
  ['task/uplink', jsonDecoder(readTaskEvent)],
  ['alarm', jsonDecoder(readAlarm)],
  ['downlink', jsonDecoder(readCommand)],
])

/** Robots with the same stream share its decoder. */
const streamDecoders = new BoundedCache({ entries: 1000, keyLength: MAX_TOPIC_LENGTH }, (channel) =>
  telemetryDecoder(channel.slice(TELEMETRY.length)),
)

export const orsus: Protocol = {
  ...orsusContract,
  topics,
  assumptions,
  refuseStray: refuseStrayResult,

  decoderFor({ device_id, channel }: Address): Decoder | undefined {
    if (device_id === '') return undefined
    return channel.startsWith(TELEMETRY) ? streamDecoders.get(channel) : decoders.get(channel)
  },
}
