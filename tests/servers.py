"""Model servers for the tests, each a process of its own on the loopback."""

import re
import subprocess
import sys
import threading


class Served:
    """Runs `tfforensics serve` until the block ends. `log` is what it said while starting."""

    def __init__(self, folder, *options, port=0, env=None):
        command = [sys.executable, "-m", "tfforensics", "serve", "--models", folder, "--port", port]
        self.process = subprocess.Popen(
            [*map(str, [*command, *options])], stderr=subprocess.PIPE, text=True, env=env
        )
        self.log = ""
        while not (found := re.search(r"Serving at 127\.0\.0\.1:(\d+)", self.log)):
            line = self.process.stderr.readline()
            assert line, self.log
            self.log += line
        self.port, self.address = int(found[1]), f"localhost:{found[1]}"
        self._drain = threading.Thread(target=self.process.stderr.read)
        self._drain.start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.terminate()
        self.process.wait()
        self._drain.join()
        self.process.stderr.close()


STAND_IN = """
# Takes tensorflow_model_server's flags, and serves the listed models on the socket that they name.
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from google.protobuf import text_format
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig
from tfforensics.serving import embedded

flags = dict(each.removeprefix("--").split("=", 1) for each in sys.argv[1:])
assert flags["port"] == "0" and "rest_api_port" not in flags
config = text_format.Parse(Path(flags["model_config_file"]).read_text(), ModelServerConfig())
service = embedded._Service(Path(config.model_config_list.config[0].base_path).parent)
service.refresh()
server = grpc.server(ThreadPoolExecutor(2))
embedded.prediction_service.add_PredictionServiceServicer_to_server(service, server)
server.add_insecure_port("unix:" + flags["grpc_socket_path"])
server.start()
server.wait_for_termination()
"""
