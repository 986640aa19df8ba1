"""Storing and running kernels, and the jobs that do so."""
import dataclasses
import itertools
import os
import subprocess
import warnings
from typing import Any, Iterable, Iterator, Sequence

from clharvest.connection import Connection
from clharvest.errors import Error, messages_of
from clharvest.private_server import find_program
from clharvest.progress import events_of
from clharvest.sources import Rejection, Source, SourceReader
from clharvest.submissions import Path, take_selection
from clharvest.tables import as_list
from clharvest.v1 import service_pb2
from clharvest.v1.check_pb2 import CandidateVerdict
from clharvest.v1.kernel_pb2 import Program
from clharvest.v1.result_pb2 import Device, Result
from clharvest.v1.service_pb2 import AddedProgram

BATCH_PROGRAMS = 128
BATCH_BYTES = 4 << 20


@dataclasses.dataclass
class Results(Iterator[Result]):
    """A job's results, as they come. The job stops if this is dropped early."""

    #: What the job found to do.
    started: service_pb2.JobStarted
    _events: Iterator[Any]

    @property
    def job_id(self) -> int:
        return self.started.job_id

    def __next__(self) -> Result:
        result: Result = next(
            event.result.result for event in self._events if event.HasField("result")
        )
        return result


def batches_of(programs: Iterable[Program]) -> Iterator[service_pb2.AddProgramsRequest]:
    batch, size = service_pb2.AddProgramsRequest(), 0
    for program in programs:
        if len(batch.programs) == BATCH_PROGRAMS or size > BATCH_BYTES:
            yield batch
            batch, size = service_pb2.AddProgramsRequest(), 0
        batch.programs.append(program)
        size += program.ByteSize()
    yield batch


def started_of(event: Any) -> service_pb2.JobStarted:
    started: service_pb2.JobStarted = event.started
    for warning in started.warnings:
        warnings.warn(warning, stacklevel=3)
    return started


class Driving(Connection):
    def devices(self) -> list[Device]:
        return list(self._ask("ListDevices", service_pb2.ListDevicesRequest()).devices)

    def selftest(
        self, device: str | Sequence[str] = ()
    ) -> list[service_pb2.SelfTestLine]:
        request = service_pb2.SelfTestRequest(devices=as_list(device))
        return list(messages_of(self.stub.SelfTest(request)))

    def add(
        self, sources: Source | Iterable[Source], **options: Any
    ) -> list[AddedProgram]:
        """Stores programs with their headers. One that is rejected gives a warning.

        `options` are origin, build_options, include (-I), define (-D), prelude and
        infer_macros.
        """
        reader = SourceReader(self.stub, options)
        if options:
            raise TypeError(f"add() takes no {', '.join(options)}")
        return self._store(list(reader.read(sources)))

    def _store(self, found: Sequence[Program | Rejection]) -> list[AddedProgram]:
        """Returns an entry for each of `found`."""
        programs = (one for one in found if isinstance(one, Program))
        stored = itertools.chain.from_iterable(
            response.programs
            for response in messages_of(self.stub.AddPrograms(batches_of(programs)))
        )
        added = []
        try:
            for index, one in enumerate(found):
                self.progress(index, len(found), "programs")
                entry = (
                    next(stored)
                    if isinstance(one, Program)
                    else AddedProgram(path=one.path, rejection=one.reason)
                )
                entry.index = index
                added.append(entry)
                name = entry.path or f"program {index}"
                if entry.rejection:
                    warnings.warn(f"rejected {name}: {entry.rejection}", stacklevel=3)
                for warning in entry.warnings:
                    warnings.warn(f"{name}: {warning}", stacklevel=3)
            # The server ends its job when it has sent the last.
            next(stored, None)
        finally:
            self.progress(0, 0, "programs")
        return added

    def drive(
        self,
        *,
        include_stored: bool = False,
        dry_run: bool = False,
        detach: bool = False,
        **options: Any,
    ) -> Results:
        """Runs the stored kernels that lack a result, and yields the results.

        `options` are the flags of `clharvest drive`, such as origin="npb",
        size="64x64/8x8", runs="auto" or inputs="captured", and the fields of
        DriveSettings. `launch` is a launch file's path, or a dict of the same form in
        which an array may stand for a data file. An empty list of origins or kernels
        selects nothing.
        """
        selection = take_selection(options)
        if selection is None:
            return Results(service_pb2.JobStarted(), iter(()))
        request = service_pb2.DriveRequest(
            selection=selection,
            settings=self._settings(options),
            include_stored=include_stored,
            dry_run=dry_run,
            detach=detach,
        )
        events = events_of(self.stub.Drive(request), self.progress)
        return Results(started_of(next(events)), events)

    def run(self, sources: Source | Iterable[Source], **options: Any) -> Results:
        """`add`, then `drive` those kernels. Stored results are yielded too."""
        added = self._store(list(SourceReader(self.stub, options).read(sources)))
        kernels = [kernel for program in added for kernel in program.kernels]
        if names := set(as_list(options.pop("kernel", ()))):
            if missing := names - {kernel.kernel_name for kernel in kernels}:
                raise Error("NOT_FOUND", f"the sources hold no kernel {missing.pop()}")
            kernels = [kernel for kernel in kernels if kernel.kernel_name in names]
        ids = [kernel.id for kernel in kernels]
        return self.drive(kernel_ids=ids, include_stored=True, **options)

    submit = run

    def capture(self, command: Sequence[Path], *flags: str) -> int:
        """Runs `clharvest capture FLAGS -- COMMAND` here, and returns its exit code."""
        program = self._server.program if self._server else find_program(None)
        return subprocess.run(
            [
                program,
                f"--server={self.address}",
                *self._channel.flags,
                "capture",
                *flags,
                "--",
                *command,
            ],
            env=os.environ | {"CLHARVEST_TOKEN": self._channel.token},
        ).returncode

    def jobs(self) -> list[service_pb2.Job]:
        return list(self._ask("ListJobs", service_pb2.ListJobsRequest()).jobs)

    def follow(self, job: int) -> Iterator[Result | CandidateVerdict]:
        """Yields all of a job's rows until it ends. Leaving does not stop it."""
        call = self.stub.FollowJob(service_pb2.FollowJobRequest(id=job))
        for event in events_of(call, self.progress):
            if event.HasField("result"):
                yield event.result.result
            elif event.HasField("judged"):
                yield event.judged.verdict

    def cancel(self, job: int) -> service_pb2.Job:
        ended: service_pb2.Job = self._ask(
            "CancelJob", service_pb2.CancelJobRequest(id=job)
        )
        return ended
