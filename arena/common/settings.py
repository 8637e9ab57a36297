"""A server's and a runner's settings. Each field is also a flag and an ARENA_* variable."""

import ipaddress
import os
import re
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, NewType, TypeVar

import platformdirs

from arena.common import webhook_settings
from arena.common.errors import Invalid
from arena.common.review_work import review_work

T = TypeVar("T")
Millis = NewType("Millis", int)  # written as a duration, such as 200ms

try:
    DEFAULT_DATA = platformdirs.user_data_path("fish-arena", appauthor=False)
except RuntimeError:  # a user with no home, as in some containers
    DEFAULT_DATA = Path("fish-arena")


def setting(default: T, meaning: str, **checks: Any) -> T:
    """Return a dataclass field that the command line turns into an option.

    `meaning` is the option's help text, and `checks` may give its `min`, `max` and `metavar`.
    """
    return field(default=default, metadata={"help": meaning, **checks})


def flag(default: T, meaning: str, **checks: Any) -> T:
    """Declare a dataclass field as a command-line flag that has no ARENA_* variable."""
    return setting(default, meaning, envvar=None, **checks)


class Registration(StrEnum):
    """Who may register a bot: anyone, those with the invitation code, or only the admin."""

    OPEN = "open"
    INVITATION = "invitation"
    CLOSED = "closed"


class LogFormat(StrEnum):
    """How a log line is written: as text for people, or as a JSON object for programs."""

    TEXT = "text"
    JSON = "json"


class LogLevel(StrEnum):
    """The least important kind of line that is still logged."""

    DEBUG = "debug"
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


def parse_trusted_proxies(
    proxies: str | None,
) -> list[ipaddress.IPv4Network | ipaddress.IPv6Network]:
    """Return the IP addresses and networks that stand between commas, or raise Invalid."""
    networks = []
    for proxy in proxies.split(",") if proxies else ():
        try:
            networks.append(ipaddress.ip_network(proxy.strip()))
        except ValueError:
            raise Invalid(
                f"--trusted-proxies names {proxy.strip()!r}, which is no IP address or network. "
                "Write it like 127.0.0.1,10.0.0.0/8."
            ) from None
    return networks


def parse_allowed_hosts(hosts: str | None) -> list[str]:
    """Return the host names that stand between commas, in lower case, or raise Invalid."""
    names = [name.strip().lower() for name in hosts.split(",")] if hosts else []
    if not all(re.fullmatch(r"[\w.-]{1,253}", name, re.ASCII) for name in names):
        raise Invalid("--allowed-hosts takes names without ports, such as fish.test,arena.test.")
    return names


def parse_base_path(path: str | None) -> str:
    """Return a base path as links start with it, such as "/fish" or "", or raise Invalid."""
    base = f"/{(path or '').strip('/')}".rstrip("/")
    if not re.fullmatch(r"(/\w[\w.~-]*)*", base, re.ASCII) or len(base) > 100:
        raise Invalid(
            "--base-path takes a path such as /fish, of up to 100 letters, digits, dots, - and _."
        )
    return base


_PORT = {"min": 0, "max": 65535}


@dataclass(frozen=True, slots=True)
class Settings:
    """The settings of `arena serve`. Making one raises Invalid if they conflict or are unsafe."""

    data: Path = setting(DEFAULT_DATA, "The folder for the arena's data.", metavar="DIR")
    redis: str | None = setting(
        None,
        "The URL of a Redis, or of its Sentinels, to use instead of starting one.",
        metavar="URL",
    )
    name: str | None = setting(None, "The arena's name, for its pages.", metavar="TEXT")
    about: Path | None = setting(
        None,
        "A Markdown text for the front page. Neither this nor --name replaces what "
        "`arena front-page edit` has set.",
        metavar="FILE",
    )
    house_bots: bool = setting(True, "Run the house bots.")
    runner: bool = setting(True, "Run a runner, which plays submitted bots.")
    bot_packages: Path | None = setting(
        None,
        "The Python packages that runners install for submitted bots, one on each line.",
        metavar="FILE",
    )
    web: bool = setting(True, "Serve the web pages.")
    human_games: bool = setting(True, "Let people play against the bots, at /play.")
    human_move_time: Millis = setting(Millis(600_000), "Time that a person has for each move.")
    grace: Millis = setting(Millis(50), "Time that a bot gets beyond its limit, for the network.")
    drain_time: Millis = setting(Millis(20_000), "How long running games get to end on a stop.")
    keep_replays: int = setting(1_000_000, "Keep the replays of this many latest games.", min=1)
    log_format: LogFormat = setting(LogFormat.TEXT, "How to write the log on standard error.")
    log_level: LogLevel = setting(LogLevel.INFO, "The least important lines to log.")

    host: str = setting("127.0.0.1", "The address to listen on.", metavar="HOST")
    port: int = setting(50051, "The gRPC port; 0 picks a free one.", **_PORT)
    http_host: str = setting("127.0.0.1", "The address to serve pages on.", metavar="HOST")
    http_port: int = setting(8080, "The pages' port; 0 picks a free one.", **_PORT)
    base_path: str | None = setting(
        None, "Serve the pages under this path, such as /fish.", metavar="PATH"
    )
    allowed_hosts: str | None = setting(
        None,
        "Names besides localhost under which pages on loopback may be opened.",
        metavar="NAME,NAME",
    )
    metrics_host: str = setting("127.0.0.1", "The address to serve metrics on.", metavar="HOST")
    metrics_port: int = setting(9464, "The metrics port; 0 picks a free one.", **_PORT)
    tls_cert: Path | None = setting(None, "The server's certificate chain, as PEM.", metavar="FILE")
    tls_key: Path | None = setting(None, "The certificate's private key, as PEM.", metavar="FILE")
    insecure: bool = setting(False, "Listen beyond loopback without TLS.")
    trusted_proxies: str | None = setting(
        None,
        "The addresses or networks of the reverse proxies in front. Their X-Forwarded-For and "
        "X-Forwarded-Proto are believed, and registration is not open by default.",
        metavar="IP,IP",
    )

    registration: Registration | None = setting(
        None,
        "Who may register bots. Default: invitation if there is a code, else open on loopback "
        "and closed beyond it or with --trusted-proxies.",
    )
    invitation_code: str | None = setting(
        None, "Let those who know this code register.", metavar="CODE"
    )
    private: bool = setting(False, "Ask for a token even to read results.")
    admin_token: str | None = setting(
        None,
        "An admin token besides the data folder's. Safer as ARENA_ADMIN_TOKEN.",
        metavar="TOKEN",
    )
    runner_token: str | None = setting(
        None,
        "A runners' token besides the stored one. Safer as ARENA_RUNNER_TOKEN.",
        metavar="TOKEN",
    )
    web_token: str | None = setting(
        None,
        "Lets an `arena web` with the same ARENA_WEB_TOKEN say who its visitors are.",
        metavar="TOKEN",
    )
    webhook: str | None = setting(
        None,
        "Post finished and stalled tournaments and new leaders here. Safer as ARENA_WEBHOOK.",
        metavar="URL",
    )
    webhook_secret: str | None = setting(
        None,
        "The secret that signs those posts. Default: a new one, kept in the data folder.",
        metavar="SECRET",
    )

    max_bots: int = setting(10_000, "The most bots that can be registered.", min=1)
    max_streams: int = setting(64, "The most streams that one bot may have open.", min=1)
    max_capacity: int = setting(
        1024, "The most games that one bot may play at once.", min=1, max=4096
    )
    max_running_games: int = setting(4096, "The most games at once in the whole arena.", min=1)
    max_human_games: int = setting(200, "The most people who play at once.", min=1, max=1000)
    human_games_per_address: int = setting(40, "The most of them at one address.", min=1)
    max_tournament_games: int = setting(2_000_000, "The most games in one tournament.", min=1)
    max_upload_mb: int = setting(64, "The largest upload, in megabytes.", min=1, max=512)
    bot_quota_mb: int = setting(256, "Megabytes of stored code for each bot.", min=1)
    code_quota_mb: int = setting(2048, "Megabytes of stored code in all.", min=1)
    calls_per_second: int = setting(100, "The limit for each caller but the admin.", min=1)
    registrations_per_hour: int = setting(600, "The limit on attempts from each address.", min=1)
    hello_time: Millis = setting(Millis(30_000), "Time for a stream to say hello.")

    def __post_init__(self) -> None:
        review_work()  # so that a wrong value stops the server, and not each review
        parse_trusted_proxies(self.trusted_proxies)
        parse_base_path(self.base_path)
        parse_allowed_hosts(self.allowed_hosts)
        if not 1000 <= self.human_move_time <= 86_400_000:
            raise Invalid("--human-move-time takes 1s to 24h.")
        if self.webhook:
            webhook_settings.check_url(self.webhook)
        if self.webhook_secret:
            webhook_settings.signing_key(self.webhook_secret)
        if bool(self.tls_cert) != bool(self.tls_key):
            raise Invalid("TLS takes both --tls-cert and --tls-key.")
        if not (self._is_on_loopback or self.tls_cert or self.insecure):
            raise Invalid(
                f"Listening on {self.host} without TLS would send tokens over the network in the "
                "clear. Give --tls-cert and --tls-key, or accept that with --insecure."
            )
        if self.registration is Registration.INVITATION and not self.invitation_code:
            raise Invalid("Registration by invitation needs --invitation-code.")
        given = [token for token in (self.admin_token, self.runner_token, self.web_token) if token]
        if len(set(given)) < len(given) or not all(re.fullmatch("[!-~]{20,}", t) for t in given):
            raise Invalid(
                "--admin-token, --runner-token and --web-token must differ, and each have at "
                "least 20 letters and digits. `openssl rand -hex 24` makes one."
            )

    @property
    def _is_on_loopback(self) -> bool:
        from fishbot.channel import is_loopback  # it loads gRPC, which local play can do without

        return is_loopback(self.host)

    @property
    def who_registers(self) -> Registration:
        """Return the registration policy in force: the one that was set, or else the default."""
        if self.registration:
            return self.registration
        if self.invitation_code:
            return Registration.INVITATION
        is_local = self._is_on_loopback and not self.trusted_proxies
        return Registration.OPEN if is_local else Registration.CLOSED

    @property
    def who_registers_from_afar(self) -> Registration:
        """Return the policy for visitors from other machines, which is never open by default."""
        is_chosen = self.registration or self.invitation_code
        return self.who_registers if is_chosen else Registration.CLOSED


@dataclass(frozen=True, slots=True)
class RunnerSettings:
    """The limits and tools with which a runner builds and runs submitted bots."""

    runner_name: str | None = setting(
        None,
        "What games and lists call this runner's machine. Default: its host name.",
        metavar="NAME",
    )
    cores: int | None = setting(
        None, "Games that a runner plays at once. Default: one a core.", min=1
    )
    warm_bots: int = setting(16, "Bots to keep loaded between games.", min=0)
    bot_memory_mb: int = setting(512, "Megabytes of memory for each hosted bot.", min=128)
    bot_scratch_mb: int = setting(64, "Megabytes of scratch files for each hosted bot.", min=1)
    bot_processes: int = setting(128, "Processes and threads for each hosted bot.", min=48)
    start_time: Millis = setting(Millis(30_000), "Time for a hosted bot to start.")
    build_time: Millis = setting(Millis(120_000), "Time for a hosted bot's build.")
    cache_mb: int = setting(4096, "Megabytes of built versions that a runner keeps.", min=1)
    toolchains: str | None = setting(
        None, "More folders for bots to use, each with a bin, as in PATH.", metavar="DIR:DIR"
    )
    cgroups: bool = setting(True, "Limit bots by cgroups, if the runner may make them.")
    unsafe_no_sandbox: bool = setting(False, "Run submitted code with all of this user's rights.")

    def __post_init__(self) -> None:
        if self.runner_name and not re.fullmatch(r"[\w.-]{1,64}", self.runner_name, re.ASCII):
            raise Invalid("--runner-name takes 1 to 64 of a-z, A-Z, 0-9, dots, - and _.")
        for folder in self.toolchain_folders:
            if not (folder / "bin").is_dir():
                raise Invalid(f"--toolchains names {folder}, which has no folder bin.")

    @property
    def toolchain_folders(self) -> list[Path]:
        """Return the folders that `toolchains` lists, as absolute paths."""
        names = filter(None, (self.toolchains or "").split(os.pathsep))
        return [Path(name).expanduser().absolute() for name in names]
