"""Reading and keeping what a database holds."""
import contextlib
import json
import os
import pathlib
import warnings
from typing import Any, Iterable, Sequence

import pandas

from clharvest import submissions, tables
from clharvest.bundles import is_header
from clharvest.connection import Connection
from clharvest.errors import Error, messages_of
from clharvest.submissions import Path
from clharvest.tables import Condition, as_list, listed
from clharvest.v1 import import_pb2, query_pb2, research_pb2, service_pb2
from clharvest.v1.check_pb2 import CandidateVerdict


def save(call: Any, path: Path) -> None:
    """Writes the pieces that a call streams. The file appears only once it is whole."""
    path = pathlib.Path(path)
    part = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        if is_header(path.name) and path.exists():
            raise FileExistsError(f"{path} is a source, which is never replaced")
        with contextlib.suppress(FileNotFoundError), path.open("rb") as old:
            if old.read(15) == b"SQLite format 3":
                raise FileExistsError(f"{path} is a database, which is never replaced")
        with part.open("wb") as file:
            file.writelines(piece.content for piece in messages_of(call))
        part.replace(path)
    finally:
        call.cancel()
        part.unlink(missing_ok=True)


def save_files(call: Any, folder: Path) -> list[pathlib.Path]:
    """Writes the files that a call streams into a folder that has none."""
    folder, paths = pathlib.Path(folder), []
    if folder.exists() and any(folder.iterdir()):
        call.cancel()
        raise FileExistsError(f"{folder} is not empty")
    for piece in messages_of(call):
        path = folder / piece.path
        if not path.resolve().is_relative_to(folder.resolve()):
            raise Error(
                "DATA_LOSS", f"the server sent {piece.path}, outside the folder"
            )
        if piece.path:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                file.write(piece.content)
            paths.append(path)
    return list(dict.fromkeys(paths))


class Stored(Connection):
    def import_files(
        self, paths: Path | Iterable[Path], **options: Any
    ) -> import_pb2.ImportResponse:
        """Loads files, folders or archives. `options` are fields of ImportOptions."""
        files = []
        for path in map(pathlib.Path, as_list(paths)):
            below = (one for one in sorted(path.rglob("*")) if one.is_file())
            files += (
                [one for one in below if not one.is_symlink()]
                if path.is_dir()
                else [path]
            )
        for file in files:
            file.open("rb").close()  # gRPC would hide the reason.
        requests = submissions.import_requests(
            import_pb2.ImportOptions(**options), files
        )
        response: import_pb2.ImportResponse = self._ask("Import", requests)
        for notice in response.notices:
            warnings.warn(f"{notice.path}: {notice.message}", stacklevel=2)
        return response

    def table(
        self,
        name: str,
        *,
        columns: Sequence[str] = (),
        where: Iterable[Condition] = (),
        order_by: Sequence[str] = (),
        limit: int | None = None,
        **equal: Any,
    ) -> pandas.DataFrame:
        """Reads a table, or computes a feature space of that name.

        table("results", outcome="PASS", where=[("gsize", ">=", 1024)],
              order_by=["-kernel_time_ns"], limit=10)
        """
        request = tables.query_of(name, columns, where, order_by, limit, equal)
        spaces = [space.name.lower() for space in self.feature_spaces()]
        call = self.stub.QueryFeatures if name.lower() in spaces else self.stub.Query
        return tables.frame_of(messages_of(call(request)))

    def sql(self, statement: str) -> pandas.DataFrame:
        request = query_pb2.SqlRequest(statement=statement)
        return tables.frame_of(messages_of(self.stub.Sql(request)))

    def feature_spaces(self) -> list[research_pb2.FeatureSpace]:
        request = research_pb2.ListFeatureSpacesRequest()
        return list(self._ask("ListFeatureSpaces", request).spaces)

    def result(self, id: int) -> service_pb2.GetResultResponse:
        """This and the next two return what `clharvest show` prints."""
        request = service_pb2.GetResultRequest(id=id)
        found: service_pb2.GetResultResponse = self._ask("GetResult", request)
        return found

    def kernel(self, id: int) -> service_pb2.GetKernelResponse:
        request = service_pb2.GetKernelRequest(id=id)
        found: service_pb2.GetKernelResponse = self._ask("GetKernel", request)
        return found

    def verdict(self, id: int) -> CandidateVerdict:
        request = service_pb2.GetVerdictRequest(id=id)
        found: CandidateVerdict = self._ask("GetVerdict", request)
        return found

    def create_dataset(
        self, name: str, **options: Any
    ) -> research_pb2.CreateDatasetResponse:
        """`options` are the flags of `dataset create`, such as kind="best"."""
        selection = submissions.take_selection(options)
        if selection is None:
            raise ValueError("an empty list of origins or kernels selects nothing")
        options = submissions.under_field_names(options)
        options["features"] = listed(options.get("features", ()))
        if isinstance(options.get("kind"), str):
            options["kind"] = options["kind"].upper()
        request = research_pb2.CreateDatasetRequest(
            name=name, selection=options.pop("selection", selection), **options
        )
        made: research_pb2.CreateDatasetResponse = self._ask("CreateDataset", request)
        return made

    def dataset(self, name: str, **options: Any) -> pandas.DataFrame:
        """A set's rows, with its card in `attrs["card"]` if it has one.

        `options` are folds, group_by, seed and src.
        """
        options.setdefault("with_source", options.pop("src", False))
        if isinstance(options.get("group_by"), str):
            options["group_by"] = options["group_by"].upper()
        request = research_pb2.ExportDatasetRequest(name=name, **options)
        frame = tables.frame_of(messages_of(self.stub.ExportDataset(request)))
        for card in self.table("datasets", where=[("name", "=", name)])[
            "card"
        ].dropna():
            frame.attrs["card"] = json.loads(card)
        return frame

    def compare(self, **fields: Any) -> pandas.DataFrame:
        """Sets stored results side by side. `fields` are of CompareRequest.

        compare(devices=["cpu", "gpu"]); compare(build_options=["", "-DFAST"])

        A warning counts the pairs that are left out.
        """
        fields.setdefault("devices", as_list(fields.pop("device", ())))
        if (selection := submissions.take_selection(fields)) is None:
            raise ValueError("an empty list of origins or kernels selects nothing")
        request = research_pb2.CompareRequest(
            selection=fields.pop("selection", selection), **fields
        )
        request.include_left_out = True
        rows = messages_of(self.stub.Compare(request))
        frame = tables.frame_of_messages(research_pb2.Comparison, rows)
        if fields.get("include_left_out"):
            return frame
        for reason, count in frame["left_out"].value_counts().items():
            warnings.warn(f"{count} of the pairs left out: {reason}", stacklevel=2)
        return frame[frame["left_out"].isna()].reset_index(drop=True)

    def report(self, path: Path, origin: str | Sequence[str] = ()) -> None:
        request = service_pb2.GetReportRequest(origins=as_list(origin))
        save(self.stub.GetReport(request), path)

    def backup(self, path: Path) -> None:
        if os.path.lexists(path):
            raise FileExistsError(f"{path} exists; name a new file")
        save(self.stub.Backup(service_pb2.BackupRequest()), path)

    def repro(
        self, folder: Path, *, result: int = 0, verdict: int = 0
    ) -> list[pathlib.Path]:
        """Writes the files that repeat a result's or a verdict's launch."""
        request = service_pb2.GetReproRequest(result_id=result, verdict_id=verdict)
        return save_files(self.stub.GetRepro(request), folder)

    def outputs(self, folder: Path, *, result: int) -> list[pathlib.Path]:
        """Runs a result's launch again, and writes its buffers as .npy files."""
        request = service_pb2.GetReproRequest(result_id=result)
        return save_files(self.stub.GetOutputs(request), folder)

    def alias(self, alias: str, name: str) -> None:
        """Shows the results of the device `alias` under `name`."""
        self._ask(
            "SetDeviceAlias", import_pb2.SetDeviceAliasRequest(alias=alias, name=name)
        )

    def remove(self, **target: Any) -> service_pb2.RemoveResponse:
        """Takes origin, job, import_, dataset or fleet_host, and dry_run."""
        ids = {"job": "job_id", "import_": "import_id"}
        target = {ids.get(name, name): value for name, value in target.items()}
        if len(target.keys() - {"dry_run"}) != 1:
            raise ValueError("remove() takes one thing to remove")
        removed: service_pb2.RemoveResponse = self._ask(
            "Remove", service_pb2.RemoveRequest(**target)
        )
        return removed
