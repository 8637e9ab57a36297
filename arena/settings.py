"""A server's settings. Each field is also a flag of `arena serve` and an ARENA_* variable."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, NewType, TypeVar

import platformdirs

from arena.errors import Invalid
from fishbot.channel import is_loopback

T = TypeVar("T")
Millis = NewType("Millis", int)  # written as a duration, such as 200ms

DEFAULT_DATA = platformdirs.user_data_path("fish-arena", appauthor=False)


def setting(default: T, meaning: str, **checks: Any) -> T:
    """A dataclass field that the command line turns into an option."""
    return field(default=default, metadata={"help": meaning, **checks})


class Registration(StrEnum):
    OPEN = "open"
    INVITATION = "invitation"
    CLOSED = "closed"


class LogFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


class LogLevel(StrEnum):
    DEBUG = "debug"
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


_PORT = {"min": 0, "max": 65535}


@dataclass(frozen=True, slots=True)
class Settings:
    data: Path = setting(DEFAULT_DATA, "The folder for the arena's data.", show_default=False)
    redis: str | None = setting(None, "The URL of a Redis to use instead of starting one.")
    house_bots: bool = setting(True, "Run the house bots.")
    grace: Millis = setting(Millis(50), "Time that a bot gets beyond its limit, for the network.")
    drain_time: Millis = setting(Millis(20_000), "How long running games get to end on a stop.")
    keep_replays: int = setting(1_000_000, "Keep the replays of this many latest games.", min=1)
    log_format: LogFormat = setting(LogFormat.TEXT, "How to write the log on standard error.")
    log_level: LogLevel = setting(LogLevel.INFO, "The least important lines to log.")

    host: str = setting("127.0.0.1", "The address to listen on.")
    port: int = setting(50051, "The gRPC port; 0 picks a free one.", **_PORT)
    http_port: int = setting(8080, "Reserved for web pages.", hidden=True, **_PORT)
    metrics_host: str = setting("127.0.0.1", "The address to serve metrics on.")
    metrics_port: int = setting(9464, "The metrics port; 0 picks a free one.", **_PORT)
    tls_cert: Path | None = setting(None, "The server's certificate chain, as PEM.")
    tls_key: Path | None = setting(None, "The certificate's private key, as PEM.")
    insecure: bool = setting(False, "Listen beyond loopback without TLS.")

    registration: Registration | None = setting(
        None, "Who may register bots. Default: open on loopback, else closed."
    )
    invitation_code: str | None = setting(None, "Let those who know this code register.")
    private: bool = setting(False, "Ask for a token even to read results.")

    max_bots: int = setting(10_000, "Registered bots.", min=1)
    max_streams: int = setting(64, "Streams a bot.", min=1)
    max_capacity: int = setting(1024, "Games at once a bot.", min=1, max=4096)
    max_running_games: int = setting(4096, "Games at once in all.", min=1)
    max_tournament_games: int = setting(2_000_000, "Games a tournament.", min=1)
    calls_per_second: int = setting(100, "Calls a caller, other than the admin.", min=1)
    registrations_per_hour: int = setting(600, "Attempts an address.", min=1)
    hello_time: Millis = setting(Millis(30_000), "Time for a stream to say hello.")

    def __post_init__(self) -> None:
        if bool(self.tls_cert) != bool(self.tls_key):
            raise Invalid("TLS takes both --tls-cert and --tls-key.")
        if not (is_loopback(self.host) or self.tls_cert or self.insecure):
            raise Invalid(
                f"Listening on {self.host} without TLS would send tokens over the network in the "
                "clear. Give --tls-cert and --tls-key, or accept that with --insecure."
            )
        if self.registration is Registration.INVITATION and not self.invitation_code:
            raise Invalid("Registration by invitation needs --invitation-code.")

    @property
    def who_registers(self) -> Registration:
        if self.registration:
            return self.registration
        if self.invitation_code:
            return Registration.INVITATION
        return Registration.OPEN if is_loopback(self.host) else Registration.CLOSED
