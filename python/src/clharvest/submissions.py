"""From Python's values to programs, settings and files to import."""
import contextlib
import os
import pathlib
import sqlite3
import tempfile
from typing import IO, Any, Iterable, Iterator

from clharvest.tables import as_list
from clharvest.v1.import_pb2 import FilePart, ImportOptions, ImportRequest
from clharvest.v1.kernel_pb2 import Program
from clharvest.v1.result_pb2 import DynamicParams
from clharvest.v1.service_pb2 import DriveSettings

Path = str | os.PathLike[str]
#: A Program, which holds source text, or the path of a file that includes no other.
Source = Program | Path
#: Work-items in all, or (in all, per group), where each may be a shape. "auto" in
#: place of the first asks for a size that fills the devices.
Size = int | str | tuple[int | str | tuple[int, ...], int | tuple[int, ...]]

PART_BYTES = 1 << 20


def name_of(path: Path) -> str:
    return os.fsencode(path).decode(errors="replace")


def program_of(source: Source, origin: str, build_options: str) -> Program:
    program = Program(origin=origin, build_options=build_options)
    if isinstance(source, Program):
        program.MergeFrom(source)
    elif not os.path.exists(source):
        raise FileNotFoundError(
            f"no file is named {os.fspath(source)!r:.200}; a string is a path, and "
            "source text goes in clharvest.Program(source=...)"
        )
    else:
        program.source_bytes = pathlib.Path(source).read_bytes()
        program.path = name_of(source)
    return program


def whole(number: Any) -> Any:
    """Makes 64.0 an int. Protocol buffers refuse any other float themselves."""
    return int(number) if isinstance(number, float) and number.is_integer() else number


def size_of(size: Size) -> DynamicParams:
    total, group = size if isinstance(size, tuple) else (size, ())
    if total == "auto":
        return DynamicParams(automatic=True, local_shape=map(whole, as_list(group)))
    return DynamicParams(
        global_shape=map(whole, as_list(total)), local_shape=map(whole, as_list(group))
    )


def settings_of(
    devices: Iterable[str], sizes: Iterable[Size], more: dict[str, Any]
) -> DriveSettings:
    if more.get("runs") == "auto":
        more = {"auto_runs": {}, **more, "runs": None}
    if more.get("inputs") in ("auto", "cldrive", "captured"):
        more = {**more, "inputs": "INPUTS_" + more["inputs"].upper()}
    if more.get("timing") in ("transfers", "hot", "cold"):
        more = {**more, "timing": "TIMING_" + more["timing"].upper()}
    return DriveSettings(
        devices=as_list(devices),
        dynamic_params=[size_of(size) for size in sizes],
        **{name: whole(value) for name, value in more.items()},
    )


@contextlib.contextmanager
def opened(path: pathlib.Path) -> Iterator[IO[bytes]]:
    """The file or, for a database that has a write-ahead log, a snapshot of it."""
    if not os.path.exists(f"{path.resolve()}-wal"):
        with path.open("rb") as file:
            yield file
        return
    with tempfile.NamedTemporaryFile() as copy:
        uri = path.resolve().as_uri() + "?mode=ro"
        with contextlib.closing(sqlite3.connect(uri, uri=True)) as database:
            database.execute("VACUUM INTO ?", [copy.name])
        yield copy


def import_requests(
    options: ImportOptions, paths: list[pathlib.Path]
) -> Iterator[ImportRequest]:
    yield ImportRequest(options=options)
    for path in dict.fromkeys(paths):
        part = FilePart(path=name_of(path), full_path=name_of(path.resolve()))
        with opened(path) as file:
            while True:
                part.data = file.read(PART_BYTES)
                part.more = len(part.data) == PART_BYTES
                yield ImportRequest(parts=[part])
                if not part.more:
                    break
