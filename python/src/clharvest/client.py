"""The calls that most programs need."""
import os
import pathlib
import warnings
from typing import Any, Iterable, Iterator, Mapping, Sequence

import pandas

from clharvest import arrays, submissions, tables
from clharvest.arrays import Array
from clharvest.channels import open_channel
from clharvest.checks import Judgement, add_examples, judgements_of
from clharvest.errors import Error, messages_of, translated
from clharvest.examples import Function
from clharvest.launches import with_launch_read
from clharvest.private_server import PrivateServer
from clharvest.submissions import Path, Size, Source
from clharvest.tables import Condition, as_list
from clharvest.v1 import import_pb2, query_pb2, research_pb2, service_pb2
from clharvest.v1.kernel_pb2 import KernelSelection, Program
from clharvest.v1.result_pb2 import Device, Result
from clharvest.v1.service_pb2_grpc import ClharvestStub

BATCH_PROGRAMS = 128
BATCH_BYTES = 4 << 20


class Client:
    """A connection to one server. Use `connect` or `start`.

    Calls raise `clharvest.Error` if they fail. It is a context manager.
    """

    def __init__(
        self, address: str, channel: Any, server: PrivateServer | None = None
    ) -> None:
        self.address = address
        self._server = server
        self._channel = channel
        #: The generated stub, which has every call of the API.
        self.stub: Any = ClharvestStub(self._channel)

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the calls in progress, and the server if `start` made it."""
        self._channel.close()
        if self._server:
            self._server.stop()

    def devices(self) -> list[Device]:
        with translated():
            return list(self.stub.ListDevices(service_pb2.ListDevicesRequest()).devices)

    def add(
        self,
        sources: Source | Iterable[Source],
        *,
        origin: str = "",
        build_options: str = "",
    ) -> list[service_pb2.AddedProgram]:
        """Stores programs. One that is rejected gives a warning."""
        batches = [service_pb2.AddProgramsRequest()]
        size = 0
        for source in as_list(sources):
            if len(batches[-1].programs) == BATCH_PROGRAMS or size > BATCH_BYTES:
                batches.append(service_pb2.AddProgramsRequest())
                size = 0
            program = submissions.program_of(source, origin, build_options)
            batches[-1].programs.append(program)
            size += program.ByteSize()
        responses = messages_of(self.stub.AddPrograms(iter(batches)))
        added = [program for response in responses for program in response.programs]
        for index, entry in enumerate(added):
            entry.index = index
            if entry.rejection:
                name = entry.path or f"program {index}"
                warnings.warn(f"rejected {name}: {entry.rejection}", stacklevel=2)
            for warning in entry.warnings:
                warnings.warn(f"program {index}: {warning}", stacklevel=2)
        return added

    def drive(
        self,
        *,
        origins: Sequence[str] | None = None,
        kernel_ids: Iterable[int] | None = None,
        devices: Sequence[str] = (),
        sizes: Iterable[Size] = (),
        include_stored: bool = False,
        **settings: Any,
    ) -> Iterator[Result]:
        """Runs the stored kernels that lack a result, and yields the results.

        `settings` are more fields of DriveSettings, such as runs=10 or
        runs="auto". `launch` is a launch file's path, or a dict of the same form in
        which an array may stand for a data file. The job stops if the iterator is
        dropped before its end.
        An empty list of origins or ids selects nothing.
        """
        selection = KernelSelection(
            origins=None if origins is None else as_list(origins),
            kernel_ids=map(submissions.whole, () if kernel_ids is None else kernel_ids),
        )
        if (origins is not None and not selection.origins) or (
            kernel_ids is not None and not selection.kernel_ids
        ):
            return iter(())
        request = service_pb2.DriveRequest(
            selection=selection,
            settings=self._settings(devices, sizes, settings),
            include_stored=include_stored,
        )
        events = messages_of(self.stub.Drive(request))
        next(events)  # The job has started, or been refused.
        return (event.result.result for event in events if event.HasField("result"))

    def submit(
        self,
        sources: Source | Iterable[Source],
        *,
        origin: str = "",
        build_options: str = "",
        **settings: Any,
    ) -> Iterator[Result]:
        """`add`, then `drive` those kernels. Stored results are yielded too."""
        added = self.add(sources, origin=origin, build_options=build_options)
        ids = [kernel.id for program in added for kernel in program.kernels]
        return self.drive(kernel_ids=ids, include_stored=True, **settings)

    def check(
        self,
        reference: Source | Result | Mapping[str, Array] | Function,
        candidates: Source | Iterable[Source],
        *,
        arguments: Mapping[str, Array] | None = None,
        kernel: str = "",
        seeds: int | None = None,
        rtol: float | None = None,
        atol: float | None = None,
        outputs: Sequence[str] = (),
        return_outputs: bool = False,
        only_given_sizes: bool = False,
        only_given_inputs: bool = False,
        origin: str = "",
        build_options: str = "",
        devices: Sequence[str] = (),
        sizes: Iterable[Size] = (),
        **settings: Any,
    ) -> list[Judgement]:
        """Judges candidates against a reference, on each device at each size.

        The reference is a program, a stored Result, a dict of the expected arrays, or
        a function of `arguments` that returns such a dict. `arguments` are arrays or
        numbers, by the reference's names; the rest are planned. A function is tried
        on other floats too, unless `only_given_inputs`. `kernel` names the kernel, if
        a program holds several.
        """
        request = service_pb2.CheckRequest(
            candidates=[
                submissions.program_of(candidate, origin, build_options)
                for candidate in as_list(candidates)
            ],
            settings=self._settings(devices, sizes, settings),
            seeds=seeds,
            tolerance=research_pb2.Tolerance(rtol=rtol, atol=atol),
            outputs=as_list(outputs),
            return_outputs=return_outputs,
            only_given_sizes=only_given_sizes,
        )
        if isinstance(reference, Result):
            if kernel or arguments:
                raise ValueError("a result has its own kernel and arguments")
            request.reference_result_id = reference.id
        elif isinstance(reference, Mapping) or callable(reference):
            launch = request.settings.launch
            launch.kernel_name = kernel or launch.kernel_name
            with translated():
                add_examples(
                    request, self.stub, reference, arguments or {}, only_given_inputs
                )
        else:
            program = submissions.program_of(reference, origin, build_options)
            request.reference.CopyFrom(program)
            self._supply(request, kernel, arguments or {})
        return judgements_of(messages_of(self.stub.Check(request)), arguments or {})

    def evaluate(
        self,
        source: Source,
        arguments: Mapping[str, Array],
        *,
        size: Size,
        kernel: str = "",
        device: str = "0",
        outputs: Sequence[str] = (),
        build_options: str = "",
        **settings: Any,
    ) -> dict[str, Array]:
        """Runs one kernel, memory-checked, and returns its buffers by name."""
        request = service_pb2.CheckRequest(
            reference=submissions.program_of(source, "", build_options),
            settings=self._settings([device], [size], settings),
            seeds=1,
            outputs=as_list(outputs),
            return_outputs=True,
        )
        self._supply(request, kernel, arguments)
        events = list(messages_of(self.stub.Check(request)))
        return arrays.arrays_of(events[0].reference.outputs, arguments)

    def _settings(
        self, devices: Iterable[str], sizes: Iterable[Size], more: dict[str, Any]
    ) -> service_pb2.DriveSettings:
        more = with_launch_read(self.stub, more)
        return submissions.settings_of(devices, sizes, more)

    def _supply(
        self,
        request: service_pb2.CheckRequest,
        kernel: str,
        arguments: Mapping[str, Array],
    ) -> None:
        """Puts the arguments in the request, in the types that the kernel takes."""
        if not kernel and not arguments:
            return
        launch = request.settings.launch
        if not request.settings.HasField("launch"):
            launch.CopyFrom(request.reference.launch)
        launch.kernel_name = kernel or launch.kernel_name
        program = Program()
        program.CopyFrom(request.reference)
        program.ClearField("launch")
        added = self.add(program)[0]
        named = [k for k in added.kernels if launch.kernel_name in ("", k.kernel_name)]
        if len(named) != 1 or not named[0].HasField("signature"):
            cause = added.rejection or added.diagnostics or "name one with kernel="
            raise Error("INVALID_ARGUMENT", f"cannot tell which kernel to run: {cause}")
        signature = named[0].signature.arguments
        launch.arguments.extend(arrays.specs_of(signature, arguments))

    def import_files(
        self, paths: Path | Iterable[Path], **options: Any
    ) -> import_pb2.ImportResponse:
        """Loads files or archives. `options` are fields of ImportOptions."""
        files = [pathlib.Path(path) for path in as_list(paths)]
        for file in files:
            file.open("rb").close()  # gRPC would hide the reason.
        requests = submissions.import_requests(
            import_pb2.ImportOptions(**options), files
        )
        with translated():
            response: import_pb2.ImportResponse = self.stub.Import(requests)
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
        with translated():
            return list(self.stub.ListFeatureSpaces(request).spaces)

    def create_dataset(
        self, name: str, *, cpu: str, gpu: str, **options: Any
    ) -> research_pb2.CreateDatasetResponse:
        """`options` are more fields of CreateDatasetRequest."""
        request = research_pb2.CreateDatasetRequest(
            name=name, cpu=cpu, gpu=gpu, **options
        )
        with translated():
            made: research_pb2.CreateDatasetResponse = self.stub.CreateDataset(request)
        return made

    def dataset(self, name: str, **options: Any) -> pandas.DataFrame:
        """A set in the DevMap columns. `options` are of ExportDatasetRequest."""
        request = research_pb2.ExportDatasetRequest(name=name, **options)
        return tables.frame_of(messages_of(self.stub.ExportDataset(request)))

    def compare(self, **fields: Any) -> pandas.DataFrame:
        """Sets stored results side by side. `fields` are of CompareRequest.

        compare(devices=["cpu", "gpu"]); compare(build_options=["", "-DFAST"])

        A warning counts the pairs that are left out.
        """
        request = research_pb2.CompareRequest(**fields)
        request.include_left_out = True
        rows = messages_of(self.stub.Compare(request))
        frame = tables.frame_of_messages(research_pb2.Comparison, rows)
        if fields.get("include_left_out"):
            return frame
        for reason, count in frame["left_out"].value_counts().items():
            warnings.warn(f"{count} of the pairs left out: {reason}", stacklevel=2)
        return frame[frame["left_out"].isna()].reset_index(drop=True)


def connect(
    address: str = "127.0.0.1:50051",
    *,
    token: str | None = None,
    tls: bool | Path = False,
) -> Client:
    """Connects to a running `clharvest serve`, on the first call.

    The default token is $CLHARVEST_TOKEN. `tls` is True to trust the system's
    authorities, or the path of a certificate to trust.
    """
    if token is None:
        token = os.environ.get("CLHARVEST_TOKEN", "")
    return Client(address, open_channel(address, token.strip(), tls))


def start(
    database: Path, *, program: str | None = None, flags: Sequence[str] = ()
) -> Client:
    """Starts a private server on a file, which is made if it is missing.

    `program` is clharvest's path; the default is $CLHARVEST_PROGRAM, then a
    search of PATH. `flags` are more of `clharvest serve`.
    """
    server = PrivateServer(pathlib.Path(database), program, list(flags))
    return Client(server.address, open_channel(server.address, server.token), server)
