"""Makes the API's modules from the repository's proto files.

The modules that protoc writes refuse any protobuf that is older than protoc. So it
only describes the files here, and one wheel works with every protobuf from 4.21 on.
"""
import importlib.metadata
import pathlib
import re
import subprocess
import sys

import setuptools
from setuptools.command.build_py import build_py

PROTO = pathlib.Path(__file__).resolve().parent / "proto"
MODULE = """from clharvest.descriptors import define

define(globals(), "{name}")
"""
STUB = "from clharvest.descriptors import ClharvestStub  # noqa: F401\n"


def protoc() -> list[str]:
    """Without build isolation, grpcio-tools may be missing or, in Debian, too old."""
    for found in importlib.metadata.distributions(name="grpcio-tools"):
        if [int(part) for part in re.findall(r"\d+", found.version)] >= [1, 51]:
            return [sys.executable, "-m", "grpc_tools.protoc"]
    return ["protoc"]


def generate_modules(folder: pathlib.Path) -> None:
    files = sorted(PROTO.glob("clharvest/v1/*.proto"))
    if not files:
        raise SystemExit("install clharvest from a whole checkout: proto/ is missing")
    package = folder / "clharvest/v1"
    package.mkdir(parents=True, exist_ok=True)
    subprocess.run(
        [*protoc(), f"-I{PROTO}", f"--pyi_out={folder}",
         f"--descriptor_set_out={package / 'api.binpb'}", *map(str, files)],
        check=True,
    )
    for file in files:
        (package / f"{file.stem}_pb2.py").write_text(MODULE.format(name=file.name))
    (package / "service_pb2_grpc.py").write_text(STUB)
    (package / "__init__.py").touch()


class BuildWithApi(build_py):
    def run(self) -> None:
        build_py.run(self)
        generate_modules(pathlib.Path(self.build_lib))


setuptools.setup(cmdclass={"build_py": BuildWithApi})
