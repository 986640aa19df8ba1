"""What every part of the client needs."""
from typing import Any

from clharvest import submissions
from clharvest.errors import translated
from clharvest.launches import with_files_read
from clharvest.private_server import PrivateServer
from clharvest.progress import Progress, ProgressLine
from clharvest.v1.service_pb2 import DriveSettings
from clharvest.v1.service_pb2_grpc import ClharvestStub


class Connection:
    def __init__(
        self, address: str, channel: Any, server: PrivateServer | None = None
    ) -> None:
        self.address = address
        self._server = server
        self._channel = channel
        #: The stub, which has every call of the API.
        self.stub: Any = ClharvestStub(self._channel)
        #: It hears how far a long call has come, and may be replaced.
        self.progress: Progress = ProgressLine()

    def close(self) -> None:
        """Ends the calls in progress, and the server if `start` made it."""
        self._channel.close()
        if self._server:
            self._server.stop()

    def _ask(self, call: str, request: Any) -> Any:
        with translated():
            return getattr(self.stub, call)(request)

    def _settings(self, keywords: dict[str, Any]) -> DriveSettings:
        return submissions.settings_of(
            with_files_read(self.stub, submissions.under_field_names(keywords))
        )
