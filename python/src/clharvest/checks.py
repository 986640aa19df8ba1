"""What a check gives back."""
import dataclasses
import warnings
from typing import Iterable, Mapping

from clharvest.arrays import Array, arrays_of
from clharvest.v1.check_pb2 import MATCH, CandidateVerdict
from clharvest.v1.service_pb2 import CheckEvent


@dataclasses.dataclass
class Judgement:
    #: The candidate's place among those given.
    index: int
    verdict: CandidateVerdict
    #: With return_outputs: the candidate's buffers, with the verdict's seed.
    outputs: dict[str, Array]
    #: With return_outputs: the reference's, with the first seed.
    reference_outputs: dict[str, Array]

    @property
    def matches(self) -> bool:
        return bool(self.verdict.verdict == MATCH)


def judgements_of(
    events: Iterable[CheckEvent], given: Mapping[str, Array]
) -> list[Judgement]:
    judgements = []
    reference: dict[str, Array] = {}
    for event in events:
        if event.added.rejection:
            name = event.added.path or f"candidate {event.added.index}"
            warnings.warn(f"rejected {name}: {event.added.rejection}", stacklevel=3)
        if event.HasField("reference"):
            reference = arrays_of(event.reference.outputs, given)
        if event.HasField("judged"):
            judged = event.judged
            outputs = arrays_of(judged.outputs, given)
            judgements.append(
                Judgement(judged.index, judged.verdict, outputs, reference)
            )
    return sorted(judgements, key=lambda judgement: judgement.index)
