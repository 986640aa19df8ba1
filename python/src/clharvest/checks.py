"""The request of a check, and what it gives back."""
import dataclasses
import warnings
from typing import Any, Iterable, Mapping, Sequence

import numpy

from clharvest.arrays import Array, arrays_of
from clharvest.examples import Function, as_array, examples_of
from clharvest.launches import array_data
from clharvest.v1.check_pb2 import FAILED, MATCH, CandidateVerdict
from clharvest.v1.launch_pb2 import ArgumentSpec
from clharvest.v1.service_pb2 import AddedProgram, CheckEvent, CheckRequest


@dataclasses.dataclass
class Judgement:
    #: The candidate's place among those given.
    index: int
    verdict: CandidateVerdict
    #: With return_outputs: the candidate's buffers, after the verdict's plan.
    outputs: dict[str, Array]
    #: With return_outputs: a reference kernel's, on the first seed's inputs.
    reference_outputs: dict[str, Array]

    @property
    def matches(self) -> bool:
        return bool(self.verdict.verdict == MATCH)


class Judgements(list[Judgement]):
    #: The check's job, which is all that a detached one returns.
    job_id = 0


def fast_p(judgements: Sequence[Judgement], p: float) -> float:
    """KernelBench's score: the share that match and are over p times as fast."""
    fast = [j for j in judgements if j.matches and (p <= 0 or j.verdict.speedup > p)]
    return len(fast) / max(len(judgements), 1)


def give(spec: ArgumentSpec, given: Any, stub: Any) -> None:
    """An array is a buffer, and a number or a list of lanes is a value."""
    if isinstance(given, numpy.ndarray) and given.ndim:
        spec.fills.add(data=array_data(given, stub))
    else:
        lanes = numpy.ravel(given).tolist()
        spec.value.add().values.numbers.extend(str(lane + 0) for lane in lanes)


def add_examples(
    request: CheckRequest,
    stub: Any,
    reference: Function | Mapping[str, Array],
    arguments: Mapping[str, Array],
    only_given_inputs: bool,
) -> None:
    """The arrays' own types say what a candidate must take, since no kernel does."""
    inputs = {
        name: as_array(given) if getattr(given, "ndim", 0) else given
        for name, given in arguments.items()
    }
    for family, given, expected in examples_of(
        reference, inputs, request.outputs, request.settings.seed, only_given_inputs
    ):
        example = request.examples.add(family=family, launch=request.settings.launch)
        for name, value in given.items():
            give(example.launch.arguments.add(name=name), value, stub)
        for name, array in expected.items():
            example.arrays.add(name=name, data=array_data(array, stub))
    request.ClearField("outputs")


def judgements_of(
    events: Iterable[CheckEvent],
    added: Sequence[AddedProgram],
    given: Mapping[str, Array],
) -> Judgements:
    """A candidate that is rejected has failed too, though no row says so."""
    judgements = Judgements()
    rejected = {entry.index: entry for entry in added if entry.rejection}
    reference: dict[str, Array] = {}
    for event in events:
        if event.added.rejection and event.added.index not in rejected:
            rejected[event.added.index] = event.added
            name = event.added.path or f"candidate {event.added.index}"
            warnings.warn(f"rejected {name}: {event.added.rejection}", stacklevel=3)
        judgements.job_id = event.started.job_id or judgements.job_id
        if event.HasField("reference"):
            reference = arrays_of(event.reference.outputs, given)
        if event.HasField("judged"):
            judged = event.judged
            outputs = arrays_of(judged.outputs, given)
            judgements.append(
                Judgement(judged.index, judged.verdict, outputs, reference)
            )
    rounds = {(j.verdict.opencl_env, j.verdict.requested_size) for j in judgements}
    for device, size in sorted(rounds) or [("", "")]:
        for index, entry in rejected.items():
            judgements.append(Judgement(index, CandidateVerdict(
                verdict=FAILED, detail=entry.rejection, path=entry.path,
                opencl_env=device, requested_size=size), {}, {}))
    judgements.sort(key=lambda judgement: judgement.index)
    return judgements
