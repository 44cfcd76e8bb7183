import { isJsonObject, type JsonValue } from '../../proto/json.ts'
import { ANY_STEP } from '../../proto/mappings/path.ts'
import { quaternionYaw } from '../telemetry.ts'
import { type Mapping, type NamedPath, pathsRead } from './mapping.ts'
import { find, toNumber, toTime } from './values.ts'

const NUMBERS = ['seq', 'x', 'y', 'yaw', 'soc', 'voltage', 'current', 'temperature']

function faultOf(key: string, value: JsonValue | undefined): string | undefined {
  if (value === undefined || value === null) return 'is not in this payload'
  if (key === 'time') return toTime(value) ? undefined : 'is neither a Unix time nor RFC 3339 with an offset'
  if (key === 'yaw' && isJsonObject(value)) return quaternionYaw(value) === null ? 'is no quaternion' : undefined
  return NUMBERS.includes(key) && toNumber(value) === null ? 'is no number' : undefined
}

/** The paths of a mapping that find nothing of use in a payload. With JSON a typing error shows in no other way. */
export function hintsOn(mapping: Mapping, payload: Buffer): string[] {
  const document = mapping.format.read(payload)
  if (document.kind === 'reject') return []
  // A secret in a list has no one place to look at.
  const secrets = mapping.secrets
    .filter(
      (path) =>
        !path.includes(ANY_STEP) && !path.some((_, depth) => Array.isArray(find(document, path.slice(0, depth)))),
    )
    .map((path): NamedPath => ({ keys: ['secrets'], path }))
  return [...pathsRead(mapping), ...secrets].flatMap(({ keys, path }) => {
    const names = keys.filter((key) => typeof key === 'string')
    const fault = faultOf(names.at(-1) ?? '', find(document, path))
    return fault ? [`${names.join('.')}: ${path.join('.')} ${fault}`] : []
  })
}
