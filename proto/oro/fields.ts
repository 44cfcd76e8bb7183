import type { Long } from 'protobufjs'

// The messages of the .proto files as protobufjs decodes them: a field that is absent has its zero value.

/** Decoding gives a `Long`. Encoding takes a number too. */
export type WireInt64 = number | Long

export interface SystemStatsMessage {
  timestamp: WireInt64
  elapsed_seconds: number
  cpu_load_percentage: number
  network_interface: string
  total_tx: WireInt64
  total_rx: WireInt64
  inorbit_tx: WireInt64
  inorbit_rx: WireInt64
  hdd_usage_percentage: number
  inorbit_hdd_usage_mb: number
  inorbit_hdd_usage_percentage: number
  optional_disks_data: DiskUsageMessage[]
  optional_network_interfaces_data: NetworkStatsMessage[]
  ram_usage_percentage: number
  mqtt_tx: WireInt64
  mqtt_rx: WireInt64
}

export interface DiskUsageMessage {
  volume_id: string
  usage_percentage: number
}

export interface NetworkStatsMessage {
  interface_id: string
  tx: WireInt64
  rx: WireInt64
}

export interface LocationAndPoseMessage {
  ts: WireInt64
  pos_x: number
  pos_y: number
  yaw: number
  lasers: LaserMessage[]
  frame_id: string
  offset_x: number
  offset_y: number
}

export interface PoseMessage {
  poses: PoseMessageData[]
}

export interface PoseMessageData {
  ts: WireInt64
  pos_x: number
  pos_y: number
  yaw: number
  frame_id: string
  offset_x: number
  offset_y: number
}

export interface LaserMessage {
  name: string
  ranges: FloatingPointList | null
}

export interface FloatingPointList {
  runs: number[]
  values: number[]
}

export interface OdometryDataMessage {
  ts_start: WireInt64
  ts: WireInt64
  linear_distance: number
  angular_distance: number
  linear_speed: number
  angular_speed: number
  speed_available: boolean
}

export interface PathDataMessage {
  points: PathPoint[]
  ts: WireInt64
  paths: RobotPath[]
}

export interface RobotPath {
  points: PathPoint[]
  ts: WireInt64
  path_id: string
  frame_id: string
  encoding_version: number
  encoded_points: DeltaIntPathPoints | null
}

export interface PathPoint {
  x: number
  y: number
}

export interface DeltaIntPathPoints {
  xs: DeltaIntArray | null
  ys: DeltaIntArray | null
  max_bits: number
}

export interface DeltaIntArray {
  anchor: number
  exponent: number
  deltas: number[]
  stats: Record<string, number>
}

export interface MapMessage {
  width: number
  height: number
  pixels: Buffer
  x: number
  y: number
  theta: number
  resolution: number
  ts: WireInt64
  label: string
  data_hash: WireInt64
  frame_id: string
  map_id: string
  is_update: boolean
  formatVersion: WireInt64
}

export interface MapRequest {
  label: string
  data_hash: WireInt64
}

export interface GpsFixMessage {
  ts: WireInt64
  latitude: number
  longitude: number
  altitude: number
  bearing: number
  has_bearing: boolean
  has_accuracy: boolean
  accuracy_meters: number
  frame_id: string
}

export interface CustomDataMessage {
  custom_field: string
  key_value_payload: KeyValuePairs | null
  image_payload: Buffer
  text_file_payload: Buffer
  diagnostics_payload: DiagnosticsMessage | null
  text_file_payload_2: TextFileMessage | null
  ts: WireInt64
  /** The member of the oneof that is set. */
  payload?: 'key_value_payload' | 'image_payload' | 'text_file_payload' | 'diagnostics_payload' | 'text_file_payload_2'
}

export interface KeyValuePairs {
  pairs: KeyValueCustomElement[]
}

export interface KeyValueCustomElement {
  key: string
  value: string
  ts: WireInt64
}

export interface DiagnosticsMessage {
  label: string
  key: string
  value: string
}

export interface TextFileMessage {
  data: Buffer
  blob_offset: number
  blob_size: number
  total_file_size: number
}

export interface RosDiagnosticsMessage {
  ts: WireInt64
  fields: RosDiagnosticsField[]
}

export interface RosDiagnosticsField {
  name: string
  level: number
  msg: string
  key_values: KeyValueMessage[]
  has_level: boolean
}

export interface KeyValueMessage {
  key: string
  value: string
}

export interface RosDiagnosticsStatusMessage {
  ts: WireInt64
  status: number
  has_status: boolean
}

export interface AlertMessage {
  ts: WireInt64
  component_id: string
  status: string
  level: string
  name: string
  message: string
}

export interface RosOutMessage {
  ts: WireInt64
  log: Buffer
  has_skipped_msgs: boolean
}

export interface RosMonitorMessage {
  ts: WireInt64
  master_status: number
  topics_update: TopicMonitorMessage[]
  params_update: ParamMonitorMessage[]
  nodes_update: NodeMonitorMessage[]
  services_update: ServiceMonitorMessage[]
}

export interface TopicMonitorMessage {
  name: string
  has_rate: boolean
  rate: number
}

export interface ParamMonitorMessage {
  name: string
  value: string
}

export interface NodeMonitorMessage {
  name: string
  has_ping_response: boolean
  pinged: boolean
}

export interface ServiceMonitorMessage {
  name: string
}

export interface CameraMessage {
  camera_id: string
  width: number
  height: number
  image: Buffer
  ts: WireInt64
}

export interface RobotFilesUpdateMessage {
  artifacts: RobotFileData[]
  ts: WireInt64
}

export interface RobotFileData {
  name: string
  stored_in_robot: boolean
  uploading_to_cloud: boolean
  url: string
  ts: WireInt64
  size: WireInt64
  type: string
}

export interface RosbagUpdateMessage {
  name: string
  stored_in_robot: boolean
  uploading_to_cloud: boolean
  url: string
  ts: WireInt64
  start_ts: WireInt64
  end_ts: WireInt64
  size_kb: number
  topics: string[]
  properties: Record<string, string>
}

export interface DatabagUpdateMessage {
  name: string
  stored_in_robot: boolean
  uploading_to_cloud: boolean
  url: string
  start_ts: WireInt64
  end_ts: WireInt64
  size_kb: number
  properties: Record<string, string>
  topics: string[]
}

export interface Echo {
  time_stamp: WireInt64
  topic: string
  string_payload: string
  byte_payload: Buffer
  /** The member of the oneof that is set. */
  payload?: 'string_payload' | 'byte_payload'
}

export interface CustomScriptCommandMessage {
  ts: WireInt64
  file_name: string
  arg_options: string[]
  script_contents: string
  run: boolean
  execution_id: string
}

export interface CustomScriptStatusMessage {
  ts: WireInt64
  file_name: string
  execution_status: string
  return_code: string
  stdout: string
  stderr: string
  execution_id: string
  execution_status_details: string
}

export interface CustomCommandRosMessage {
  ts: WireInt64
  cmd: string
}

export interface TeleopGoCommand {
  ts_hint: WireInt64
  linear_velocity: number
  angular_velocity: number
}

export interface Nav2DPathMessage {
  frame: number
  ts_hint: WireInt64
  waypoints: Nav2DWaypointMessage[]
}

export interface Nav2DWaypointMessage {
  frame: number
  x: number
  y: number
  theta: number
}

export interface ModuleStateOptionsMessage {
  module_name: string
  state_options: StateOptions[]
}

export interface StateOptions {
  state_name: string
  values: string[]
}
