"""How to reach an arena."""

import ipaddress
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

import grpc

DEFAULT_ADDRESS = "localhost:50051"

# Notice a silently dead connection within nine seconds.
_KEEPALIVE = {
    "grpc.keepalive_time_ms": 4000,
    "grpc.keepalive_timeout_ms": 5000,
    "grpc.http2.ping_timeout_ms": 5000,
    "grpc.http2.max_pings_without_data": 0,
}
_OPTIONS = {
    "grpc.enable_retries": 0,
    "grpc.enable_channelz": 0,
    # A new channel then really dials, instead of sharing an old one's back-off.
    "grpc.use_local_subchannel_pool": 1,
}


@dataclass(frozen=True, slots=True)
class Target:
    address: str
    """Those of an arena's servers, with commas between. Channels lead to the first."""
    tls: bool = False
    tls_ca: Path | None = None

    @staticmethod
    def of(
        address: str | None, tls: bool | None, tls_ca: str | os.PathLike[str] | None
    ) -> "Target":
        """Fill what is not given from the environment. Raises ValueError."""
        address = (address or os.environ.get("ARENA_ADDR") or DEFAULT_ADDRESS).strip()
        if not address.startswith("unix:"):
            address = ",".join(dict.fromkeys(map(_with_port, address.split(","))))
        authority = tls_ca or os.environ.get("ARENA_TLS_CA")
        if authority and not _holds_certificate(Path(authority)):
            raise ValueError(f"{authority} is not a readable file of PEM certificates.")
        if tls is None:
            tls = os.environ.get("ARENA_TLS", "").lower() in ("1", "true", "yes", "on")
        return Target(address, tls or bool(authority), Path(authority) if authority else None)

    @property
    def servers(self) -> list["Target"]:
        """A target for each address."""
        addresses = [self.address] if self._is_socket else self.address.split(",")
        return [replace(self, address=address) for address in addresses]

    @property
    def has_standby(self) -> bool:
        return len(self.servers) > 1

    @property
    def first(self) -> str:
        return self.servers[0].address

    @property
    def host(self) -> str:
        return self.first.rpartition(":")[0].strip("[]").lower()

    @property
    def is_local(self) -> bool:
        return self._is_socket or is_loopback(self.host)

    @property
    def _is_socket(self) -> bool:
        return self.address.startswith("unix:")

    def channel(self) -> grpc.Channel:
        if self.tls:
            return grpc.secure_channel(self.first, self._credentials(), self._options())
        return grpc.insecure_channel(self.first, self._options())

    def async_channel(self) -> grpc.aio.Channel:
        if self.tls:
            return grpc.aio.secure_channel(self.first, self._credentials(), self._options())
        return grpc.aio.insecure_channel(self.first, self._options())

    def _credentials(self) -> grpc.ChannelCredentials:
        return grpc.ssl_channel_credentials(self.tls_ca.read_bytes() if self.tls_ca else None)

    def _options(self) -> list[tuple[str, int]]:
        # gRPC would send even localhost through http_proxy.
        options = _OPTIONS | {"grpc.enable_http_proxy": int(not self.is_local)}
        # A hosted bot is frozen between its turns, and would wake to find its ping unanswered.
        if not self._is_socket:
            options |= _KEEPALIVE
        if self.has_standby:
            options["grpc.min_reconnect_backoff_ms"] = 5000  # this is gRPC's time to connect
        return list(options.items())


def _with_port(address: str) -> str:
    if not re.fullmatch(r"(\[[\w:.%]+\]|[\w.-]+)(:\d{1,5})?", address := address.strip()):
        raise ValueError(
            f"{address!r} is not an address. Write it like {DEFAULT_ADDRESS}, "
            "with commas between several."
        )
    return address if re.search(r":\d+$", address) else f"{address}:50051"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def authorization(token: str | None) -> tuple[tuple[str, str], ...]:
    """The metadata for a token. Raises ValueError."""
    if not token:
        return ()
    if not re.fullmatch(r"[!-~]+", token.strip()):
        raise ValueError("The token has characters that no token has. Copy it again.")
    return (("authorization", f"Bearer {token.strip()}"),)


def _holds_certificate(path: Path) -> bool:
    try:
        return b"BEGIN CERTIFICATE" in path.read_bytes()
    except OSError:
        return False
