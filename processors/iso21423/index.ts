import { iso21423Contract } from '../../proto/iso21423/contract.ts'
import { type EntityTopic, parseEntityTopic, RESOURCE } from '../../proto/iso21423/topics.ts'
import { parseJsonObject } from '../../proto/json.ts'
import type { Address } from '../../proto/protocol.ts'
import { type Decoded, type Decoder, ignore, type Protocol, rows } from '../decoder.ts'
import { jsonTime } from '../time.ts'
import { identify, type Reader, wholeMessage } from './message.ts'
import { readGlobalPath, readWaypoints } from './paths.ts'
import { readIdentity, readStatus, readWill } from './presence.ts'
import { readBattery, readCustomData, readOdometry } from './readings.ts'
import { assumptions, topics } from './reference.ts'
import { readActiveRequests, readRequest, readRequestStatus } from './requests.ts'

type ResourceDecoder = (payload: Buffer, topic: EntityTopic) => Decoded

function stamped(read: Reader): ResourceDecoder {
  return (payload, topic) => {
    const json = parseJsonObject(payload)
    if (json.kind === 'reject') return json
    const time = jsonTime(json.value.timestamp)
    return read({ json, topic, time, identity: identify(topic, time) })
  }
}

const decoders = new Map<string, ResourceDecoder>([
  [RESOURCE.identity, stamped(readIdentity)],
  [RESOURCE.status, stamped(readStatus)],
  [RESOURCE.disconnection, readWill],
  [RESOURCE.odometry, stamped(readOdometry)],
  [RESOURCE.battery, stamped(readBattery)],
  [RESOURCE.localTrajectory, stamped(readWaypoints)],
  [RESOURCE.globalPlan, stamped(readWaypoints)],
  [RESOURCE.globalPath, stamped(readGlobalPath)],
  [RESOURCE.footprint, stamped((message) => rows([wholeMessage(message)]))],
  [RESOURCE.customData, stamped(readCustomData)],
  [RESOURCE.request, stamped(readRequest)],
  [RESOURCE.requestStatus, stamped(readRequestStatus)],
  [RESOURCE.activeRequests, readActiveRequests],
])

export const iso21423: Protocol = {
  ...iso21423Contract,
  topics,
  assumptions,

  decoderFor(_address: Address, topic: string): Decoder | undefined {
    const entity = parseEntityTopic(topic)
    const decode = decoders.get(entity?.resource ?? '')
    if (!entity || !decode || (entity.resource.startsWith(RESOURCE.request) && !entity.requestId)) return undefined
    return (payload) => (payload.length === 0 ? ignore('retained_erased') : decode(payload, entity))
  },
}
