"""The parser of Redis URLs. No error quotes any part of a URL, since it can hold a password."""

import os
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import SplitResult, unquote, urlsplit

from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.connection import SSLConnection, UnixDomainSocketConnection
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from arena.common.errors import Invalid

Address = tuple[str, int]

_SENTINEL = "+sentinel"
_TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_OPTIONS = {
    "redis": ("replicas",),
    "rediss": ("replicas", *_TLS_FILES),
    "redis+sentinel": ("replicas", "sentinel_password"),
    "rediss+sentinel": ("replicas", "sentinel_password", *_TLS_FILES),
    "unix": ("replicas", "db"),
}


@dataclass(frozen=True, slots=True, repr=False)
class Location:
    """A parsed Redis URL: where Redis or its Sentinels are, and how to log in."""

    url: str
    replicas: int
    """How many replicas must have a write before it counts."""
    server: dict[str, Any]
    """redis-py's arguments for Redis, less its address if Sentinels know that."""
    master_name: str = ""
    sentinels: list[dict[str, Any]] = field(default_factory=list)
    """redis-py's arguments for each Sentinel."""

    @classmethod
    def parse(cls, url: str) -> Self:
        """Return the location that a --redis URL describes. Raises Invalid."""
        try:
            return cls._parse(url.strip())
        except ValueError:
            raise Invalid(
                "--redis takes redis://:PASSWORD@HOST:6379/0, unix:///PATH or "
                "redis+sentinel://HOST:26379,HOST:26379/NAME, with rediss for TLS.\n"
                "In a password, write / as %2F, ? as %3F, # as %23 and % as %25."
            ) from None

    @classmethod
    def _parse(cls, url: str) -> Self:
        parts = urlsplit(url)
        if parts.scheme not in _OPTIONS or "#" in url:
            raise ValueError
        options = _options(parts)
        replicas = _number(options.get("replicas", "0"), "replicas")
        login = {"username": parts.username, "password": parts.password}
        server: dict[str, Any] = {key: unquote(value) for key, value in login.items() if value}
        if parts.scheme == "unix":
            if parts.hostname or not parts.path:
                raise ValueError
            server |= {"connection_class": UnixDomainSocketConnection, "path": unquote(parts.path)}
            return cls(url, replicas, server | {"db": _number(options.get("db", "0"), "db")})
        tls = _tls(options) if parts.scheme.startswith("rediss") else {}
        hosts, path = parts.netloc.rpartition("@")[2], parts.path.strip("/")
        if not parts.scheme.endswith(_SENTINEL):
            return cls(url, replicas, server | tls | _address(hosts, 6379) | {"db": int(path or 0)})
        name, _, db = path.partition("/")
        if not name or "@" in name:
            raise ValueError
        shared = tls | {"password": options.get("sentinel_password")}
        sentinels = [shared | _address(host, 26379) for host in hosts.split(",")]
        return cls(url, replicas, server | tls | {"db": int(db or 0)}, unquote(name), sentinels)

    def at(self, master: Address) -> Self:
        """Return the location of the master that the Sentinels have named, with no Sentinels."""
        parts, (host, port) = urlsplit(self.url), master
        login = "".join(parts.netloc.rpartition("@")[:2])
        direct = SplitResult(
            parts.scheme.removesuffix(_SENTINEL),
            f"{login}[{host}]:{port}" if ":" in host else f"{login}{host}:{port}",
            f"/{self.server['db']}",
            "&".join(each for each in parts.query.split("&") if not each.startswith("sentinel_")),
            "",
        )
        server = self.server | {"host": host, "port": port}
        return type(self)(direct.geturl(), self.replicas, server)


def connect(arguments: dict[str, Any]) -> Redis:
    """Return a client that dials when it is used, and once more if a connection has gone stale.

    Callers set their own time limits. redis-py's is an `asyncio.wait_for`, which on Python 3.11 can
    swallow its task's cancellation.
    """
    pool = BlockingConnectionPool(
        max_connections=16,
        protocol=2,
        socket_connect_timeout=3,
        socket_timeout=None,
        retry=Retry(NoBackoff(), 1),
        **arguments,
    )
    return Redis.from_pool(pool)


def _options(parts: SplitResult) -> dict[str, str]:
    """Return the options in the URL's query. A + stays a +, since passwords contain it."""
    pairs = (each.partition("=") for each in parts.query.split("&") if each)
    options = {name: unquote(value) for name, _, value in pairs}
    if not set(options) <= set(known := _OPTIONS[parts.scheme]):
        raise Invalid(
            f"The options that --redis takes after {parts.scheme}://…? are: {', '.join(known)}.\n"
            "In a password, write ? as %3F and & as %26."
        )
    return options


def _number(text: str, option: str) -> int:
    if not text.isdecimal():
        raise Invalid(f"{option} in --redis takes a number, as in ?{option}=1.")
    return int(text)


def _address(text: str, usual_port: int) -> dict[str, Any]:
    parts = urlsplit(f"//{text}")
    if not parts.hostname or "," in text:
        raise ValueError
    parts.hostname.encode("idna")  # raises for a name that the resolver would choke on
    return {"host": parts.hostname, "port": parts.port or usual_port}


def _tls(options: dict[str, str]) -> dict[str, Any]:
    files = {name: options[name] for name in _TLS_FILES if name in options}
    for name, path in files.items():
        if not os.access(path, os.R_OK):
            raise Invalid(f"{name} in --redis names a file that cannot be read.")
    if "ssl_keyfile" in files and "ssl_certfile" not in files:
        raise Invalid("ssl_keyfile in --redis needs ssl_certfile too.")
    return {"connection_class": SSLConnection, "ssl_check_hostname": True, **files}
