"""The gRPC server: its services, its options and its ports."""

import socket
import ssl
from pathlib import Path

import grpc
from grpc_health.v1 import health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from arena.api import (
    admin,
    bots,
    games,
    grades,
    health,
    human_games,
    ladder,
    ratings,
    referee,
    runners,
    schedules,
    staff,
    submissions,
    tournaments,
    web_sessions,
)
from arena.api.auth import Authenticator
from arena.common.errors import ArenaError, Invalid
from arena.common.settings import Settings

_SERVICES = [
    module.service
    for module in (
        referee,
        bots,
        submissions,
        runners,
        tournaments,
        schedules,
        games,
        human_games,
        grades,
        ratings,
        ladder,
        staff,
        web_sessions,
        admin,
    )
]
_NAMES = [service.descriptor.full_name for service in _SERVICES]
_OPTIONS = {
    "grpc.so_reuseport": 0,  # or a second server would share the port without an error
    "grpc.max_receive_message_length": 2**20,
    "grpc.enable_channelz": 0,
    "grpc.max_concurrent_streams": 256,
    "grpc.keepalive_time_ms": 10_000,
    "grpc.keepalive_timeout_ms": 10_000,
    "grpc.http2.ping_timeout_ms": 10_000,
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.http2.max_pings_without_data": 0,
    # Accept whatever keepalive another language's client has been given.
    "grpc.http2.min_ping_interval_without_data_ms": 100,
    "grpc.http2.max_ping_strikes": 0,
}


class Listener:
    """The gRPC server. It binds at once, so that a taken port is found before anything starts."""

    def __init__(
        self, authenticator: Authenticator, settings: Settings, local_socket: Path
    ) -> None:
        self._server = grpc.aio.server(
            handlers=[service.bind(authenticator) for service in _SERVICES],
            options=list(_OPTIONS.items()),
        )
        self.health = health.Health(_NAMES)
        health_pb2_grpc.add_HealthServicer_to_server(self.health, self._server)
        names = [*_NAMES, health.NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(names, self._server)
        host = settings.host.strip("[]")
        self.host = f"[{host}]" if ":" in host else host
        address = f"{self.host}:{settings.port}"
        try:
            _probe(host, settings.port)
            if settings.tls_cert and settings.tls_key:
                credentials = _credentials(settings.tls_cert, settings.tls_key)
                self.port = self._server.add_secure_port(address, credentials)
            else:
                self.port = self._server.add_insecure_port(address)
        except (OSError, RuntimeError) as error:
            raise ArenaError(
                f"Cannot listen on {address}: {getattr(error, 'strerror', 'it is in use')}. "
                "If another arena is running, stop it or choose another --port."
            ) from None
        self._server.add_insecure_port(f"unix:{local_socket}")

    async def start(self) -> None:
        """Start taking calls."""
        await self._server.start()

    async def stop(self) -> None:
        """Stop taking calls, and cancel those that have not ended in half a second."""
        await self._server.stop(grace=0.5)


def _probe(host: str, port: int) -> None:
    """Raise the OSError that binding the address would give.

    gRPC does not say why it cannot bind, and takes half of a name's addresses for success.
    """
    for family, *_, address in socket.getaddrinfo(
        host,
        port,
        type=socket.SOCK_STREAM,
        flags=socket.AI_ADDRCONFIG if host == "localhost" else 0,
    ):
        with socket.socket(family) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind(address)


def _credentials(certificate: Path, key: Path) -> grpc.ServerCredentials:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password=b"")
    except OSError as error:
        raise Invalid(
            f"{certificate} and {key} are not a PEM certificate and its unencrypted key: "
            f"{error.strerror}."
        ) from None
    return grpc.ssl_server_credentials([(key.read_bytes(), certificate.read_bytes())])
