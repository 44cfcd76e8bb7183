import type { Document } from '../../proto/mappings/format.ts'
import type { FieldPath } from '../../proto/mappings/path.ts'
import type { OwnValues } from '../../proto/records/table.ts'
import { batteries } from '../../proto/records/tables/health.ts'
import { telemetry } from '../../proto/records/tables/telemetry.ts'
import { type Decoder, type DeviceTime, type Identity, ignore, type Rejection, reject, row, rows } from '../decoder.ts'
import { type Pose, quaternionYaw, telemetryValues } from '../telemetry.ts'
import { EARLIEST_PLAUSIBLE_MS, keyTime } from '../time.ts'
import {
  ANGLE_UNITS,
  type BatteryFields,
  CHARGE_UNITS,
  LENGTH_UNITS,
  type Mapping,
  type PoseFields,
} from './mapping.ts'
import { find, integerAt, textAt, toNumber, toTime } from './values.ts'

function poseOf(document: Document, fields: PoseFields): Pose | undefined {
  const x = toNumber(find(document, fields.x))
  const y = toNumber(find(document, fields.y))
  const valid = find(document, fields.valid)
  if (x === null || y === null || valid === false || valid === 0) return undefined
  const heading = find(document, fields.yaw)
  const angle = toNumber(heading)
  const perMetre = LENGTH_UNITS[fields.unit]
  return {
    x: x / perMetre,
    y: y / perMetre,
    yaw: angle === null ? quaternionYaw(heading) : angle / ANGLE_UNITS[fields.yaw_unit],
    frame_id: textAt(document, fields.frame_id) ?? '',
  }
}

/** Robots write -1 or 255 for "unknown", which is no reading and no reason to refuse the rest of the message. */
function batteryOf(document: Document, fields: BatteryFields): OwnValues<typeof batteries> | Rejection | undefined {
  const charge = toNumber(find(document, fields.soc))
  if (charge === null || charge < 0 || charge > CHARGE_UNITS.percent) return undefined
  const soc = charge / CHARGE_UNITS[fields.unit]
  if (soc > 1) return reject('invalid_field', '`battery.soc` is above 1: if it is a percentage, add `unit: percent`')
  const charging = find(document, fields.charging)
  return {
    soc,
    charging_state:
      charging === true || charging === 1 ? 'charging' : charging === false || charging === 0 ? 'not_charging' : '',
    health: '',
    voltage: toNumber(find(document, fields.voltage)),
    current: toNumber(find(document, fields.current)),
    temperature: toNumber(find(document, fields.temperature)),
  }
}

/** Undefined when a field is missing. Each text follows its length, so that no two sets of fields give the same. */
function fieldsKey(document: Document, paths: readonly FieldPath[]): string | undefined {
  let key = ''
  for (const path of paths) {
    const text = textAt(document, path)
    if (!text) return undefined
    key += `${text.length}:${text}`
  }
  return key
}

/** Undefined where the usual rule holds: by content if there is a time, else by receipt. */
function identify(document: Document, mapping: Mapping, time: DeviceTime, topic: string): Identity | undefined {
  const [only] = mapping.identity
  if (!only) return undefined
  // A counter restarts with the robot, as an unset clock does. Then only the content tells two runs apart.
  const withContent = mapping.time !== undefined && keyTime(time) < EARLIEST_PLAUSIBLE_MS
  const counter = mapping.identity.length === 1 ? find(document, only) : undefined
  if (typeof counter === 'number' && Number.isSafeInteger(counter)) {
    return { key: topic, numbers: [counter, time ?? 0], holdsTime: true, withContent }
  }
  const fields = fieldsKey(document, mapping.identity)
  return fields ? { key: `${time}|${fields}|${topic}`, holdsTime: true, withContent } : undefined
}

export function mappedDecoder(mapping: Mapping): Decoder {
  return (payload, { channel: stream }, topic) => {
    if (payload.length === 0) return ignore('retained_erased')
    const document = mapping.format.read(payload)
    if (document.kind === 'reject') return document
    const time = toTime(find(document, mapping.time))
    const identity = identify(document, mapping, time, topic)
    const pose = mapping.pose && poseOf(document, mapping.pose)
    const values = telemetryValues(stream, integerAt(document, mapping.seq), '', document.text, pose)
    const reading = row(telemetry, values, time, identity)
    const battery = mapping.battery && batteryOf(document, mapping.battery)
    if (!battery) return rows([reading])
    return 'kind' in battery ? battery : rows([reading, row(batteries, battery, time, identity)])
  }
}
