"""The real ORO SDK as a robot that prints each command that its callback gets, and reports a result for it."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from inorbit_edge.robot import RobotSession

broker = {"hostname": "127.0.0.1", "port": int(sys.argv[1]), "username": "u", "password": "p", "robotApiKey": "k"}


class Config(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(broker).encode())


def on_command(name, args, options):
    print(json.dumps([name, args], default=list), flush=True)
    options["result_function"]("1" if args[0] == "broken.sh" else "0")


server = HTTPServer(("127.0.0.1", 0), Config)
threading.Thread(target=server.serve_forever, daemon=True).start()
endpoint = f"http://127.0.0.1:{server.server_port}"
robot = RobotSession("sdk", "sdk", api_key="k", endpoint=endpoint, rest_api_endpoint=endpoint, use_ssl=False)
robot.register_command_callback(on_command)
robot.connect()
sys.stdin.read()
