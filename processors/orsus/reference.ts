import type { Protocol } from '../decoder.ts'

const ROOT = 'sys/{region}/{tenant}/{device}'

export const topics: Protocol['topics'] = [
  {
    topic: `${ROOT}/uplink`,
    about: 'Register, heartbeat, offline and command results.',
    views: ['device_events', 'command_events', 'other_messages'],
  },
  { topic: `${ROOT}/task/uplink`, about: 'Status, progress and result of a task.', views: ['task_events'] },
  {
    topic: `${ROOT}/telemetry/{stream}`,
    about: 'Any stream. `pose`, `odom` and `map_odom` also give a pose.',
    views: ['telemetry', 'poses'],
  },
  { topic: `${ROOT}/alarm`, about: 'An alarm of any shape.', views: ['alarms'] },
  {
    topic: `${ROOT}/downlink`,
    about: 'A command on its way to the robot, with its secrets masked.',
    views: ['command_events', 'other_messages'],
  },
]

export const assumptions: readonly string[] = [
  "The decoders follow the MQTT chapter of Orsus's manual. No Orsus software is public, so none has met a real robot.",
  'The topic names the device. A payload with another `device_id` is a dead letter, `device_mismatch`. A missing or empty one is accepted.',
  'Unknown streams, statuses and schema versions are stored as sent. An unknown `msg_type` goes to `other_messages`.',
  'Unknown fields stay in the `payload` column. For telemetry that column is the `payload` member, so an unknown field beside it stays in the raw topic only. A record with no such member is stored whole.',
  "A telemetry record's `stream` field names its stream; without one the topic does.",
  'A pose is `x`, `y` and `theta` or `yaw`, or a ROS `position` with a quaternion `orientation`, at the top of `payload` or under `pose` or `pose.pose`. Any other shape stays in `telemetry` only.',
  "A pose's frame is its `frame_id` or `header.frame_id`, else empty. `odom` and `map_odom` are different frames even then, so filter by `stream`.",
  "A heartbeat's `health` may be text or an object.",
  'A time may be a Unix time, also as digits in a string, or RFC 3339. One with no offset counts as no time.',
  'An uplink with a `command_id` and no `msg_type` is a command result.',
  'A result with no `command_id` is a row of `command_events`, identified by its content, and no row of `commands`.',
  'A command with no `command_id` and a task event with no `task_id` are dead letters, `invalid_field`.',
  "A task's `result` is its `mapping_result` or else its `map_edit_result`.",
  "An alarm's time is its `timestamp`, `ts` or `device_ts`. Its columns come from `code`, `alarm_code` or `error_code`; `level` or `severity`; `status` or `state`; `component`, `source` or `module`; and `message`, `msg` or `description`.",
  'A result may quote the secrets of its command, so uplinks are masked like downlinks.',
]
