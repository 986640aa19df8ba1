"""From launch files, hints and sizes in the CLI's forms to a request's settings."""
import json
import os
import pathlib
from typing import Any, Iterator, Mapping

import numpy

from clharvest.arrays import DTYPES, Array
from clharvest.errors import translated
from clharvest.submissions import PART_BYTES, Path
from clharvest.tables import as_list
from clharvest.v1.files_pb2 import File, ReadLaunchRequest
from clharvest.v1.launch_pb2 import Fill, Hint, LaunchSpec
from clharvest.v1.service_pb2 import PutDataRequest
from clharvest.v1.signature_pb2 import ScalarType

#: A launch file's path, or a dict of the same form.
Launch = Path | Mapping[str, Any] | LaunchSpec

#: The keys of a launch file whose values name data files.
FILE_KEYS = ("file", "captured")
#: A larger file is sent ahead of the request.
INLINE_BYTES = 8 << 10


class DataFiles:
    """Holds a launch's data, while the server reads the rest of the launch.

    The server is sent a stand-in for each file, whose content is its name.
    """

    def __init__(self, folder: pathlib.Path) -> None:
        self.folder = folder
        self.held: dict[str, Array | pathlib.Path] = {}

    def replace(self, value: Any, key: str = "") -> Any:
        """Returns the value as JSON can hold it, with the stand-ins' names."""
        if isinstance(value, numpy.ndarray) and key not in FILE_KEYS:
            value = {"file": value}
        if isinstance(value, Mapping):
            return {str(name): self.replace(v, name) for name, v in value.items()}
        if isinstance(value, (list, tuple)):
            return [self.replace(part) for part in value]
        if key in FILE_KEYS and isinstance(value, (str, pathlib.Path, numpy.ndarray)):
            name = f"data{len(self.held)}"
            is_array = isinstance(value, numpy.ndarray)
            self.held[name] = value if is_array else self.folder / value
            return name
        return value.item() if isinstance(value, numpy.generic) else value

    def fill_in(self, data: Fill.Data, stub: Any) -> None:
        held = self.held[str(data.content, "ascii")]
        if isinstance(held, pathlib.Path) and held.suffix.lower() != ".npy":
            data.CopyFrom(bytes_data(numpy.fromfile(held, numpy.uint8), stub))
        else:
            is_file = isinstance(held, pathlib.Path)
            data.CopyFrom(array_data(numpy.load(held) if is_file else held, stub))


def bytes_data(content: Array, stub: Any) -> Fill.Data:
    """Takes an array of bytes, and sends it ahead of the request if it is large."""
    if content.size <= INLINE_BYTES:
        return Fill.Data(content=content.tobytes())
    parts = (
        PutDataRequest(content=content[start:start + PART_BYTES].tobytes())
        for start in range(0, content.size, PART_BYTES)
    )
    stored: Fill.Data = stub.PutData(parts)
    return stored


def array_data(array: Array, stub: Any) -> Fill.Data:
    """Does the same for any array, and says its type and shape."""
    array = numpy.ascontiguousarray(array, array.dtype.newbyteorder("<"))
    data = bytes_data(array.reshape(-1).view(numpy.uint8), stub)
    if not array.dtype.names:
        data.array_type = scalar_type_of(array.dtype)
        data.array_shape.extend(array.shape)
    return data


def scalar_type_of(dtype: Any) -> Any:
    for name, code in DTYPES.items():
        if dtype == numpy.dtype(code):
            lane = "UCHAR" if name == "BOOL" else name
            return ScalarType.Value("SCALAR_TYPE_" + lane)
    raise ValueError(f"OpenCL has no type for an array of {dtype}")


def data_of(launch: LaunchSpec) -> Iterator[Fill.Data]:
    for argument in (*launch.arguments, *launch.buffers):
        for fill in (*argument.value, *argument.fills, *argument.other_fills):
            if fill.HasField("data"):
                yield fill.data
        if argument.HasField("captured_output"):
            yield argument.captured_output
    for step in launch.steps:
        yield from data_of(step)


def with_launch_read(stub: Any, settings: dict[str, Any]) -> dict[str, Any]:
    """Makes a LaunchSpec of `launch`. Its seed and input rule count as defaults."""
    launch: Launch | None = settings.get("launch")
    if launch is None or isinstance(launch, LaunchSpec):
        return settings
    if isinstance(launch, Mapping):
        files = DataFiles(pathlib.Path())
        text = json.dumps(files.replace(launch))
    else:
        path = pathlib.Path(launch)
        files = DataFiles(path.parent)
        try:
            text = json.dumps(files.replace(json.loads(path.read_bytes())))
        except ValueError as error:
            raise ValueError(f"{path} is not JSON: {error}") from None
    sent = [File(path=name, content=name.encode()) for name in files.held]
    sent.append(File(path="launch", content=text.encode()))
    with translated():
        read = stub.ReadLaunch(ReadLaunchRequest(files=sent, path="launch"))
        for data in data_of(read.launch):
            files.fill_in(data, stub)
    return {"seed": read.seed, "inputs": read.inputs, **settings, "launch": read.launch}


def with_files_read(stub: Any, settings: dict[str, Any]) -> dict[str, Any]:
    """Has the server read `launch`, `hints` and those of `sizes` that are text."""
    settings = dict(with_launch_read(stub, settings))
    hints = settings.get("hints")
    with translated():
        if hints and not any(isinstance(hint, Hint) for hint in as_list(hints)):
            is_path = isinstance(hints, (str, os.PathLike))
            text = (
                pathlib.Path(hints).read_bytes()
                if is_path
                else json.dumps(hints).encode()
            )
            settings["hints"] = stub.ReadLaunch(
                ReadLaunchRequest(
                    files=[File(path="hints", content=text)], hints_path="hints"
                )
            ).hints
        settings["sizes"] = [
            parsed
            for size in as_list(settings.get("sizes", ()))
            for parsed in (
                stub.ReadLaunch(ReadLaunchRequest(sizes=[size])).dynamic_params
                if isinstance(size, str)
                else [size]
            )
        ]
    return settings
