"""An arena's addresses, and the gRPC channels and metadata with which to call it."""

import ipaddress
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

import grpc

DEFAULT_ADDRESS = "localhost:50051"
_HTTPS = re.compile(r"https://([^/?#]*).*", re.IGNORECASE)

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
    """The addresses of an arena's servers, and whether and how to use TLS with them."""

    address: str
    """The servers' addresses, with commas between. Channels lead to the first."""
    tls: bool = False
    tls_ca: Path | None = None

    @staticmethod
    def of(
        address: str | None, tls: bool | None, tls_ca: str | os.PathLike[str] | None
    ) -> "Target":
        """Return a target, with what is not given taken from the environment. Raises ValueError.

        An address is HOST:PORT, or that of any of the arena's pages if it begins with https://.
        """
        address = (address or os.environ.get("ARENA_ADDR") or DEFAULT_ADDRESS).strip()
        if not address.startswith("unix:"):
            addresses = [each.strip() for each in address.split(",")]
            tls = any(map(_HTTPS.fullmatch, addresses)) or tls
            address = ",".join(dict.fromkeys(map(_with_port, addresses)))
        authority = tls_ca or os.environ.get("ARENA_TLS_CA")
        if authority and not _holds_certificate(Path(authority)):
            raise ValueError(f"{authority} is not a readable file of PEM certificates.")
        if tls is None:
            tls = os.environ.get("ARENA_TLS", "").lower() in ("1", "true", "yes", "on")
        return Target(address, tls or bool(authority), Path(authority) if authority else None)

    @property
    def servers(self) -> list["Target"]:
        """Return a target for each address, in order."""
        addresses = [self.address] if self.is_socket else self.address.split(",")
        return [replace(self, address=address) for address in addresses]

    @property
    def has_standby(self) -> bool:
        """Return whether there is more than one address, so that another server could take over."""
        return len(self.servers) > 1

    @property
    def first(self) -> str:
        """Return the address to which channels lead."""
        return self.servers[0].address

    @property
    def host(self) -> str:
        """Return the first address's host, in lower case and without its port or brackets."""
        return self.first.rpartition(":")[0].strip("[]").lower()

    @property
    def is_local(self) -> bool:
        """Return whether the first address is a Unix socket or a loopback address."""
        return self.is_socket or is_loopback(self.host)

    @property
    def is_socket(self) -> bool:
        """Return whether the address is that of a Unix socket."""
        return self.address.startswith("unix:")

    def channel(self) -> grpc.Channel:
        """Return a new blocking channel to the first address."""
        if self.tls:
            return grpc.secure_channel(self.first, self._credentials(), self._options())
        return grpc.insecure_channel(self.first, self._options())

    def async_channel(self) -> grpc.aio.Channel:
        """Return a new asyncio channel to the first address."""
        if self.tls:
            return grpc.aio.secure_channel(self.first, self._credentials(), self._options())
        return grpc.aio.insecure_channel(self.first, self._options())

    def _credentials(self) -> grpc.ChannelCredentials:
        return grpc.ssl_channel_credentials(self.tls_ca.read_bytes() if self.tls_ca else None)

    def _options(self) -> list[tuple[str, int]]:
        # gRPC would send even localhost through http_proxy.
        options = _OPTIONS | {"grpc.enable_http_proxy": int(not self.is_local)}
        # A hosted bot is frozen between its turns, and would wake to find its ping unanswered.
        if not self.is_socket:
            options |= _KEEPALIVE
        if self.has_standby:
            options["grpc.min_reconnect_backoff_ms"] = 5000  # this is gRPC's time to connect
        return list(options.items())


def _with_port(address: str) -> str:
    url = _HTTPS.fullmatch(address)
    # gRPC's paths begin at the host's root, whatever path the pages have.
    server, port = (url[1].lower(), 443) if url else (address, 50051)
    if not re.fullmatch(r"(\[[\w:.%]+\]|[\w.-]+)(:\d{1,5})?", server):
        plain_http = address.lower().startswith("http://")
        raise ValueError(
            f"{address!r} is not an address. Write it like {DEFAULT_ADDRESS} or "
            "https://arena.example.org, with commas between several."
            + " With http://, the pages' port is not the one for bots and commands."
            * plain_http
        )
    return server if re.search(r":\d+$", server) else f"{server}:{port}"


def is_loopback(host: str) -> bool:
    """Return whether the host is `localhost` or a loopback address, without asking DNS."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def authorization(token: str | None) -> tuple[tuple[str, str], ...]:
    """Return the call metadata that carries a token, or none for no token. Raises ValueError."""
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
