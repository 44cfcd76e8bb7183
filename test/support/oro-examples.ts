// A payload for every ORO topic, and the rows that it must give, by view.
import { deflateSync } from 'node:zlib'
import * as pb from '../../proto/oro/messages.ts'

export const T = 1_700_000_000_000
const INF = Number.POSITIVE_INFINITY
const hex = (digits: string) => Buffer.from(digits, 'hex')
const text = (words: string) => Buffer.from(words)

/** Not UTF-8, as no image is. */
export const PICTURE = hex('89504e470d0a1a0a00ff80fe')

/** `time` is the row's `device_ts`. */
export type Example = { subtopic: string; payload: Buffer; rows: Record<string, Record<string, unknown>[]> }

/** The first six were captured from the Python SDK, and the last two built with its schema. */
export const capturedExamples: Example[] = [
  {
    subtopic: 'ros/loc/data2',
    payload: hex(
      '0880d095ffbc31150000c03f1d000010c0250000003f2a1a0a013012150a050002030102120c0000c03f000000400000803e32036d6170',
    ),
    rows: {
      poses: [{ time: T, stream: 'data2', x: 1.5, y: -2.25, yaw: 0.5, frame_id: 'map' }],
      laser_scans: [{ time: T, laser: '0', ranges: [1.5, 2, INF, INF, INF, 0.25, INF, INF], x: 1.5, frame_id: 'map' }],
    },
  },
  {
    subtopic: 'ros/odometry/data',
    payload: hex('08a0fb91ffbc311080d095ffbc311d0000484125000040402d0000003f35000080be3801'),
    rows: {
      odometry: [
        {
          time: T,
          started_at: T - 60_000,
          linear_distance: 12.5,
          angular_distance: 3,
          linear_speed: 0.5,
          angular_speed: -0.25,
          is_reset: false,
        },
      ],
    },
  },
  {
    subtopic: 'system/stats',
    payload: hex('0880d095ffbc311d0000803e4d0000403f8d010000003f'),
    rows: { system_stats: [{ time: T, cpu_load: 0.25, disk_usage: 0.75, ram_usage: 0.5 }] },
  },
  {
    subtopic: 'custom',
    payload: hex('0a013012200a0e0a07626174746572791203302e350a0e0a046d6f64651206226175746f22'),
    rows: {
      key_values: [
        { time: null, source: '0', key: 'battery', value: '0.5', number: 0.5, is_event: false },
        { time: null, source: '0', key: 'mode', value: 'auto', number: null, raw_value: '"auto"', is_event: false },
      ],
    },
  },
  {
    subtopic: 'ros/loc/path',
    payload: hex('1080d095ffbc311a1d0a000a0a0d0000803f15000000401080d095ffbc311a013022036d6170'),
    rows: { paths: [{ time: T, path_id: '0', frame_id: 'map', xs: [0, 1], ys: [0, 2] }] },
  },
  {
    subtopic: 'ros/loc/map2',
    payload: hex('080410043dcdcc4c3d4080d095ffbc314a036d617050d1dfd09e095a036d617062036d61707002'),
    rows: {
      maps: [
        {
          time: T,
          width: 4,
          height: 4,
          resolution: Math.fround(0.05),
          map_id: 'map',
          label: 'map',
          frame_id: 'map',
          data_hash: 2480156625,
          format_version: 2,
          png: text(''),
        },
      ],
    },
  },
  {
    subtopic: 'ros/loc/path',
    payload: hex(
      '1080d095ffbc311a351080d095ffbc311a013022036d6170280132220a0e0d00002040100e1a05ff027f8004120e0d0000204110141a0500e604e5041808',
    ),
    rows: { paths: [{ time: T, path_id: '0', xs: [1, 2, 4.5], ys: [10, 10.2998046875, 9.7001953125] }] },
  },
  {
    subtopic: 'ros/loc/pose',
    payload: hex('0a250880d095ffbc311500584d451d0058d0c4250000003f2a036d617035000426483d805aa249'),
    rows: { poses: [{ time: T, stream: 'pose', x: 173285.5, y: 1328333.25, yaw: 0.5, frame_id: 'map' }] },
  },
]

const alert = pb.AlertMessage.encode({
  ts: T,
  component_id: 'RosDiag:motor',
  status: 'new',
  level: '2',
  name: 'motor',
  message: 'too "hot"',
})
const alarms = [
  {
    time: T,
    code: 'motor',
    level: '2',
    status: 'new',
    component: 'RosDiag:motor',
    message: 'too "hot"',
    payload: `{"ts":${T},"component_id":"RosDiag:motor","status":"new","level":"2","name":"motor","message":"too \\"hot\\""}`,
  },
]
const bag = {
  name: 'a.bag',
  stored_in_robot: true,
  uploading_to_cloud: true,
  start_ts: T,
  end_ts: T + 5,
  size_kb: 7,
  topics: ['/scan'],
  properties: { ['__proto__']: 'p' },
}
const bagRow = {
  time: null,
  name: 'a.bag',
  on_robot: true,
  uploading: true,
  size_kib: 7,
  started_at: T,
  ended_at: T + 5,
  topics: ['/scan'],
  properties: { ['__proto__']: 'p' },
}
const mission = `{"missionId": "m-1", "inProgress": false, "state": "Completed", "label": "Patrol", "startTs": ${T}, "data": {"n": 9007199254740993}, "status": "OK", "tasks": [], "endTs": ${T + 9000}, "completedPercent": 1.0}`

const robotExamples: Example[] = [
  {
    subtopic: 'state',
    payload: text('1|example-api-key|3.2.0.edgesdk_py|bot|one'),
    rows: { device_events: [{ time: null, kind: 'online', sw_version: '3.2.0.edgesdk_py', hostname: 'bot|one' }] },
  },
  {
    subtopic: 'ros/loc/data2',
    payload: pb.LocationAndPoseMessage.encode({
      ts: T,
      pos_x: Number.NaN,
      pos_y: 0.25,
      offset_y: 1330000,
      yaw: -INF,
      lasers: [
        { name: '0', ranges: { runs: [2, 3], values: [Number.NaN, -INF, 0] } },
        { name: '1', ranges: { runs: [0] } },
      ],
    }),
    rows: {
      poses: [{ x: Number.NaN, y: 1330000.25, yaw: -INF }],
      laser_scans: [
        { laser: '0', ranges: [INF, INF, Number.NaN, -INF, 0] },
        { laser: '1', ranges: [] },
      ],
    },
  },
  {
    subtopic: 'ros/loc/config/0',
    payload: text('1700000000|0.1|0|-0|-1.5708|1.5708|5e-05|inf|8'),
    rows: {
      laser_configs: [
        {
          time: T,
          laser: '0',
          x: 0.1,
          angle_min: -1.5708,
          angle_max: 1.5708,
          range_min: 0.00005,
          range_max: INF,
          beam_count: 8,
        },
      ],
    },
  },
  { subtopic: 'ros/loc/config', payload: text('old'), rows: { other_messages: [{ payload: text('old') }] } },
  {
    subtopic: 'ros/loc/map2',
    payload: pb.MapMessage.encode({
      ts: T,
      label: 'hall',
      width: 2 ** 32 - 1,
      pixels: PICTURE,
      x: -1.5,
      data_hash: '-9007199254740993',
    }),
    rows: {
      maps: [
        { map_id: 'hall', width: 2 ** 32 - 1, png: PICTURE, x: -1.5, data_hash: -9007199254740993n, format_version: 1 },
      ],
    },
  },
  {
    subtopic: 'ros/loc/costmap',
    payload: pb.MapMessage.encode({ ts: T, width: 3, height: 2, theta: 0.5, pixels: PICTURE }),
    rows: { costmaps: [{ time: T, width: 3, height: 2, theta: 0.5, png: PICTURE }] },
  },
  {
    subtopic: 'ros/loc/gps/fix',
    payload: pb.GpsFixMessage.encode({
      ts: T,
      latitude: -34.603722123,
      longitude: 58.5,
      altitude: 25,
      has_bearing: true,
      accuracy_meters: 3,
    }),
    rows: {
      gps_fixes: [{ time: T, latitude: -34.603722123, longitude: 58.5, altitude: 25, bearing: 0, accuracy: null }],
    },
  },
  {
    subtopic: 'ros/odometry/data',
    payload: text(''),
    rows: { odometry: [{ time: null, started_at: null, linear_distance: 0, linear_speed: null, is_reset: true }] },
  },
  {
    subtopic: 'system/stats',
    payload: pb.SystemStatsMessage.encode({
      timestamp: T,
      elapsed_seconds: 10,
      cpu_load_percentage: Number.NaN,
      total_tx: '9223372036854775807',
      total_rx: 2,
      inorbit_tx: 3,
      inorbit_rx: 4,
      mqtt_tx: 5,
      mqtt_rx: 6,
      inorbit_hdd_usage_mb: 7,
      inorbit_hdd_usage_percentage: 0.125,
      optional_disks_data: [
        { volume_id: '/data', usage_percentage: 0.5 },
        { volume_id: '__proto__', usage_percentage: 1 },
      ],
      optional_network_interfaces_data: [{ interface_id: 'wlan0', tx: '9007199254740993', rx: 9 }],
    }),
    rows: {
      system_stats: [
        {
          cpu_load: Number.NaN,
          elapsed_seconds: 10,
          tx_bytes: 2n ** 63n - 1n,
          rx_bytes: 2,
          agent_tx_bytes: 3,
          agent_rx_bytes: 4,
          mqtt_tx_bytes: 5,
          mqtt_rx_bytes: 6,
          agent_disk_mib: 7,
          agent_disk_usage: 0.125,
          usage_by_disk: { '/data': 0.5, ['__proto__']: 1 },
          tx_bytes_by_interface: { wlan0: 9007199254740993n },
          rx_bytes_by_interface: { wlan0: 9 },
        },
      ],
    },
  },
  {
    subtopic: 'custom',
    payload: pb.CustomDataMessage.encode({
      key_value_payload: { pairs: [{ key: 'mission_tracking', value: mission }] },
    }),
    rows: {
      key_values: [{ key: 'mission_tracking', value_type: 'json', value: mission }],
      task_events: [
        {
          time: T + 9000,
          task_id: 'm-1',
          task_type: 'Patrol',
          status: 'completed',
          progress_percent: 100,
          started_at: T,
          result: '{"n": 9007199254740993}',
          payload: mission,
        },
      ],
    },
  },
  {
    subtopic: 'custom',
    payload: pb.CustomDataMessage.encode({ ts: T, custom_field: 'dock', image_payload: PICTURE }),
    rows: { images: [{ time: T, kind: 'custom', source: 'dock', width: null, image: PICTURE }] },
  },
  {
    subtopic: 'custom',
    payload: pb.CustomDataMessage.encode({
      ts: T,
      custom_field: '1',
      text_file_payload_2: { data: deflateSync('año'), blob_offset: 96, blob_size: 4, total_file_size: 100 },
    }),
    rows: { text_files: [{ time: T, source: '1', content: text('año'), offset_bytes: 96, file_bytes: 100 }] },
  },
  {
    subtopic: 'custom',
    payload: pb.CustomDataMessage.encode({ text_file_payload: text('plain') }),
    rows: { text_files: [{ content: text('plain'), offset_bytes: null }] },
  },
  {
    subtopic: 'custom',
    payload: pb.CustomDataMessage.encode({
      ts: T,
      diagnostics_payload: { label: 'Motor heat', key: 'temp', value: '41.5' },
    }),
    rows: { key_values: [{ time: T, label: 'Motor heat', key: 'temp', number: 41.5 }] },
  },
  {
    subtopic: 'events',
    payload: pb.CustomDataMessage.encode({
      ts: T + 2,
      key_value_payload: {
        pairs: [
          { key: '__proto__', value: 'True', ts: T },
          { key: '__proto__', value: 'True', ts: T },
          { key: `门 '%"`, value: 'NaN' },
        ],
      },
    }),
    rows: {
      key_values: [
        { time: T, key: '__proto__', boolean: true, is_event: true },
        { time: T, key: '__proto__', boolean: true, is_event: true },
        { time: T + 2, key: `门 '%"`, number: Number.NaN, is_event: true },
      ],
    },
  },
  {
    subtopic: 'ros/diagnostics2',
    payload: pb.RosDiagnosticsMessage.encode({
      ts: T,
      fields: [
        { name: 'lidar', msg: 'fine' },
        {
          name: 'motor',
          level: 2,
          has_level: true,
          msg: 'hot',
          key_values: [
            { key: '__proto__', value: 'a' },
            { key: 'fault', value: 'E1' },
            { key: 'fault', value: 'E2' },
          ],
        },
      ],
    }),
    rows: {
      diagnostics: [
        { time: T, component: 'lidar', level: 0, level_name: 'ok', message: 'fine', details: {} },
        {
          time: T,
          component: 'motor',
          level: 2,
          level_name: 'error',
          details: { ['__proto__']: 'a', fault: 'E1\nE2' },
        },
      ],
    },
  },
  {
    subtopic: 'ros/diagnostics/status',
    payload: pb.RosDiagnosticsStatusMessage.encode({ ts: T, has_status: true }),
    rows: { diagnostics_status: [{ time: T, level: 0, level_name: 'ok' }] },
  },
  {
    subtopic: 'ros/diagnostics/status',
    payload: pb.RosDiagnosticsStatusMessage.encode({ ts: T }),
    rows: { diagnostics_status: [{ level: null, level_name: '' }] },
  },
  { subtopic: 'alerts/out', payload: alert, rows: { alarms } },
  { subtopic: 'alert/out', payload: alert, rows: { alarms } },
  {
    subtopic: 'ros/rosout2',
    payload: pb.RosOutMessage.encode({
      ts: T,
      log: deflateSync('started\nno map [12 times]\n'),
      has_skipped_msgs: true,
    }),
    rows: {
      logs: [
        { time: T, source: 'rosout', line: 1, message: 'started', repeats: 1, lines_skipped: false },
        { time: T, line: 2, message: 'no map', repeats: 12, lines_skipped: true },
      ],
    },
  },
  {
    subtopic: 'ros/monitor/update',
    payload: pb.RosMonitorMessage.encode({
      ts: T,
      master_status: 1,
      topics_update: [{ name: '/scan', has_rate: true, rate: 12500 }, { name: '/map' }],
      params_update: [{ name: '/speed', value: '0.5' }],
      nodes_update: [{ name: '/amcl', has_ping_response: true }],
      services_update: [{ name: '/dock' }],
    }),
    rows: {
      ros_monitor: [
        { time: T, kind: 'master', is_up: true },
        { kind: 'topic', name: '/scan', rate_hz: 12.5 },
        { kind: 'topic', name: '/map', rate_hz: null },
        { kind: 'param', name: '/speed', value: '0.5' },
        { kind: 'node', name: '/amcl', is_up: false },
        { kind: 'service', name: '/dock', is_up: null },
      ],
    },
  },
  {
    subtopic: 'ros/camera2',
    payload: pb.CameraMessage.encode({ ts: T, camera_id: '/front', width: 320, height: 240, image: PICTURE }),
    rows: { images: [{ time: T, kind: 'camera', source: '/front', width: 320, height: 240, image: PICTURE }] },
  },
  {
    subtopic: 'logfiles_update',
    payload: pb.RobotFilesUpdateMessage.encode({
      ts: T,
      artifacts: [
        {
          name: 'agent.log',
          stored_in_robot: true,
          ts: T - 1,
          size: 12,
          type: 'log',
          url: 'https://files.test/agent.log?sig=example-api-key',
        },
      ],
    }),
    rows: {
      files: [
        {
          time: T,
          kind: 'log',
          name: 'agent.log',
          on_robot: true,
          uploading: false,
          size_kib: 12,
          modified_at: T - 1,
          url: 'https://files.test/agent.log?***',
        },
      ],
    },
  },
  {
    subtopic: 'ros/rosbag/update',
    payload: pb.RosbagUpdateMessage.encode({ ...bag, ts: T }),
    rows: { files: [{ ...bagRow, kind: 'rosbag' }] },
  },
  {
    subtopic: 'ros/databag/update',
    payload: pb.DatabagUpdateMessage.encode(bag),
    rows: { files: [{ ...bagRow, kind: 'databag' }] },
  },
  {
    subtopic: 'modules/states',
    payload: text('{"module_name":"RosPoseAgentlet","runlevel":0}'),
    rows: {
      module_states: [
        {
          module: 'RosPoseAgentlet',
          loaded: null,
          runlevel: 0,
          payload: '{"module_name":"RosPoseAgentlet","runlevel":0}',
        },
      ],
    },
  },
  {
    subtopic: 'modules/state_options',
    payload: pb.ModuleStateOptionsMessage.encode({
      module_name: 'Map',
      state_options: [{ state_name: 'topic', values: ['/a', '/b'] }],
    }),
    rows: { module_options: [{ module: 'Map', setting: 'topic', options: ['/a', '/b'] }] },
  },
  {
    subtopic: 'out_cmd',
    payload: text('resend_modules|a'),
    rows: { robot_requests: [{ request: 'resend_modules', arguments: ['a'] }] },
  },
  {
    subtopic: 'echo',
    payload: pb.Echo.encode({
      time_stamp: T + 40,
      topic: 'r/bot/ros/loc/nav_goal',
      string_payload: `8|${T}|1.5|2|0.25`,
    }),
    rows: {
      command_events: [{ time: T + 40, command_id: `nav_goal:8:${T}`, command_type: 'nav_goal', status: 'accepted' }],
    },
  },
  {
    subtopic: 'custom_command/script/status',
    payload: pb.CustomScriptStatusMessage.encode({
      ts: T,
      file_name: 'dock.sh -f',
      execution_id: 'aB3xYz',
      execution_status: 'aborted',
      return_code: '2',
      stderr: 'no',
      execution_status_details: 'blocked',
    }),
    rows: {
      command_events: [
        {
          time: T,
          command_id: 'aB3xYz',
          status: 'failed',
          error_code: '2',
          message: 'blocked',
          data: '{"file_name":"dock.sh -f","execution_id":"aB3xYz","execution_status":"aborted","return_code":"2","stdout":"","stderr":"no"}',
        },
      ],
    },
  },
]

function command(subtopic: string, payload: Buffer, command_type: string, params: string, more = {}): Example {
  return { subtopic, payload, rows: { command_events: [{ status: 'sent', command_type, params, ...more }] } }
}

export const commandExamples: Example[] = [
  command('in_cmd', text('41|'), 'ping', '{"seq":"41"}', { time: null, payload: '41|' }),
  command(
    'in_cmd',
    text('load_module|RosImageAgentlet|5'),
    'load_module',
    '{"module_name":"RosImageAgentlet","runlevel":5}',
  ),
  command('in_cmd', text('restart'), 'restart', '{}'),
  command('ros/loc/nav_goal', text(`8|${T}|1.5|2|0.25`), 'nav_goal', '{"x":1.5,"y":2,"theta":0.25}', {
    command_id: `nav_goal:8:${T}`,
    time: T,
  }),
  command('ros/loc/set_pose', text(`9|${T}|-1|0|1e-7`), 'set_pose', '{"x":-1,"y":0,"theta":1e-7}'),
  command('ros/teleop/step', text(`10|${T}|-1`), 'teleop_step', '{"direction":-1}'),
  command(
    'ros/teleop/go',
    pb.TeleopGoCommand.encode({ ts_hint: T, linear_velocity: 0.5 }),
    'teleop_go',
    `{"ts_hint":${T},"linear_velocity":0.5,"angular_velocity":0}`,
  ),
  command(
    'ros/nav/goal_path',
    pb.Nav2DPathMessage.encode({ frame: 1, ts_hint: T, waypoints: [{ frame: 2, x: 1, y: 2, theta: 3 }] }),
    'goal_path',
    '{"frame":"map","waypoints":[{"x":1,"y":2,"theta":3}]}',
  ),
  command('ros/nav/goal_to_current_pose', text(''), 'cancel_navigation', '{}'),
  command(
    'ros/loc/mapreq',
    pb.MapRequest.encode({ label: 'hall', data_hash: '-9007199254740993' }),
    'map_request',
    '{"label":"hall","data_hash":-9007199254740993}',
  ),
  command(
    'custom_command/script/command',
    pb.CustomScriptCommandMessage.encode({
      ts: T,
      file_name: 'dock.sh',
      arg_options: ['-f'],
      run: true,
      execution_id: 'aB3xYz',
    }),
    'script',
    '{"file_name":"dock.sh","args":["-f"],"script_contents":"","run":true,"execution_id":"aB3xYz"}',
    { command_id: 'aB3xYz' },
  ),
  command(
    'custom_command/ros',
    pb.CustomCommandRosMessage.encode({ ts: T, cmd: 'inorbit_run_mission m-1 {}' }),
    'ros_message',
    '{"cmd":"inorbit_run_mission m-1 {}"}',
    { robot_task_id: 'm-1' },
  ),
  command('modules/set_state', text('{"module_name":"地图"}'), 'set_module_state', '{"module_name":"地图"}'),
  command('modules/get_state_options', text('{"state_name":"t"}'), 'get_module_options', '{"state_name":"t"}'),
  command('ros/rosbag/upload', text(`|${T}|a|b.bag`), 'upload_rosbag', '{"file_name":"a|b.bag"}', { time: T }),
  command('ros/databag/upload', text(`|${T}|c.bag`), 'upload_databag', '{"file_name":"c.bag"}'),
]

export const oroExamples = [...capturedExamples, ...robotExamples, ...commandExamples]
