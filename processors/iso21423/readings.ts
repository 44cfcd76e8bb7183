import { canonicalId } from '../../proto/iso21423/topics.ts'
import { type JsonValue, numberOf, parseJsonObject } from '../../proto/json.ts'
import { batteries } from '../../proto/records/tables/health.ts'
import { keyValues } from '../../proto/records/tables/key-values.ts'
import { type Decoded, reject, row, rows } from '../decoder.ts'
import { pairValues } from '../key-values.ts'
import type { Pose } from '../telemetry.ts'
import { type Message, objectOf, textOf, wholeMessage } from './message.ts'

/** Undefined unless both coordinates are numbers. */
export function locationOf(locationPoint: JsonValue | undefined, yaw: number | null = null): Pose | undefined {
  const { x, y, ccsId } = objectOf(locationPoint)
  if (typeof x !== 'number' || typeof y !== 'number') return undefined
  return { x, y, yaw, frame_id: canonicalId(textOf(ccsId)) }
}

export function readOdometry(message: Message): Decoded {
  const { locationPoint, orientation } = objectOf(message.json.value.pose)
  const pose = locationOf(locationPoint, numberOf(objectOf(orientation).yaw))
  return pose ? rows([wholeMessage(message, pose)]) : reject('invalid_field', '`pose.locationPoint` has no `x` and `y`')
}

function knownWord(value: JsonValue | undefined): string {
  return value === 'UNKNOWN' ? '' : textOf(value).toLowerCase()
}

export function readBattery({ json: { value }, time, identity }: Message): Decoded {
  const soc = numberOf(value.batterySoc)
  if (soc === null || soc < 0 || soc > 1) return reject('invalid_field', '`batterySoc` is not a fraction from 0 to 1')
  const values = {
    soc,
    charging_state: knownWord(value.batteryChargingState),
    health: knownWord(value.batteryHealth),
    voltage: numberOf(value.batteryVoltage),
    current: numberOf(value.batteryCurrent),
    temperature: numberOf(value.batteryTemperature),
  }
  return rows([row(batteries, values, time, identity)])
}

export function readCustomData({ json, topic, time, identity }: Message): Decoded {
  const pairs = parseJsonObject(Buffer.from(json.source('values') ?? ''))
  if (pairs.kind === 'reject') return reject('invalid_field', '`values` is not an object')
  const list = Array.from(pairs.sources(), ([key, source]) => {
    const parsed = pairs.value[key]
    const value = typeof parsed === 'string' ? parsed : source
    return row(keyValues, pairValues(topic.resource, { key: key.toWellFormed(), value }, false), time, identity)
  })
  return rows(list)
}
