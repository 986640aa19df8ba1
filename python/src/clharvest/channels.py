"""Connections, with TLS and tokens."""
import pathlib
import re
from typing import Any

import grpc

from clharvest.submissions import Path

OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    # A call fails within half a minute if the server has vanished.
    ("grpc.keepalive_time_ms", 15_000),
    ("grpc.keepalive_timeout_ms", 15_000),
    ("grpc.http2.ping_timeout_ms", 15_000),
    ("grpc.http2.max_pings_without_data", 0),
    # $http_proxy is meant for the web.
    ("grpc.enable_http_proxy", 0),
]


def open_channel(address: str, token: str = "", tls: bool | Path = False) -> Any:
    if tls:
        roots = None if isinstance(tls, bool) else pathlib.Path(tls).read_bytes()
        credentials = grpc.ssl_channel_credentials(roots)
        flag = "--tls" if isinstance(tls, bool) else f"--tls-ca={tls}"
        return _Signed(grpc.secure_channel(address, credentials, OPTIONS), token, flag)
    if token and not re.fullmatch(r"(localhost|127(\.\d+){3}|\[::1\]):\d+", address):
        raise ValueError(f"a token is not sent to {address} in the clear; give tls=")
    return _Signed(grpc.insecure_channel(address, OPTIONS), token)


class _Signed:
    """A channel whose calls all carry a token."""

    def __init__(self, channel: Any, token: str, *flags: str) -> None:
        #: What the CLI needs in order to connect likewise.
        self.token, self.flags = token, flags
        self._channel = channel
        self._metadata = [("authorization", f"Bearer {token}")] if token else []

    def close(self) -> None:
        self._channel.close()

    def __getattr__(self, kind: str) -> Any:
        def method(*arguments: Any, **keywords: Any) -> Any:
            call = getattr(self._channel, kind)(*arguments, **keywords)
            return lambda request, **more: call(
                request, **{"metadata": self._metadata, **more}
            )

        return method
