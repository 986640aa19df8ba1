"""Generates the gRPC stubs from the repository's proto files."""
import importlib.metadata
import importlib.util
import pathlib
import shutil
import subprocess
import sys

import setuptools
from setuptools.command.build_py import build_py

PROTO = pathlib.Path(__file__).resolve().parent.parent / "proto"
# Without build isolation there may be only the system's protoc.
HAS_TOOLS = importlib.util.find_spec("grpc_tools") is not None


def generate_stubs(folder: str) -> None:
    files = sorted(str(path) for path in PROTO.glob("clharvest/v1/*.proto"))
    if not files:
        raise SystemExit("install clharvest from a whole checkout: proto/ is missing")
    protoc = [sys.executable, "-m", "grpc_tools.protoc"]
    if not HAS_TOOLS:
        plugin = shutil.which("grpc_python_plugin")
        protoc = ["protoc", f"--plugin=protoc-gen-grpc_python={plugin}"]
    outputs = [f"--{kind}_out={folder}" for kind in ("python", "pyi", "grpc_python")]
    subprocess.run([*protoc, f"-I{PROTO}", *outputs, *files], check=True)
    pathlib.Path(folder, "clharvest/v1/__init__.py").touch()


class BuildWithStubs(build_py):
    def run(self) -> None:
        build_py.run(self)
        generate_stubs(self.build_lib)


def at_least_the_generators(package: str, otherwise: str) -> str:
    """Generated code refuses a runtime that is older than its generator."""
    version = importlib.metadata.version(package) if HAS_TOOLS else otherwise
    return f"{package}>={version}"


setuptools.setup(
    cmdclass={"build_py": BuildWithStubs},
    install_requires=[
        at_least_the_generators("grpcio", "1.51"),
        at_least_the_generators("protobuf", "4.21"),
        "numpy>=1.23",
        "pandas>=1.5",
    ],
)
