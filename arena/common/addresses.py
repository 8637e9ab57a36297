"""Where a call comes from, as a reverse proxy or a web process tells it to the next in line."""

from collections.abc import Sequence
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, ip_address

# The gRPC metadata with which a web process says for whom it calls.
VISITOR = "arena-visitor"
"""The visitor's address, or ALL_VISITORS."""
VISITOR_IS_LOCAL = "arena-visitor-is-local"
"""Present if the visitor is on the web process's own machine."""
WEB_TOKEN = "arena-web-token"
"""The proof that the caller is a web process, unless it uses the server's private socket."""

ALL_VISITORS = "all"
"""Stands for the visitor in a call whose answer all visitors share, such as for a cached page."""


def origin_address(
    peer: str, forwarded_for: Sequence[str], proxies: Sequence[IPv4Network | IPv6Network]
) -> str:
    """Return the peer's address, or if the peer is a trusted proxy, the address that it names.

    `forwarded_for` holds the values of the call's X-Forwarded-For headers.
    """
    with suppress(ValueError, IndexError):
        if any(ip_address(peer) in network for network in proxies):
            # The proxy adds the last entry. Those before it are whatever the caller sent.
            return str(ip_address(forwarded_for[-1].rpartition(",")[2].strip()))
    return peer
