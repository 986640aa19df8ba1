"""Checking and tuning kernels."""
import dataclasses
from typing import Any, Iterable, Mapping, Sequence

import pandas

from clharvest import arrays
from clharvest.arrays import Array
from clharvest.checks import Judgements, add_examples, judgements_of
from clharvest.driving import Driving, started_of
from clharvest.errors import Error, messages_of, translated
from clharvest.examples import Function
from clharvest.launches import Launch, with_files_read
from clharvest.progress import events_of
from clharvest.sources import Source, SourceReader, macro_text
from clharvest.stored import Stored, save
from clharvest.submissions import Path, Size, take_selection
from clharvest.tables import as_list, listed
from clharvest.v1 import service_pb2
from clharvest.v1.kernel_pb2 import Program
from clharvest.v1.launch_pb2 import LaunchSpec
from clharvest.v1.research_pb2 import Tolerance
from clharvest.v1.result_pb2 import Result


@dataclasses.dataclass
class Tuning:
    job_id: int
    #: The job's rows of the table tunings. A detached job has none yet.
    variants: pandas.DataFrame

    @property
    def winners(self) -> pandas.DataFrame:
        """The best variant of each kernel, on each device at each size."""
        return self.variants[self.variants["standing"] == "WINNER"]


def take_terms(options: dict[str, Any]) -> dict[str, Any]:
    """Takes the fields that a check and a tuning share out of a call's keywords."""
    return {
        "seeds": options.pop("seeds", None),
        "tolerance": Tolerance(
            rtol=options.pop("rtol", None), atol=options.pop("atol", None)
        ),
        "outputs": listed(options.pop("outputs", ())),
        "only_given_sizes": options.pop("only_given_sizes", False),
        "detach": options.pop("detach", False),
    }


def shape_text(shape: Any) -> str:
    return "x".join(map(str, shape)) if isinstance(shape, (tuple, list)) else str(shape)


class Judging(Driving, Stored):
    def check(
        self,
        reference: Source | Result | int | Mapping[str, Array] | Function,
        candidates: Source | Iterable[Source],
        *,
        arguments: Mapping[str, Array] | None = None,
        kernel: str = "",
        candidate_launch: Launch | None = None,
        return_outputs: bool = False,
        only_given_inputs: bool = False,
        **options: Any,
    ) -> Judgements:
        """Judges candidates against a reference, on each device at each size.

        The reference is a program, a stored Result or its id, a dict of the expected
        arrays, or a function of `arguments` that returns such a dict. `arguments` are
        arrays or numbers, by the reference's names; the rest are planned. A function is
        tried on other floats too, unless `only_given_inputs`. `kernel` names one of a
        program's kernels. `options` are the other flags of `clharvest check`.
        """
        result = self._result_of(reference)
        if result is not None:
            if kernel or arguments:
                raise ValueError("a result has its own kernel and arguments")
            # An edited copy needs the macros that the original was built with.
            options["build_options"] = result.build_options, *as_list(
                options.get("build_options", ())
            )
        reader = SourceReader(self.stub, options)
        request = service_pb2.CheckRequest(
            **take_terms(options),
            settings=self._settings(options),
            return_outputs=return_outputs,
        )
        if result is not None:
            request.reference_result_id = result.id
        elif isinstance(reference, Mapping) or callable(reference):
            launch = request.settings.launch
            launch.kernel_name = kernel or launch.kernel_name
            with translated():
                add_examples(
                    request, self.stub, reference, arguments or {}, only_given_inputs
                )
        elif not isinstance(reference, (Result, int)):
            request.reference.CopyFrom(reader.read_one(reference))
            self._supply(request, kernel, arguments or {})

        found = list(reader.read(candidates))
        own = self._own_launch(candidate_launch)
        described = []
        for one in found:
            described.append(service_pb2.StoredCandidate(path=one.path, launch=own))
            if isinstance(one, Program) and one.HasField("launch"):
                described[-1].launch.CopyFrom(one.launch)
                one.ClearField("launch")
            if isinstance(one, Program) and one.HasField("labels"):
                described[-1].labels.CopyFrom(one.labels)
        added = self._store(found)
        for candidate, entry in zip(described, added):
            candidate.kernel_ids.extend(stored.id for stored in entry.kernels)
        request.stored_candidates.extend(described)
        events = events_of(self.stub.Check(request), self.progress) if found else ()
        return judgements_of(events, added, arguments or {})

    def tune(
        self,
        sources: Source | Iterable[Source] = (),
        *,
        param: Mapping[str, Any] | str | Sequence[str] = (),
        groups: str | Iterable[str | int | tuple[int | str, ...]] = (),
        restrict: str | Sequence[str] = (),
        global_: str | Sequence[str | int] = (),
        reference: Source | Result | int | None = None,
        variant_launch: Launch | None = None,
        budget: int | None = None,
        t4: Path | None = None,
        **options: Any,
    ) -> Tuning:
        """Finds the fastest variant that is right, as `clharvest tune` does.

        tune("gemm.cl", param={"TILE": [8, 16]}, groups="TILExTILE", size="512x512")

        The reference is a program, a stored Result or its id, and by default the first
        variant. Without sources it tunes that result's kernel, or else the stored
        kernels that `origin` and `kernel` select. `global_` is --global.
        """
        result, sources = self._result_of(reference), as_list(sources)
        reader = SourceReader(self.stub, options if sources else {})
        selection = take_selection(options)
        if selection is None or not (sources or result or selection.ByteSize()):
            raise ValueError("tune() needs sources, a result, or an origin or kernel")
        request = service_pb2.TuneRequest(
            **take_terms(options),
            programs=reader.read_all(sources),
            selection=selection,
            settings=self._settings(options),
            groups=map(shape_text, as_list(groups)),
            restrictions=as_list(restrict),
            variant_launch=self._own_launch(variant_launch),
            budget=budget,
            reference_result_id=result.id if result else 0,
        )
        if t4 is not None and request.detach:
            raise ValueError("t4 cannot wait for a detached job; call save_t4() later")
        if not isinstance(param, Mapping):
            param = dict(text.partition("=")[::2] for text in as_list(param))
        for name, values in param.items():
            request.parameters.add(
                name=name.strip(), values=map(macro_text, listed(values))
            )
        if global_:
            request.variant_launch.global_formulas.extend(map(str, listed(global_)))
        if reference is not None and not isinstance(reference, (Result, int)):
            request.reference.CopyFrom(reader.read_one(reference))
        events = events_of(self.stub.Tune(request), self.progress)
        job = started_of(next(events)).job_id
        for event in events:
            job = event.judged.verdict.job_id or job
        if t4 is not None:
            self.save_t4(job, t4)
        return Tuning(job, self.table("tunings", job_id=job, order_by=["variant"]))

    def save_t4(self, job: int, path: Path) -> None:
        """Writes a tuning job in the T4 results format."""
        save(self.stub.ExportTuning(service_pb2.ExportTuningRequest(job_id=job)), path)

    def evaluate(
        self,
        source: Source,
        arguments: Mapping[str, Array],
        *,
        size: Size,
        kernel: str = "",
        device: str = "0",
        outputs: Sequence[str] = (),
        **options: Any,
    ) -> dict[str, Array]:
        """Runs one kernel, memory-checked, and returns its buffers by name."""
        request = service_pb2.CheckRequest(
            reference=SourceReader(self.stub, options).read_one(source),
            settings=self._settings(options | {"device": device, "size": size}),
            seeds=1,
            outputs=as_list(outputs),
            return_outputs=True,
        )
        self._supply(request, kernel, arguments)
        events = list(messages_of(self.stub.Check(request)))
        return arrays.arrays_of(events[0].reference.outputs, arguments)

    def _result_of(self, reference: Any) -> Result | None:
        if hasattr(reference, "__index__"):
            return self.result(reference.__index__()).result
        return reference if isinstance(reference, Result) else None

    def _own_launch(self, launch: Launch | None) -> LaunchSpec | None:
        spec: LaunchSpec | None = with_files_read(self.stub, {"launch": launch})[
            "launch"
        ]
        return spec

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
