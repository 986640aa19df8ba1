"""How calls fail."""
import contextlib
from typing import Any, Iterator

import grpc


class Error(Exception):
    """A call failed. What becomes of a kernel is a result, never this."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        #: The gRPC status code's name, such as "NOT_FOUND".
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


@contextlib.contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except grpc.RpcError as error:
        raise Error(error.code().name, error.details()) from None


def messages_of(call: Any) -> Iterator[Any]:
    """A call's stream. The call is cancelled if the stream is abandoned."""
    try:
        with translated():
            yield from call
    finally:
        call.cancel()
