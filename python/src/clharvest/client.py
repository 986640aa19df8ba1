"""The client, and the two ways to get one."""
import os
import pathlib
from typing import Sequence

from clharvest.channels import open_channel
from clharvest.judging import Judging
from clharvest.private_server import PrivateServer
from clharvest.submissions import Path


class Client(Judging):
    """A connection to one server. Use `connect` or `start`.

    Its methods are named as the CLI's commands, and their keywords as the flags. Calls
    raise `clharvest.Error` if they fail. It is a context manager.
    """

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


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
