import { isJsonObject, type JsonValue } from '../proto/json.ts'
import type { Int64 } from '../proto/records/column.ts'
import type { OwnValues } from '../proto/records/table.ts'
import type { telemetry } from '../proto/records/tables/telemetry.ts'

export interface Pose {
  readonly x: number
  readonly y: number
  readonly yaw: number | null
  readonly frame_id: string
}

/** The quaternion need not be normalised, and a flat one may leave out `x` and `y`. */
export function quaternionYaw(orientation: JsonValue | undefined): number | null {
  if (!isJsonObject(orientation)) return null
  const { x = 0, y = 0, z, w } = orientation
  if (typeof x !== 'number' || typeof y !== 'number' || typeof z !== 'number' || typeof w !== 'number') return null
  const sine = 2 * (w * z + x * y)
  const cosine = w * w + x * x - y * y - z * z
  return sine === 0 && cosine === 0 ? null : Math.atan2(sine, cosine)
}

export function telemetryValues(
  stream: string,
  seq: Int64 | null,
  schema_version: string,
  payload: string,
  pose?: Pose,
): OwnValues<typeof telemetry> {
  return {
    stream,
    seq,
    schema_version,
    payload,
    has_pose: pose !== undefined,
    x: pose?.x ?? 0,
    y: pose?.y ?? 0,
    yaw: pose?.yaw ?? null,
    frame_id: pose?.frame_id ?? '',
  }
}
