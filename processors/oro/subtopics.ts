import * as messages from '../../proto/oro/messages.ts'
import { FROM_ROBOT, TO_ROBOT } from '../../proto/oro/topics.ts'
import { otherMessages } from '../../proto/records/tables/undecoded.ts'
import { row, rows } from '../decoder.ts'
import { commandFormats } from './commands.ts'
import { customFormat, eventsFormat } from './custom.ts'
import { decodeDatabag, decodeLogFiles, decodeRosbag, decodeRosout } from './files.ts'
import { decodeAlert, decodeDiagnostics, decodeDiagnosticsStatus, decodeMonitor, decodeSystemStats } from './health.ts'
import { decodeLaserConfig } from './lasers.ts'
import { decodeModuleOptions, decodeModuleState, decodeRobotRequest } from './modules.ts'
import { decodePaths } from './paths.ts'
import { type Format, protobuf, text } from './payloads.ts'
import { decodeCameraFrame, decodeCostmap, decodeMap } from './pictures.ts'
import { decodeGpsFix, decodeOdometry, decodePoseAndLasers, decodePoses } from './poses.ts'
import { decodeState } from './presence.ts'
import { decodeEcho, decodeScriptStatus } from './replies.ts'

/** One subtopic of `r/<robot>/`. This list picks the decoders and is the source of the topic reference. */
export interface Subtopic {
  readonly name: string
  readonly direction: 'from robot' | 'to robot'
  readonly format: Format
  readonly views: readonly string[]
  /** It may be as large as any payload. */
  readonly holdsFile?: boolean
  /** An empty payload is a message here. Elsewhere it erases a retained one. */
  readonly emptyIsData?: boolean
}

export const LASER_CONFIG = `${FROM_ROBOT.laserConfig}/{laser}`

function fromRobot(name: string, format: Format, views: string[], traits: Partial<Subtopic> = {}): Subtopic {
  return { name, direction: 'from robot', format, views, ...traits }
}

const holdsFile = { holdsFile: true }
const customViews = ['key_values', 'task_events', 'images', 'text_files']
const alertFormat = protobuf(messages.AlertMessage, decodeAlert)

/** Agents publish here only to erase what older ones retained. */
const obsoleteFormat: Format = {
  name: 'empty',
  decode: (payload, _address, topic) => rows([row(otherMessages, { topic, payload }, null)]),
}

/** The cancel command, and a teleop stop whose fields are all zero. */
const EMPTY_COMMANDS = new Set<string>([TO_ROBOT.cancelNavigation, TO_ROBOT.teleopGo])

export const subtopics: readonly Subtopic[] = [
  fromRobot(FROM_ROBOT.state, text(decodeState), ['device_events']),
  fromRobot(FROM_ROBOT.poseAndLasers, protobuf(messages.LocationAndPoseMessage, decodePoseAndLasers), [
    'poses',
    'laser_scans',
  ]),
  fromRobot(FROM_ROBOT.pose, protobuf(messages.PoseMessage, decodePoses), ['poses']),
  fromRobot(LASER_CONFIG, text(decodeLaserConfig), ['laser_configs']),
  fromRobot(FROM_ROBOT.laserConfig, obsoleteFormat, ['other_messages']),
  fromRobot(FROM_ROBOT.path, protobuf(messages.PathDataMessage, decodePaths), ['paths']),
  fromRobot(FROM_ROBOT.map, protobuf(messages.MapMessage, decodeMap), ['maps'], holdsFile),
  fromRobot(FROM_ROBOT.costmap, protobuf(messages.MapMessage, decodeCostmap), ['costmaps'], holdsFile),
  fromRobot(FROM_ROBOT.gpsFix, protobuf(messages.GpsFixMessage, decodeGpsFix), ['gps_fixes']),
  // A reset zeroes every field, which leaves no bytes.
  fromRobot(FROM_ROBOT.odometry, protobuf(messages.OdometryDataMessage, decodeOdometry), ['odometry'], {
    emptyIsData: true,
  }),
  fromRobot(FROM_ROBOT.systemStats, protobuf(messages.SystemStatsMessage, decodeSystemStats), ['system_stats']),
  fromRobot(FROM_ROBOT.custom, customFormat, customViews, holdsFile),
  fromRobot(FROM_ROBOT.events, eventsFormat, customViews),
  fromRobot(FROM_ROBOT.diagnostics, protobuf(messages.RosDiagnosticsMessage, decodeDiagnostics), ['diagnostics']),
  fromRobot(FROM_ROBOT.diagnosticsStatus, protobuf(messages.RosDiagnosticsStatusMessage, decodeDiagnosticsStatus), [
    'diagnostics_status',
  ]),
  fromRobot(FROM_ROBOT.alerts, alertFormat, ['alarms']),
  fromRobot('alert/out', alertFormat, ['alarms']),
  fromRobot(FROM_ROBOT.rosout, protobuf(messages.RosOutMessage, decodeRosout), ['logs']),
  fromRobot(FROM_ROBOT.monitor, protobuf(messages.RosMonitorMessage, decodeMonitor), ['ros_monitor']),
  fromRobot(FROM_ROBOT.camera, protobuf(messages.CameraMessage, decodeCameraFrame), ['images'], holdsFile),
  fromRobot(FROM_ROBOT.logFiles, protobuf(messages.RobotFilesUpdateMessage, decodeLogFiles), ['files']),
  fromRobot(FROM_ROBOT.rosbag, protobuf(messages.RosbagUpdateMessage, decodeRosbag), ['files']),
  fromRobot(FROM_ROBOT.databag, protobuf(messages.DatabagUpdateMessage, decodeDatabag), ['files']),
  fromRobot(FROM_ROBOT.moduleStates, { name: 'JSON', decode: decodeModuleState }, ['module_states']),
  fromRobot(FROM_ROBOT.moduleStateOptions, protobuf(messages.ModuleStateOptionsMessage, decodeModuleOptions), [
    'module_options',
  ]),
  fromRobot(FROM_ROBOT.outCommand, text(decodeRobotRequest), ['robot_requests']),
  fromRobot(FROM_ROBOT.echo, protobuf(messages.Echo, decodeEcho), ['command_events']),
  fromRobot(FROM_ROBOT.scriptStatus, protobuf(messages.CustomScriptStatusMessage, decodeScriptStatus), [
    'command_events',
  ]),
  ...Array.from(commandFormats, ([name, format]): Subtopic => {
    return { name, direction: 'to robot', format, views: ['command_events'], emptyIsData: EMPTY_COMMANDS.has(name) }
  }),
]
