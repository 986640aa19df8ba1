"""Chooses the files that the server needs in order to read a source as the CLI does.

The server finds the headers, in the files that it is sent. This only has to send
enough, and nothing that the CLI would refuse to read.
"""
import contextlib
import dataclasses
import json
import os
import re
import shlex
from typing import Any, Iterable, Iterator

from clharvest.launches import FILE_KEYS

SOURCE_SUFFIXES = (".cl", ".ocl", ".clc", ".opencl")
HEADER_SUFFIXES = (
    *SOURCE_SUFFIXES,
    ".h",
    ".hh",
    ".hpp",
    ".hxx",
    ".clh",
    ".cuh",
    ".inc",
    ".inl",
)
ARCHIVE_SUFFIXES = (
    ".tar",
    ".zip",
    ".tgz",
    ".tbz2",
    ".txz",
    ".gz",
    ".bz2",
    ".xz",
    ".zst",
)
LITTER = ("__MACOSX", ".git", ".svn", ".hg")
#: What one request may hold, under a server's default limits.
MOST_BYTES = 60 << 20
#: A folder or a manifest is sent in parts of about this size.
BATCH_BYTES = 4 << 20


def as_text(content: bytes) -> str:
    return content.decode(json.detect_encoding(content), "replace")


def named_files(text: str) -> Iterator[str]:
    """Yields what `text` includes, and the headers that its macros name."""
    text = re.sub(r"\\\r?\n", "", text).replace("\r", "\n")
    # Strings are kept, since one may hold what looks like a comment.
    code = re.sub(r'("[^"\n]*")|//.*|/\*(?s:.*?)\*/', r"\1 ", text)
    for line in re.findall(r"#.*", code):
        for name in re.findall(r'["<]([^"<>\0]+)[">]', line):
            if re.match(r"#\s*include", line) or is_header(name):
                yield name.replace("\\", "/")


def is_header(name: str) -> bool:
    return name.lower().endswith(HEADER_SUFFIXES)


def folders_in(options: str) -> list[str]:
    """The folders of -I among build options."""
    words = shlex.split(re.sub(r"(^|\s)-I\s+", r"\1-I", options))
    return [word[2:] for word in words if word.startswith("-I")]


def files_below(folder: str) -> Iterator[str]:
    def fail(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = sorted(name for name in folders if name not in LITTER)
        for name in sorted(names):
            is_source = name.lower().endswith(SOURCE_SUFFIXES + ARCHIVE_SUFFIXES)
            if is_source and not name.startswith("._"):
                yield os.path.join(parent, name)


@dataclasses.dataclass
class Bundle:
    """The files of one request, by their absolute paths."""

    include: list[str]
    options: str
    #: Any file in these may be sent.
    folders: list[str]
    #: Whether a file with a header's suffix may be sent from anywhere.
    takes_any_header: bool
    files: dict[str, bytes] = dataclasses.field(default_factory=dict)

    def is_full(self) -> bool:
        return (
            len(self.files) >= 1024 or sum(map(len, self.files.values())) > BATCH_BYTES
        )

    def admit(self, path: str) -> None:
        real = os.path.realpath(path)
        inside = (os.path.join(os.path.realpath(one), "") for one in self.folders)
        if not real.startswith(tuple(inside)) and not (
            self.takes_any_header and is_header(real)
        ):
            raise PermissionError(
                f"it needs {real}, which lies outside the folders that were named;"
                f" include={os.path.dirname(real)!r} would admit it"
            )

    def add_file(self, path: str) -> bytes:
        with open(path, "rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise OSError(
                f"{path} has over {MOST_BYTES >> 20} MiB; add it with the CLI"
            )
        self.files[os.path.abspath(path)] = content
        return content

    def add_source(
        self, path: str, include: Iterable[str] = (), options: str = ""
    ) -> None:
        content = self.add_file(path)
        if not path.lower().endswith(ARCHIVE_SUFFIXES):
            self.add_headers(path, f"{as_text(content)}\n#{options}", include)

    def add_headers(self, path: str, text: str, include: Iterable[str] = ()) -> None:
        folders = [*self.include, *include, os.path.dirname(path)]
        waiting = [(path, f"{text}\n#{self.options}")]
        seen = set()
        while waiting:
            includer, text = waiting.pop()
            for name in named_files(text):
                for folder in (os.path.dirname(includer), *folders):
                    header = os.path.join(folder, name)
                    if os.path.abspath(header) in seen or not os.path.isfile(header):
                        continue
                    self.admit(header)
                    seen.add(os.path.abspath(header))
                    waiting.append((header, as_text(self.add_file(header))))

    def add_entry(self, manifest: str, entry: Any) -> None:
        """Adds what a manifest's entry names. The server says what is wrong with it."""
        if not isinstance(entry, dict):
            return
        folder = os.path.dirname(manifest)
        options = str(entry.get("build_options") or "")
        include = []
        with contextlib.suppress(ValueError):
            include = [os.path.join(folder, one) for one in folders_in(options)]
        path = os.path.join(folder, str(entry.get("path") or ""))
        if isinstance(entry.get("source"), str):
            self.add_headers(path, f"{entry['source']}\n#{options}", include)
        elif entry.get("path") and os.path.exists(path):
            for source in files_below(path) if os.path.isdir(path) else [path]:
                self.admit(source)
                self.add_source(source, include, options)
        launch = entry.get("launch")
        if isinstance(launch, str) and os.path.isfile(
            path := os.path.join(folder, launch)
        ):
            self.admit(path)
            folder = os.path.dirname(path)
            with contextlib.suppress(ValueError):
                launch = json.loads(self.add_file(path))
        self._add_data(folder, launch)

    def _add_data(self, folder: str, value: Any, key: str = "") -> None:
        if isinstance(value, dict):
            for name, part in value.items():
                self._add_data(folder, part, name)
        elif isinstance(value, list):
            for part in value:
                self._add_data(folder, part)
        elif key in FILE_KEYS and os.path.isfile(
            path := os.path.join(folder, str(value))
        ):
            self.admit(path)
            self.add_file(path)
