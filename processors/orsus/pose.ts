import { isJsonObject, type JsonObject, type JsonValue } from '../../proto/json.ts'
import type { PlainJsonReader } from '../../proto/plain-json.ts'
import { type Pose, quaternionYaw } from '../telemetry.ts'

/** ROS nests an odometry message's position under `pose.pose`. */
const MAX_POSE_NESTING = 2

function yawOf({ theta, yaw, orientation }: JsonObject): number | null {
  if (typeof theta === 'number') return theta
  return typeof yaw === 'number' ? yaw : quaternionYaw(orientation)
}

function frameOf({ frame_id, header }: JsonObject): string {
  if (typeof frame_id === 'string') return frame_id
  return isJsonObject(header) && typeof header.frame_id === 'string' ? header.frame_id : ''
}

/** Undefined unless both coordinates are numbers. */
export function readPose(payload: JsonValue | undefined): Pose | undefined {
  let level = payload
  let frame_id = ''
  for (let nesting = 0; nesting <= MAX_POSE_NESTING && isJsonObject(level); nesting++) {
    frame_id ||= frameOf(level)
    const { x, y } = isJsonObject(level.position) ? level.position : level
    if (typeof x === 'number' && typeof y === 'number') return { x, y, yaw: yawOf(level), frame_id }
    level = level.pose
  }
  return undefined
}

/** The same for the members of a flat object, which it reads to their end. */
export function readPlainPose(json: PlainJsonReader): Pose | undefined {
  let x: number | undefined
  let y: number | undefined
  let theta: number | undefined
  let yaw: number | null = null
  let frame_id = ''
  while (json.nextMember()) {
    if (json.is('x')) x = json.number()
    else if (json.is('y')) y = json.number()
    else if (json.is('theta')) theta = json.number()
    else if (json.is('yaw')) yaw = json.number()
    else if (json.is('frame_id')) frame_id = json.string()
    else json.skipScalar()
  }
  return x === undefined || y === undefined ? undefined : { x, y, yaw: theta ?? yaw, frame_id }
}
