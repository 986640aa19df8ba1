"""From paths and texts to programs with their headers."""
import contextlib
import dataclasses
import json
import os
import re
import shlex
from typing import Any, Iterable, Iterator

from clharvest.bundles import SOURCE_SUFFIXES, Bundle, as_text, files_below, folders_in
from clharvest.errors import messages_of
from clharvest.submissions import Path, name_of
from clharvest.tables import as_list
from clharvest.v1.files_pb2 import File, ReadSourcesRequest
from clharvest.v1.kernel_pb2 import Program

#: A Program, which holds text, or the path of a file, folder, archive or manifest.
Source = Program | Path


@dataclasses.dataclass
class Rejection:
    """A file that should have been a program, and is not."""

    path: str
    reason: str


def macro_text(value: Any) -> str:
    """To the preprocessor, True would be an unknown name, and so 0."""
    return {"True": "1", "False": "0"}.get(str(value), str(value))


def is_manifest(path: str, text: str) -> bool:
    name = path.lower()
    return not name.endswith(SOURCE_SUFFIXES) and (
        name.endswith((".jsonl", ".ndjson"))
        or bool(re.match(r'\s*(\{\s*"|\[\s*\{)', text))
    )


class SourceReader:
    """Takes the CLI's flags for sources out of a call's keywords."""

    def __init__(self, stub: Any, keywords: dict[str, Any]) -> None:
        self._stub = stub
        self.origin: str = keywords.pop("origin", "")
        self._infer_macros = keywords.pop("infer_macros", False)
        self._prelude = os.fspath(keywords.pop("prelude", ""))
        defines = keywords.pop("define", ())
        if isinstance(defines, dict):
            defines = [f"{name}={macro_text(value)}" for name, value in defines.items()]
        options = " ".join(as_list(keywords.pop("build_options", "")))
        self._include = [*map(os.fspath, as_list(keywords.pop("include", ())))]
        if re.search(r"(^|\s)-I", options):
            self._include += folders_in(options)
            options = re.sub(r"""(^|\s)-I\s*("[^"]*"|'[^']*'|\S+)""", "", options)
        self._options = " ".join(
            [options, *(shlex.quote(f"-D{define}") for define in as_list(defines))]
        )

    def read(self, sources: Source | Iterable[Source]) -> Iterator[Program | Rejection]:
        for source in as_list(sources):
            if isinstance(source, Program):
                yield from self._read_text(source)
            elif not os.path.exists(source):
                raise FileNotFoundError(
                    f"no file is named {os.fspath(source)!r:.200}; a string is a path, "
                    "and source text goes in clharvest.Program(source=...)"
                )
            elif os.path.isdir(source):
                yield from self._read_folder(os.fspath(source))
            else:
                yield from self._read_file(os.fspath(source))

    def read_all(self, sources: Source | Iterable[Source]) -> list[Program]:
        """Like `read`, but a rejection is an error."""
        programs = []
        for found in self.read(sources):
            if isinstance(found, Rejection):
                raise ValueError(f"{found.path}: {found.reason}")
            programs.append(found)
        return programs

    def read_one(self, source: Source) -> Program:
        programs = self.read_all([source])
        if len(programs) != 1:
            raise ValueError(
                f"{source!r:.200} must hold one program, not {len(programs)}"
            )
        return programs[0]

    def _bundle(self, folder: str | None, takes_any_header: bool) -> Bundle:
        folders = self._include + ([] if folder is None else [folder])
        bundle = Bundle(self._include, self._options, folders, True)
        if self._prelude:
            bundle.add_source(self._prelude)
        bundle.takes_any_header = takes_any_header
        return bundle

    def _read_text(self, given: Program) -> Iterator[Program | Rejection]:
        program = Program(origin=self.origin, infer_macros=self._infer_macros)
        program.MergeFrom(given)
        # Its own options come last, so that they win.
        program.build_options = f"{self._options} {given.build_options}"
        if not given.headers and (self._include or self._prelude):
            name, content = "<text>.cl", given.source_bytes or given.source.encode()
            bundle = self._bundle(None, True)
            bundle.files[os.path.abspath(name)] = content
            try:
                bundle.add_headers(name, as_text(content))
            except OSError as error:
                yield Rejection(given.path, str(error))
                return
            (found,) = self._send(bundle, name)
            if isinstance(found, Rejection):
                yield Rejection(given.path, found.reason)
                return
            program.headers.extend(found.headers)
        yield program

    def _read_file(self, path: str) -> Iterator[Program | Rejection]:
        bundle = self._bundle(None, True)
        try:
            text = as_text(bundle.add_file(path))
            if is_manifest(path, text):
                yield from self._read_manifest(path, text)
                return
            # A glob names links too.
            if os.path.islink(path):
                bundle.admit(path)
            bundle.add_source(path)
        except OSError as error:
            yield Rejection(name_of(path), str(error))
            return
        yield from self._send(bundle, path)

    def _read_folder(self, folder: str) -> Iterator[Program | Rejection]:
        paths = list(files_below(folder))
        if not paths:
            raise FileNotFoundError(
                f"{folder} holds no file named *.cl, and no archive"
            )
        # A source that another includes may come with several parts.
        seen: set[str] = set()
        bundle = self._bundle(folder, False)
        for path in paths:
            before = dict(bundle.files)
            try:
                bundle.admit(path)
                bundle.add_source(path)
            except OSError as error:
                bundle.files = before
                seen.add(name_of(path))
                yield Rejection(name_of(path), str(error))
            if bundle.is_full() or path == paths[-1]:
                has_source = any(os.path.abspath(one) in bundle.files for one in paths)
                for found in self._send(bundle, folder) if has_source else ():
                    if found.path not in seen:
                        seen.add(found.path)
                        yield found
                bundle = self._bundle(folder, False)

    def _read_manifest(self, path: str, text: str) -> Iterator[Program | Rejection]:
        """JSON Lines go in parts, after blank lines that keep the lines' numbers."""
        if not text.strip():
            yield Rejection(name_of(path), "the manifest is empty")
        folder = os.path.dirname(path) or "."
        lines = [text] if text.lstrip().startswith("[") else re.split("\r\n?|\n", text)
        bundle, first = self._bundle(folder, True), 0
        for number, line in enumerate(lines):
            parsed = None
            with contextlib.suppress(ValueError, RecursionError):
                parsed = json.loads(line)
            try:
                for entry in parsed if isinstance(parsed, list) else [parsed]:
                    bundle.add_entry(path, entry)
            except OSError as error:
                lines[number] = ""
                yield Rejection(f"{name_of(path)}:{number + 1}", str(error))
            if bundle.is_full() or number - first == 1024 or number == len(lines) - 1:
                part = "\n" * first + "\n".join(lines[first:number + 1])
                bundle.files[os.path.abspath(path)] = part.lstrip(" \t").encode()
                if part.strip():
                    yield from self._send(bundle, path)
                bundle, first = self._bundle(folder, True), number + 1

    def _send(self, bundle: Bundle, path: str) -> Iterator[Program | Rejection]:
        def absolute(name: str) -> str:
            return name_of(os.path.abspath(name))

        request = ReadSourcesRequest(
            files=[File(path=name_of(n), content=c) for n, c in bundle.files.items()],
            paths=[absolute(path)],
            include_folders=map(absolute, self._include),
            build_options=self._options,
            origin=self.origin,
            prelude=self._prelude and absolute(self._prelude),
            infer_macros=self._infer_macros,
        )
        # Programs are stored under the paths that the user gave.
        folder = path if os.path.isdir(path) else os.path.dirname(path)
        sent, given = (
            os.path.join(one, "") for one in (absolute(folder), name_of(folder))
        )
        for response in messages_of(self._stub.ReadSources(request)):
            if response.HasField("program"):
                program = response.program
                if program.path.startswith(sent):
                    program.path = given + program.path.removeprefix(sent)
                yield program
            else:
                place = given + response.place.removeprefix(sent)
                yield Rejection(place, response.rejection)
