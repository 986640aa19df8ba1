"""Shows how far a long call has come."""
import sys
import time
from typing import Any, Callable, Iterator

from clharvest.errors import messages_of

#: Takes what is done, what there is to do in all, and what those count. It is called
#: with 0 and 0 when the call ends.
Progress = Callable[[int, int, str], None]

QUIET_SECONDS = 1.0
REDRAW_SECONDS = 0.2


class ProgressLine:
    """A line on stderr, if that is a terminal or a notebook."""

    def __init__(self) -> None:
        self._next: float | None = None
        self._width = 0

    def __call__(self, done: int, total: int, unit: str) -> None:
        now = time.monotonic()
        if not total:
            self._next = None
            self._show("")
        elif self._next is None:
            self._next = now + QUIET_SECONDS
        elif now >= self._next:
            self._next = now + REDRAW_SECONDS
            self._show(f"{done:,}/{total:,} {unit}")

    def _show(self, text: str) -> None:
        if (text or self._width) and (
            sys.stderr.isatty() or "ipykernel" in sys.modules
        ):
            print(text.ljust(self._width), end="\r", file=sys.stderr, flush=True)
            self._width = len(text)


def events_of(call: Any, progress: Progress) -> Iterator[Any]:
    """A job's events. Leaving them, as Ctrl-C does, cancels the call."""
    done = total = 0
    unit = "launches"
    events = messages_of(call)
    try:
        for event in events:
            kind = event.WhichOneof("event")
            if kind == "started":
                total = event.started.pending_launches + event.started.stored_launches
            elif kind == "result":
                done = event.result.finished_launches
                total = event.result.total_launches
            elif kind == "judged":
                done, unit = done + 1, "verdicts"
            if total:
                progress(done, max(done, total), unit)
            yield event
    finally:
        call.cancel()
        progress(0, 0, unit)
