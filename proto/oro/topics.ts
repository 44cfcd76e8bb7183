/** Subtopics of `r/<robot>/` that robots publish. */
export const FROM_ROBOT = {
  state: 'state',
  outCommand: 'out_cmd',
  echo: 'echo',
  systemStats: 'system/stats',
  custom: 'custom',
  events: 'events',
  scriptStatus: 'custom_command/script/status',
  poseAndLasers: 'ros/loc/data2',
  pose: 'ros/loc/pose',
  /** Followed by `/<laser>`. */
  laserConfig: 'ros/loc/config',
  path: 'ros/loc/path',
  map: 'ros/loc/map2',
  costmap: 'ros/loc/costmap',
  gpsFix: 'ros/loc/gps/fix',
  odometry: 'ros/odometry/data',
  diagnostics: 'ros/diagnostics2',
  diagnosticsStatus: 'ros/diagnostics/status',
  logFiles: 'logfiles_update',
  alerts: 'alerts/out',
  rosout: 'ros/rosout2',
  monitor: 'ros/monitor/update',
  camera: 'ros/camera2',
  rosbag: 'ros/rosbag/update',
  databag: 'ros/databag/update',
  moduleStates: 'modules/states',
  moduleStateOptions: 'modules/state_options',
} as const

/** Subtopics of `r/<robot>/` that the cloud publishes. */
export const TO_ROBOT = {
  inCommand: 'in_cmd',
  navGoal: 'ros/loc/nav_goal',
  setPose: 'ros/loc/set_pose',
  teleopStep: 'ros/teleop/step',
  teleopGo: 'ros/teleop/go',
  goalPath: 'ros/nav/goal_path',
  cancelNavigation: 'ros/nav/goal_to_current_pose',
  mapRequest: 'ros/loc/mapreq',
  script: 'custom_command/script/command',
  rosCommand: 'custom_command/ros',
  setModuleState: 'modules/set_state',
  getModuleStateOptions: 'modules/get_state_options',
  uploadRosbag: 'ros/rosbag/upload',
  uploadDatabag: 'ros/databag/upload',
} as const

export function robotTopic(robotId: string, subtopic: string): string {
  return `r/${robotId}/${subtopic}`
}

const ROBOT_TOPIC = /^r\/([^/]+)\/(.+)$/s

/** Undefined for a topic that names no robot or no subtopic. */
export function parseRobotTopic(topic: string): { robotId: string; subtopic: string } | undefined {
  const [, robotId, subtopic] = ROBOT_TOPIC.exec(topic) ?? []
  return robotId && subtopic ? { robotId, subtopic } : undefined
}
