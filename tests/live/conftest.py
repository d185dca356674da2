"""A scratch folder in which to run traipse against examples and servers. TRAIPSE names the binary."""

import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
TRAIPSE = Path(os.environ.get("TRAIPSE", ROOT / "target" / "debug" / "traipse")).resolve()


class Project:
    def __init__(self, folder):
        self.folder, self.servers = folder, []
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], "/usr/sbin"])
        self.env = os.environ | {"PYTHONPATH": str(ROOT / "adapters" / "python"), "PATH": path}
        (folder / "node_modules").symlink_to(HERE / "node_modules")

    def copy(self, example):
        ignored = shutil.ignore_patterns("node_modules", "__pycache__")
        shutil.copytree(ROOT / "examples" / example, self.folder, dirs_exist_ok=True, ignore=ignored)

    def write(self, name, content):
        (self.folder / name).write_text(content if isinstance(content, str) else json.dumps(content))

    def read(self, name):
        return (self.folder / name).read_text()

    def change(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new, 1))

    def start(self, variable, command, config=None):
        """Starts a server on a free port, which replaces PORT in the command and in the file `server.conf`."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.env[variable] = f"http://127.0.0.1:{port}" if variable.endswith("URL") else str(port)
        if config:
            self.write("server.conf", config.replace("PORT", str(port)))
        words = shlex.split(command.replace("PORT", str(port)))
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.servers.append(subprocess.Popen(words, cwd=self.folder, env=self.env, **quiet))
        deadline = time.monotonic() + 30
        while True:
            try:
                socket.create_connection(("127.0.0.1", port)).close()
                return self.env[variable]
            except OSError:
                assert self.servers[-1].poll() is None and time.monotonic() < deadline, f"{command} did not start"
                time.sleep(0.02)

    def call(self, command):
        words = [str(TRAIPSE) if word == "traipse" else word for word in shlex.split(command)]
        return subprocess.run(
            words, cwd=self.folder, env=self.env, capture_output=True, text=True, timeout=300, check=False
        )

    def succeed(self, command):
        done = self.call(command)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def run(self, arguments):
        """The results of a run that did its job."""
        done = self.call(f"traipse run {arguments} --format json")
        assert done.returncode in (0, 1), done.stdout + done.stderr
        results = json.loads(done.stdout)
        assert done.returncode == bool(results["failures"])
        return results

    def passes(self, model, command, options=""):
        """Asserts that a run covers every transition without a failure, and that `monitor` accepts its log."""
        results = self.run(f"{model} --command '{command}' --log log.jsonl {options}")
        assert (results["failures"], results["missed"]) == ([], [])
        assert len(results["covered"]) == results["transitions"]
        self.succeed(f"traipse monitor log.jsonl --model {model}")

    def reproductions(self, model, command, options=""):
        failures = self.run(f"{model} --command '{command}' {options}")["failures"]
        return sorted(" ".join(step["transition"] for step in failure["steps"]) for failure in failures)


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    yield project
    for server in project.servers:
        server.terminate()
        server.wait()
