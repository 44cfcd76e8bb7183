import { column } from '../column.ts'
import { eventTable } from '../table.ts'

/** Poses and telemetry share a table, so that a telemetry message that holds a pose is one stored row. */
export const telemetry = eventTable({
  name: 'telemetry',
  columns: {
    stream: column.label('The kind of reading, such as `odom` or `map_odom`. Do not mix the poses of two streams.'),
    seq: column.steady(column.nullable(column.int64("The robot's counter for the stream. It restarts."))),
    schema_version: column.label('The version that the robot gave for its payload.'),
    payload: column.text('The reading as JSON text, with its numbers as the robot wrote them.'),
    has_pose: column.boolean('Whether `x`, `y`, `yaw` and `frame_id` are set.'),
    x: column.float64('Metres along the x axis of `frame_id`.'),
    y: column.float64('Metres along the y axis of `frame_id`.'),
    yaw: column.nullable(column.float64('Heading in radians, not normalised.')),
    frame_id: column.label('Coordinate frame. Poses in different frames cannot be compared.'),
  },
  views: [
    {
      name: 'poses',
      about: 'Where robots were.',
      columns: ['stream', 'x', 'y', 'yaw', 'frame_id'],
      where: { column: 'has_pose', isSet: true },
    },
    {
      name: 'telemetry',
      about: 'Every JSON telemetry record, whether its stream is known or not.',
      columns: ['stream', 'seq', 'schema_version', 'payload'],
      where: { column: 'payload', isSet: true },
    },
  ],
})
