"""The real ORO SDK as a robot that enrols, then publishes a pose and announces a map."""

import sys

from inorbit_edge.robot import RobotSession

endpoint, robot_id, key_name, key, map_file = sys.argv[1:]
robot = RobotSession(robot_id, robot_id, endpoint=endpoint, rest_api_endpoint=endpoint, use_ssl=False, **{key_name: key})
robot.connect()
robot.publish_pose(x=1.5, y=2.5, yaw=0.25)
robot.publish_map(map_file, map_id="hall", frame_id="map", x=0, y=0, resolution=0.05)
sys.stdin.read()
