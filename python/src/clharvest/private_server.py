"""A server that belongs to this process."""
import os
import pathlib
import secrets
import shutil
import subprocess
import tempfile
import time
import weakref
from typing import IO

from clharvest.errors import Error

READY = "listening on "


def _stop(process: "subprocess.Popen[bytes]", log: IO[bytes]) -> None:
    process.terminate()
    process.wait()
    if process.stdin:
        process.stdin.close()
    log.close()


def find_program(given: str | None) -> str:
    name = given or os.environ.get("CLHARVEST_PROGRAM") or "clharvest"
    path = shutil.which(name)
    if path is None:
        raise Error(
            "NOT_FOUND",
            f"cannot find the program {name}; put it on PATH, or name it in "
            "$CLHARVEST_PROGRAM",
        )
    return path


class PrivateServer:
    """Serves one file on a free loopback port, until it or this process ends."""

    def __init__(
        self, database: pathlib.Path, program: str | None, flags: list[str]
    ) -> None:
        self.program = path = find_program(program)
        # Other users of this machine can reach the port too.
        self.token = secrets.token_urlsafe()
        log = tempfile.TemporaryFile()
        command = [path, "serve", f"--db={database}", "--listen=127.0.0.1:0"]
        # In a session of its own, so that Ctrl-C in a notebook spares it.
        process = subprocess.Popen(
            [*command, "--until-stdin-closes", *flags],
            stdin=subprocess.PIPE,
            stderr=log,
            env=os.environ | {"CLHARVEST_WRITE_TOKEN": self.token},
            start_new_session=True,
        )
        self.stop = weakref.finalize(self, _stop, process, log)
        while True:
            ended = process.poll() is not None
            text = os.pread(log.fileno(), 65536, 0).decode(errors="replace")
            if READY in text and text.endswith("\n"):
                break
            if ended:
                self.stop()
                raise Error("UNAVAILABLE", text.strip())
            time.sleep(0.01)
        self.address = text.rpartition(READY)[2].split()[0]
