import type { PayloadFormat } from '../../proto/mappings/format.ts'
import type { FieldPath } from '../../proto/mappings/path.ts'
import type { TopicPattern } from '../../proto/mappings/pattern.ts'

/** How many of each unit make a metre, a radian and a full battery. */
export const LENGTH_UNITS = { m: 1, cm: 100, mm: 1000 }
export const ANGLE_UNITS = { radians: 1, degrees: 180 / Math.PI }
export const CHARGE_UNITS = { fraction: 1, percent: 100 }

export interface PoseFields {
  readonly x: FieldPath
  readonly y: FieldPath
  readonly yaw?: FieldPath
  readonly frame_id?: FieldPath
  /** A flag that is false while the position means nothing. */
  readonly valid?: FieldPath
  readonly unit: keyof typeof LENGTH_UNITS
  readonly yaw_unit: keyof typeof ANGLE_UNITS
}

export interface BatteryFields {
  readonly soc: FieldPath
  readonly unit: keyof typeof CHARGE_UNITS
  readonly charging?: FieldPath
  readonly voltage?: FieldPath
  readonly current?: FieldPath
  readonly temperature?: FieldPath
}

/** One entry of `mappings`, checked. */
export interface Mapping {
  readonly protocol: string
  readonly topic: TopicPattern
  /** For a topic with no `{stream}`. */
  readonly stream: string
  readonly format: PayloadFormat
  readonly time?: FieldPath
  readonly seq?: FieldPath
  readonly identity: readonly FieldPath[]
  readonly secrets: readonly FieldPath[]
  readonly pose?: PoseFields
  readonly battery?: BatteryFields
}

export interface Alias {
  readonly topic: TopicPattern
  readonly as: TopicPattern
}

/** A path, and the keys that it stands under in its mapping. */
export interface NamedPath {
  readonly keys: readonly (string | number)[]
  readonly path: FieldPath
}

/** Every path that a mapping reads. */
export function pathsRead({ time, seq, identity, pose, battery }: Mapping): NamedPath[] {
  const under = (keys: readonly string[], fields: object = {}): NamedPath[] =>
    Object.entries(fields).flatMap(([key, path]) => (Array.isArray(path) ? [{ keys: [...keys, key], path }] : []))
  const identifying = identity.map((path, index) => ({ keys: ['identity', index], path }))
  return [...under([], { time, seq }), ...identifying, ...under(['pose'], pose), ...under(['battery'], battery)]
}
