import type * as fields from '../../proto/oro/fields.ts'
import { toNumber } from '../../proto/oro/messages.ts'
import type { OwnValues } from '../../proto/records/table.ts'
import { gpsFixes, odometry } from '../../proto/records/tables/motion.ts'
import { telemetry } from '../../proto/records/tables/telemetry.ts'
import { type Decoded, ignore, row, rows } from '../decoder.ts'
import { storableTime } from '../time.ts'
import { scanRows } from './lasers.ts'
import { identityOf, refuseLongList } from './payloads.ts'

/** The offsets keep float precision far from the origin, so they are added in 64 bits. */
function poseValues(pose: fields.PoseMessageData, stream: string): OwnValues<typeof telemetry> {
  return {
    stream,
    seq: null,
    schema_version: '',
    payload: '',
    has_pose: true,
    x: pose.pos_x + pose.offset_x,
    y: pose.pos_y + pose.offset_y,
    yaw: pose.yaw,
    frame_id: pose.frame_id,
  }
}

export function decodePoseAndLasers(message: fields.LocationAndPoseMessage): Decoded {
  const time = toNumber(message.ts)
  const pose = poseValues(message, 'data2')
  if (message.lasers.length === 0) {
    // Bytes with none of the known fields decode as zeros, which would put the robot at the origin.
    const isBlank = time === 0 && pose.x === 0 && pose.y === 0 && pose.yaw === 0 && pose.frame_id === ''
    return isBlank ? ignore('no_data') : rows([row(telemetry, pose, time)])
  }
  const scans = scanRows(message.lasers, { x: pose.x, y: pose.y, yaw: message.yaw, frame_id: pose.frame_id }, time)
  return Array.isArray(scans) ? rows([row(telemetry, pose, time), ...scans]) : scans
}

export function decodePoses({ poses }: fields.PoseMessage): Decoded {
  const identity = identityOf(0, poses)
  return (
    refuseLongList(poses.length) ??
    rows(poses.map((pose) => row(telemetry, poseValues(pose, 'pose'), toNumber(pose.ts), identity)))
  )
}

export function decodeOdometry(message: fields.OdometryDataMessage): Decoded {
  const time = toNumber(message.ts)
  const values = {
    started_at: storableTime(toNumber(message.ts_start)),
    linear_distance: message.linear_distance,
    angular_distance: message.angular_distance,
    linear_speed: message.speed_available ? message.linear_speed : null,
    angular_speed: message.speed_available ? message.angular_speed : null,
    is_reset: time === 0 && message.linear_distance === 0 && message.angular_distance === 0,
  }
  return rows([row(odometry, values, time)])
}

export function decodeGpsFix(fix: fields.GpsFixMessage): Decoded {
  const values = {
    latitude: fix.latitude,
    longitude: fix.longitude,
    altitude: fix.altitude,
    bearing: fix.has_bearing ? fix.bearing : null,
    accuracy: fix.has_accuracy ? fix.accuracy_meters : null,
    frame_id: fix.frame_id,
  }
  return rows([row(gpsFixes, values, toNumber(fix.ts))])
}
