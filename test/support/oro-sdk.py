"""Drives the real InOrbit SDK against the broker at HOST PORT, and prints what a test needs to know as JSON."""

import json
import os
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import paho.mqtt.publish as mqtt
from inorbit_edge import inorbit_pb2 as pb
from inorbit_edge.missions import Mission
from inorbit_edge.robot import LaserConfig, RobotSession
from PIL import Image

HOST, PORT, API_KEY = sys.argv[1], int(sys.argv[2]), sys.argv[3]
T = 1_700_000_000_000
INF = float("inf")

# The SDK would send everything through a proxy that the environment names.
for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
    del os.environ[name]


class Config(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        config = {"hostname": HOST, "port": PORT, "username": "u", "password": "p", "robotApiKey": API_KEY}
        self.wfile.write(json.dumps(config).encode())


config_server = HTTPServer(("127.0.0.1", 0), Config)
threading.Thread(target=config_server.serve_forever, daemon=True).start()


def connect(robot_id):
    # Both endpoints default to InOrbit's cloud.
    url = f"http://127.0.0.1:{config_server.server_port}"
    session = RobotSession(robot_id, "host-1", "app-key", endpoint=url, rest_api_endpoint=url, use_ssl=False)
    session.connect()
    return session


def wait_for(condition):
    deadline = time.time() + 60
    while not condition():
        if time.time() > deadline:
            raise TimeoutError()
        time.sleep(0.02)


received = []


def on_command(name, args, options):
    if name == "customCommand":
        options["progress_function"]("half way")
        options["result_function"]("3", "blocked", "out", "err")
    elif name != "message":
        options["result_function"]("0")
    received.append(name)


def flush():
    """Returns once the broker has all that the robot sent before. The message itself gives no row."""
    robot.publish("r/sdk/ros/loc/config", "", qos=1).wait_for_publish(60)


def send(subtopic, payload):
    data = payload if isinstance(payload, str) else payload.SerializeToString()
    mqtt.single(f"r/sdk/{subtopic}", data, qos=1, hostname=HOST, port=PORT)


def command(subtopic, payload):
    count = len(received)
    send(subtopic, payload)
    wait_for(lambda: len(received) > count)
    flush()


def program(step):
    return {"label": "Patrol", "steps": [{"label": "only", **step}]}


robot = connect("sdk")
robot.register_command_callback(on_command)
flush()

# The SDK waits five seconds before each step, so the missions run beside the rest.
completes = program({"type": "SetData", "data": {"boxes": 2}})
command("custom_command/ros", pb.CustomCommandRosMessage(ts=T, cmd=f"inorbit_run_mission done {json.dumps(completes)}"))
aborted = Mission("aborted", program({"type": "WaitEvent", "event": "never", "timeoutMs": 0}), robot)
cancelled = Mission("cancelled", program({"type": "WaitSeconds", "seconds": 60}), robot)
missions = [threading.Thread(target=mission.execute) for mission in (aborted, cancelled)]
for thread in missions:
    thread.start()
wait_for(lambda: cancelled.current_step is not None)
cancelled.cancel()

robot.publish_pose(1.5, -2.25, 0.5, frame_id="floor 2", ts=T)
robot.publish_system_stats(cpu_load_percentage=0.25, ram_usage_percentage=0.5, hdd_usage_percentage=0.75, ts=T)
robot.publish_odometry(T - 60_000, T, 12.5, 3, linear_speed=0.5, angular_speed=-0.25)
robot.publish_path([(0, 0), (1, 2.5)], path_id="global", ts=T)
robot.publish_camera_frame("front", b"\xff\xd8\x00\x80", 2, 1, T)
robot.publish_key_values(
    {"battery": 0.5, "mode": 'é"x', "code": "42", "docked": True, "none": None, "nan": float("nan"), "big": 2**53 + 1}
)
robot.publish_key_values({"object": {"k": [1]}}, custom_field="1", is_event=True)
robot.register_lasers([LaserConfig(0.1, 0, 0, (-1.5, 1.5), (0.00005, 12000), 4), LaserConfig(0, 0, 3, (0, 1), (0, 9), 2)])
robot.publish_lasers(3, 4, 0, [[1.5, INF, INF, 0.25], [INF, 2]], ts=T + 1)

with tempfile.TemporaryDirectory() as folder:
    file = os.path.join(folder, "map.png")
    Image.new("L", (4, 3), 200).save(file)
    robot.publish_map(file, map_id="hall", x=-1, y=2, resolution=0.25, ts=T)
    png, data_hash, _ = robot.map_files["hall"].get_image_data()
    send("ros/loc/mapreq", pb.MapRequest(label="hall", data_hash=data_hash))
    send("in_cmd", "7|")
    command("ros/loc/nav_goal", f"8|{T}|1.5|2|0.25")

# The server has restarted, and its counter with it.
command("ros/loc/set_pose", f"8|{T + 1}|0.5|0|0")
script = pb.CustomScriptCommandMessage(ts=T, file_name="dock.sh", arg_options=["-f"], run=True, execution_id="aB3xYz")
command("custom_command/script/command", script)

connect("sdk-lost")
for thread in missions:
    thread.join()
robot.missions_module.executor.wait_until_idle(60)
robot.publish_laser(5, 6, 0, [INF, INF, INF, 1], ts=T + 2)
robot.publish_status(False)
robot.publish_status(True)
robot.disconnect()

schema = {
    name: {
        field.name: [field.number, field.type, field.message_type and field.message_type.name]
        for field in message.fields
    }
    for name, message in pb.DESCRIPTOR.message_types_by_name.items()
}
print(json.dumps({"png": png.hex(), "dataHash": data_hash, "schema": schema}), flush=True)
# With no goodbye, so that the broker sends the last will of `sdk-lost`.
os._exit(0)
