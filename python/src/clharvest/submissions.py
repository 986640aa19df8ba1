"""From Python's values to settings, selections and files to import."""
import contextlib
import os
import pathlib
import sqlite3
import tempfile
from typing import IO, Any, Iterator

from clharvest.tables import as_list, listed
from clharvest.v1.import_pb2 import FilePart, ImportOptions, ImportRequest
from clharvest.v1.kernel_pb2 import KernelSelection
from clharvest.v1.result_pb2 import DynamicParams
from clharvest.v1.service_pb2 import DriveSettings

Path = str | os.PathLike[str]
#: Work-items in all, or (in all, per group), where each may be a shape. "auto" in
#: place of the first asks for a size that fills the devices. A string is as for --size.
Size = int | str | tuple[int | str | tuple[int, ...], int | tuple[int, ...]]

PART_BYTES = 1 << 20
#: The flags whose fields have other names.
FIELDS = {
    "device": "devices",
    "timeout": "timeout_seconds",
    "build_timeout": "build_timeout_seconds",
}


def name_of(path: Path) -> str:
    return os.fsencode(path).decode(errors="replace")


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


def under_field_names(keywords: dict[str, Any]) -> dict[str, Any]:
    """Gives the CLI's flags and values the names that they have in the API."""
    fields = {FIELDS.get(name, name): value for name, value in keywords.items()}
    fields["devices"] = [str(device) for device in as_list(fields.get("devices", ()))]
    for name, values in (("inputs", ("auto", "cldrive", "captured")),
                         ("timing", ("transfers", "hot", "cold"))):
        if fields.get(name) in values:
            fields[name] = f"{name}_{fields[name]}".upper()
    if "gsize" in fields:
        group = f"/{fields.pop('lsize')}" if "lsize" in fields else ""
        fields["size"] = [f"{total}{group}" for total in listed(fields.pop("gsize"))]
    if "size" in fields:
        size = fields.pop("size")
        fields["sizes"] = size if isinstance(size, list) else [size]
    if fields.get("runs") == "auto":
        fields = {"auto_runs": {
            "tolerance": fields.pop("tolerance", None),
            "budget_seconds": fields.pop("time_budget", None),
        }, **fields, "runs": None}
    if "retry" in fields:
        fields["retry"] = listed(fields["retry"])
    return fields


def settings_of(fields: dict[str, Any]) -> DriveSettings:
    sizes = [
        size if isinstance(size, DynamicParams) else size_of(size)
        for size in as_list(fields.pop("sizes", ()))
    ]
    return DriveSettings(
        dynamic_params=sizes, **{name: whole(value) for name, value in fields.items()}
    )


def take_selection(keywords: dict[str, Any]) -> KernelSelection | None:
    """Takes a selection out of a call's keywords. None stands for no kernel at all."""
    given = {
        name: as_list(value)
        for name in ("origin", "origins", "kernel", "kernel_ids")
        if (value := keywords.pop(name, None)) is not None
    }
    kernels = given.get("kernel", []) + given.get("kernel_ids", [])
    shard = keywords.pop("shard", (0, 0))
    index, count = map(int, shard.split("/") if isinstance(shard, str) else shard)
    selection = KernelSelection(
        origins=given.get("origin", []) + given.get("origins", []),
        kernel_ids=[whole(kernel) for kernel in kernels if not isinstance(kernel, str)],
        kernel_names=[kernel for kernel in kernels if isinstance(kernel, str)],
        sample=keywords.pop("sample", None),
        unique=keywords.pop("unique", False),
        shard_index=index,
        shard_count=count,
    )
    return selection if all(given.values()) else None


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
