"""Measures how fast one server hands out tasks and commits their results.

A stand-in worker answers each task at once, with copies of a real result that has
30 samples. It shares the machine with the server and a real broker, so the rates
are lower bounds. It sends either one message for a task's results or one for each.
The server plans every kernel in the first drive, so that one is reported apart.
"""
import contextlib
import importlib
import json
import pathlib
import re
import socket
import subprocess
import sys
import threading
import time
from typing import Any, Iterator

from google.protobuf import json_format

import harness

CAPACITY = 8
# What each drive shows, and whether each of its results has its own message.
DRIVES = (
    ("planning too, with a message for each task", False),
    ("a message for each task", False),
    ("a message for each result", True),
)


class StandIn:
    """Speaks just enough of the NATS protocol to be a worker."""

    def __init__(self, port: int, fleet: Any, presence: Any, finding: Any) -> None:
        self.fleet, self.presence, self.finding = fleet, presence, finding
        self.one_by_one = False
        self.tasks = 0
        self.lock = threading.Lock()
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.input = self.socket.makefile("rb")
        self.socket.sendall(b'CONNECT {"verbose": false}\r\nSUB inbox.* 1\r\n')
        threading.Thread(target=self.announce, daemon=True).start()

    def publish(self, subject: str, data: bytes = b"", reply: str = "") -> None:
        head = f"PUB {subject} {reply} {len(data)}\r\n".encode()
        with self.lock:
            self.socket.sendall(head + data + b"\r\n")

    def receive(self) -> tuple[str, bytes]:
        """The next message's reply subject and data."""
        while not (line := self.input.readline().decode()).startswith("MSG"):
            if not line:
                raise ConnectionError
            if line.startswith("PING"):
                with self.lock:
                    self.socket.sendall(b"PONG\r\n")
        words = line.split()
        return words[3], self.input.read(int(words[-1]) + 2)[:-2]

    def announce(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                self.publish("clharvest.presence", self.presence.SerializeToString())
                time.sleep(1)

    def queues(self) -> list[str]:
        self.publish("$JS.API.CONSUMER.NAMES.tasks", reply="inbox.names")
        return list(json.loads(self.receive()[1]).get("consumers") or [])

    def answers(self, task: Any) -> Iterator[Any]:
        header = {"stamp": task.stamp, "clharvest_version": task.clharvest_version}
        answer = self.fleet.FleetAnswer(**header)
        for program in task.programs:
            for kernel in program.kernels:
                answer.findings.append(self.finding)
                result = answer.findings[-1].result
                result.static_features_id = kernel.id
                result.attempt = kernel.attempts[result.requested_size]
                if self.one_by_one:
                    yield answer
                    answer = self.fleet.FleetAnswer(**header)
        if answer.findings:
            yield answer
        yield self.fleet.FleetAnswer(**header, end={"report": {}})

    def work(self, queues: list[str]) -> None:
        with contextlib.suppress(OSError):
            for queue in queues:
                pull = f"$JS.API.CONSUMER.MSG.NEXT.tasks.{queue}"
                self.publish(pull, b"1000000", "inbox.task")
            while True:
                receipt, data = self.receive()
                for answer in self.answers(self.fleet.FleetTask.FromString(data)):
                    self.publish("clharvest.results.server", answer.SerializeToString())
                self.publish(receipt)
                self.tasks += 1


def fleet_messages(scratch: pathlib.Path) -> Any:
    proto = harness.ROOT / "proto"
    files = list(proto.rglob("*.proto"))
    harness.timed(["protoc", f"-I{proto}", f"--python_out={scratch}", *files])
    (scratch / "clharvest/__init__.py").touch()
    sys.path.insert(0, str(scratch))
    return importlib.import_module("clharvest.worker.fleet_pb2")


def real_finding(local: list[str], scratch: pathlib.Path, fleet: Any) -> Any:
    harness.timed([*local, "run", scratch / "kernels/00000.cl", "--device", "pocl"])
    shown = subprocess.check_output([*local, "show", "1", "--format", "jsonl"])
    finding = fleet.FleetAnswer.Finding(launches=1)
    json_format.Parse(shown, finding, ignore_unknown_fields=True)
    for name in ("id", "created_at", "job_id"):
        finding.result.ClearField(name)
    return finding


@contextlib.contextmanager
def broker_port(scratch: pathlib.Path) -> Iterator[int]:
    log = scratch / "broker.log"
    log.touch()
    command = ["/usr/sbin/nats-server", "-a", "127.0.0.1", "-p", "-1", "-js"]
    with subprocess.Popen([*command, "-sd", scratch, "-l", log]) as broker:
        try:
            while "is ready" not in log.read_text() and broker.poll() is None:
                time.sleep(0.05)
            yield int(re.findall(r"on 127.0.0.1:(\d+)", log.read_text())[0])
        finally:
            broker.terminate()


def main() -> None:
    parser = harness.flag_parser(__doc__)
    parser.add_argument("--kernels", type=int, default=10000)
    flags = parser.parse_args()
    with harness.scratch_folder() as scratch, broker_port(scratch) as port:
        database = scratch / "fleet.db"
        local = [flags.program, "--db", str(database)]
        fleet = fleet_messages(scratch)
        harness.write_small_kernels(scratch / "kernels", flags.kernels)
        finding = real_finding(local, scratch, fleet)
        harness.timed([*local, "add", scratch / "kernels"])
        device = {"name": finding.result.opencl_env, "hostname": "stand-in"}
        presence = fleet.Presence(devices=[device], capacity=CAPACITY)
        with harness.serving(local, "--nats", f"nats://127.0.0.1:{port}") as address:
            worker = StandIn(port, fleet, presence, finding)
            while len(queues := worker.queues()) < 2:
                time.sleep(0.1)
            threading.Thread(target=worker.work, args=[queues], daemon=True).start()
            time.sleep(1)
            for label, worker.one_by_one in DRIVES:
                worker.tasks = 0
                drive = ["--server", address, "drive", "--again", "--device", "0"]
                seconds = harness.timed([flags.program, *drive])
                results = harness.select(
                    database,
                    "SELECT count(*) FROM attempts"
                    " WHERE job_id = (SELECT max(id) FROM jobs)",
                )[0][0]
                print(
                    f"{label}: {results} results in {worker.tasks} tasks; a second: "
                    f"{worker.tasks / seconds:.0f} tasks, "
                    f"{results / seconds:.0f} results"
                )


if __name__ == "__main__":
    main()
