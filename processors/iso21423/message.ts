import type { EntityTopic } from '../../proto/iso21423/topics.ts'
import { isJsonObject, type JsonDocument, type JsonObject, type JsonValue } from '../../proto/json.ts'
import { telemetry } from '../../proto/records/tables/telemetry.ts'
import { type Decoded, type DeviceTime, type Identity, type Row, row } from '../decoder.ts'
import { type Pose, telemetryValues } from '../telemetry.ts'

/** A parsed payload, and what every resource takes from it and from its topic. */
export interface Message {
  readonly json: JsonDocument
  readonly topic: EntityTopic
  readonly time: DeviceTime
  readonly identity: Identity
}

export type Reader = (message: Message) => Decoded

/** By resource and content, not by the topic's text: that may spell the entity's UUID in either case. */
export function identify({ resource }: EntityTopic, time: DeviceTime): Identity {
  return time ? { key: resource, holdsTime: true, withContent: true } : 'receipt'
}

/** The whole message as a row of `telemetry`, which keeps the fields that have no column. */
export function wholeMessage({ json, topic, time, identity }: Message, pose?: Pose): Row {
  return row(telemetry, telemetryValues(topic.resource, null, '', json.text, pose), time, identity)
}

const NOTHING: JsonObject = {}

export function objectOf(value: JsonValue | undefined): JsonObject {
  return isJsonObject(value) ? value : NOTHING
}

export function objectsOf(value: JsonValue | undefined): JsonObject[] {
  return Array.isArray(value) ? value.map(objectOf) : []
}

export function textOf(value: JsonValue | undefined): string {
  return typeof value === 'string' ? value : ''
}
