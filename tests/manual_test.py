"""Runs the commands that the manual shows, and follows its links."""
import contextlib
import os
import pathlib
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import unittest

from support.python_client import install_client
from support.flags import PROGRAM, flags_by_command

ROOT = pathlib.Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(<!-- Not run: .*-->\n)?```(sh|python)\n((?s:.*?))```")
# A person gives a server time to start.
PATIENTLY = """patiently() {
  for _ in {1..120}; do "$@" && return; sleep 0.5; done; return 1
}
trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT
"""


def with_free_ports(script):
    with contextlib.ExitStack() as held:
        for port in ("50051", "50052", "4222"):
            free = held.enter_context(socket.create_server(("127.0.0.1", 0)))
            script = re.sub(rf"\b{port}\b", str(free.getsockname()[1]), script)
    return script


def script_of(page):
    """A page's blocks are run in order, in one shell."""
    script = ""
    for excuse, language, code in BLOCK.findall(page.read_text()):
        if not excuse and language == "python":
            script += f"{sys.executable} - <<'PYTHON'\n{code}PYTHON\n"
        elif not excuse:
            code = re.sub(r"serve (?!.*--listen)", "serve --listen 127.0.0.1:50051 ",
                          code)
            script += re.sub(r"&\n(?!.*&\n)", "&\npatiently ", code)
    return with_free_ports(script)


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


class Manual(unittest.TestCase):

    def test_commands_run(self):
        top = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        environment = os.environ | {
            "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}",
            "PYTHONPATH": str(install_client(top)),
            "OCL_ICD_VENDORS": "/etc/OpenCL/vendors/pocl.icd",
            "CLHARVEST_LOCK_FILE": str(top / "lock")}
        scripts = {page: script for page in PAGES if (script := script_of(page))}
        self.assertGreater(len(scripts), 10)
        for page, script in scripts.items():
            for folder in ("data", "proto"):
                shutil.copytree(ROOT / folder, top / page.name / folder)
            with self.subTest(page.name), open(top / "log", "w+") as log:
                shell = subprocess.Popen(
                    ["bash", "-exo", "pipefail", "-c", PATIENTLY + script],
                    cwd=top / page.name, env=environment, stdin=subprocess.DEVNULL,
                    stdout=log, stderr=log, start_new_session=True)
                try:
                    shell.wait(300)
                finally:
                    with contextlib.suppress(ProcessLookupError):
                        os.killpg(shell.pid, signal.SIGKILL)
                self.assertEqual(shell.returncode, 0, (top / "log").read_text()[-3000:])

    def test_every_command_and_flag_is_described(self):
        text = "".join(page.read_text() for page in PAGES)
        words = set(re.findall(r"[\w-]+", text))
        for command, flags in flags_by_command().items():
            missing = {*command.split(), *flags} - words
            self.assertLessEqual(missing, {"-h", "-y", "--version", "--output"})

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for link in re.findall(r"\]\((?!https:)(.*?)\)", page.read_text()):
                path, _, anchor = link.partition("#")
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name}: {link}")
                if anchor:
                    self.assertIn(anchor, anchors_of(target), page.name)


if __name__ == "__main__":
    unittest.main()
