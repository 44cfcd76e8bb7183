import { canonicalId, type EntityTopic } from '../../proto/iso21423/topics.ts'
import { type JsonValue, parseJsonObject } from '../../proto/json.ts'
import type { OwnValues } from '../../proto/records/table.ts'
import { deviceEvents } from '../../proto/records/tables/events.ts'
import { type Decoded, type Rejection, reject, row, rows } from '../decoder.ts'
import { type Message, objectOf, objectsOf, textOf, wholeMessage } from './message.ts'

type DeviceEvent = OwnValues<typeof deviceEvents>

function deviceEvent(topic: EntityTopic, kind: string, payload: string, facts: Partial<DeviceEvent>): DeviceEvent {
  const blank = { boot_id: '', seq: null, reason: '', health: '', sw_version: '', hostname: '', ip: '' }
  return { kind, ...blank, device_type: topic.entityType, model: '', capabilities: '', payload, ...facts }
}

function refuseOtherEntity(id: JsonValue | undefined, { entityId }: EntityTopic): Rejection | undefined {
  if (canonicalId(textOf(id) || entityId) === entityId) return undefined
  return reject('device_mismatch', 'the id in the payload is not the entity of the topic')
}

function versionOf(modules: JsonValue | undefined): string {
  return objectsOf(modules)
    .map(({ moduleName, moduleVersion }) => `${textOf(moduleName)} ${textOf(moduleVersion)}`.trim())
    .join(', ')
}

export function readIdentity({ json, topic, time, identity }: Message): Decoded {
  const details = objectOf(json.value.details)
  const values = deviceEvent(topic, 'register', json.text, {
    sw_version: versionOf(details.softwareVersions),
    hostname: textOf(details.imrName ?? details.imrfmName),
    model: textOf(details.imrModel ?? details.imrfmModel),
    capabilities: json.string('capabilities') ?? '',
  })
  return refuseOtherEntity(json.value.id, topic) ?? rows([row(deviceEvents, values, time, identity)])
}

export function readStatus(message: Message): Decoded {
  const { json, topic, time, identity } = message
  const states = json.value.states ?? json.value.operatingStates
  if (!Array.isArray(states)) return reject('invalid_field', 'the status has no list of `states`')
  const refusal = refuseOtherEntity(json.value.entityId ?? json.value.id, topic)
  if (refusal) return refusal
  const health = JSON.stringify(states)
  const reason = states.includes('LOST_CONNECTION') ? 'connection_lost' : states.includes('OFFLINE') ? 'reported' : ''
  // After a reconnect the old status comes again, unchanged. Only its arrival says that the robot is back, and when.
  const event = reason
    ? row(deviceEvents, deviceEvent(topic, 'offline', json.text, { health, reason }), time, identity, 'will')
    : row(deviceEvents, deviceEvent(topic, 'online', json.text, { health }), null, 'receipt')
  return rows([event, wholeMessage(message)])
}

/** The draft prints the will without its braces, so any payload counts. */
export function readWill(payload: Buffer, topic: EntityTopic): Decoded {
  const json = parseJsonObject(payload)
  const values = deviceEvent(topic, 'offline', json.kind === 'json' ? json.text : '', { reason: 'last_will' })
  return rows([row(deviceEvents, values, null, 'receipt', 'will')])
}
