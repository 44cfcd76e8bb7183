import { column } from '../column.ts'
import { eventTable } from '../table.ts'

const laser = column.label("The sensor's index on its robot, as text. Joins `laser_scans` to `laser_configs`.")

export const laserScans = eventTable({
  name: 'laser_scans',
  about: 'Sweeps of a laser, each with the pose of the robot at that moment.',
  columns: {
    laser,
    ranges: column.array(column.float32('Metres, one per beam. `inf` means no data, not free space.')),
    x: column.float64("The robot's position in metres along the x axis of `frame_id`."),
    y: column.float64("The robot's position in metres along the y axis of `frame_id`."),
    yaw: column.float32("The robot's heading in radians."),
    frame_id: column.label('Coordinate frame of the pose.'),
  },
})

export const laserConfigs = eventTable({
  name: 'laser_configs',
  about: 'Where each laser is mounted and what it sweeps. A row holds until the next one for that laser.',
  columns: {
    laser,
    x: column.float64("Metres along the robot's own x axis."),
    y: column.float64("Metres along the robot's own y axis."),
    yaw: column.float64("Radians from the robot's heading."),
    angle_min: column.float64('Direction of the first beam, in radians. Above `angle_max` when upside down.'),
    angle_max: column.float64('Direction of the last beam, in radians.'),
    range_min: column.float64('Shortest valid range, in metres.'),
    range_max: column.float64('Longest valid range, in metres.'),
    beam_count: column.int32('Beams per scan.'),
  },
})

export const paths = eventTable({
  name: 'paths',
  about: 'Routes that robots planned. A row replaces the previous one with its `path_id`; an empty one clears it.',
  columns: {
    path_id: column.label("Tells a robot's paths apart, such as its global and its local plan."),
    xs: column.array(column.float64('Metres along the x axis of `frame_id`, one per point.')),
    ys: column.array(column.float64('Metres along the y axis of `frame_id`, one per point.')),
    frame_id: column.label('Coordinate frame. Empty if the robot named none.'),
  },
})

export const odometry = eventTable({
  name: 'odometry',
  about: 'Running totals of travel, and speeds. Subtract totals that share `started_at`; never sum them.',
  columns: {
    started_at: column.steady(column.nullable(column.time('When the totals were last zero.'))),
    linear_distance: column.float32('Metres travelled since `started_at`.'),
    angular_distance: column.float32('Radians turned since `started_at`, in either direction.'),
    linear_speed: column.nullable(column.float32('Metres per second, if the robot gave speeds.')),
    angular_speed: column.nullable(column.float32('Radians per second, if the robot gave speeds.')),
    is_reset: column.boolean('The counters hold no reading: they have just started, or started again.'),
  },
})

export const gpsFixes = eventTable({
  name: 'gps_fixes',
  about: 'Satellite positions.',
  columns: {
    latitude: column.float64('Degrees north.'),
    longitude: column.float64('Degrees east.'),
    altitude: column.float64('Metres.'),
    bearing: column.nullable(column.float64('Degrees from north, if known.')),
    accuracy: column.nullable(column.float32('Metres, if known.')),
    frame_id: column.label('Frame of the receiver.'),
  },
})

const gridColumns = ['width', 'height', 'resolution', 'x', 'y', 'theta', 'format_version', 'png'] as const

export const maps = eventTable({
  name: 'maps',
  columns: {
    is_costmap: column.boolean('Whether the row is a costmap.'),
    map_id: column.label("The map's id, or its label where the robot gives no id."),
    label: column.label('Name of the map.'),
    frame_id: column.label('The coordinate frame that the map shows.'),
    data_hash: column.int64("The robot's own hash of the image. Rows with equal hashes show the same image."),
    is_update: column.boolean('Corrects the id or frame of the map sent just before.'),
    width: column.int64('Pixels.'),
    height: column.int64('Pixels.'),
    resolution: column.float32('Metres per pixel.'),
    x: column.float32("The image's origin in metres along the x axis."),
    y: column.float32("The image's origin in metres along the y axis."),
    theta: column.float32("The image's rotation in radians."),
    format_version: column.int64('1: the top row of the image lies at `y`. 2: its bottom row does.'),
    png: column.bytes('The image. Empty when the robot only announced the map.'),
  },
  views: [
    {
      name: 'maps',
      about: 'Maps that robots announced or sent.',
      columns: ['map_id', 'label', 'frame_id', 'data_hash', 'is_update', ...gridColumns],
      where: { column: 'is_costmap', isSet: false },
    },
    {
      name: 'costmaps',
      about: 'Obstacle costs around robots, as 8-bit grey: 0 to 254 is a cost of 0 to 100, and 255 is unknown.',
      columns: gridColumns,
      where: { column: 'is_costmap', isSet: true },
    },
  ],
})
