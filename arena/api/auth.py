"""What every call passes through: who is calling, whether they may, and how often."""

import asyncio
from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote

import grpc
from google.protobuf.message import DecodeError, Message

from arena.accounts.rate_limit import RateLimit
from arena.api.throughput import Throughput
from arena.common.errors import Denied, Invalid, NotReady, TooFast, Unauthenticated
from arena.common.settings import Settings
from arena.server.active import ActiveServer
from arena.store.bots import ADMIN, RUNNER

M = TypeVar("M", bound=Message)
Context = grpc.aio.ServicerContext[bytes, Any]

STRAYS_A_SECOND = 1000
MATCHES_AN_HOUR = 30
SUBMISSIONS_AN_HOUR = 60


class Access(Enum):
    ANYONE = auto()
    READER = auto()  # anyone, unless the arena is private
    BOT = auto()
    OWNER = auto()  # the admin, or a bot for what is its own, which the handler checks
    ADMIN = auto()
    RUNNER = auto()


class Gate:
    def __init__(self, settings: Settings, spool: Path) -> None:
        self.settings = settings
        self.spool = spool
        """The folder for uploads on their way to the store."""
        self.uploading: set[str] = set()
        self.unpackers = asyncio.Semaphore(2)
        self.submissions = RateLimit(SUBMISSIONS_AN_HOUR / 3600, SUBMISSIONS_AN_HOUR)
        self.term: ActiveServer | None = None
        self.not_ready_reason = "The server is starting."
        """Why there is no term."""
        self.throughput = Throughput()
        self.streams: Counter[str] = Counter()
        self.calls = RateLimit(settings.calls_per_second, 5 * settings.calls_per_second)
        self.strays = RateLimit(STRAYS_A_SECOND, 2 * settings.max_capacity + STRAYS_A_SECOND)
        self.matches = RateLimit(MATCHES_AN_HOUR / 3600, MATCHES_AN_HOUR)
        hourly = settings.registrations_per_hour
        self.registrations = RateLimit(hourly / 3600, hourly)

    def admit(self, context: Context, access: Access) -> "Call":
        if not self.term:
            raise NotReady(f"{self.not_ready_reason} Try again in a moment.")
        if self.term.is_over:
            raise NotReady("This server is no longer the active one. Try again in a moment.")
        if self.term.restoring:
            raise NotReady("The arena is being restored from a backup. Try again in a moment.")
        token = _token(context)
        if access is Access.BOT and token in self.term.runner_pool.seats:
            return Call(self, self.term, context, RUNNER, token)
        caller = self.term.registry.owner(token) if token else None
        call = Call(self, self.term, context, caller, token)
        # A bot's reads never use up what it needs to reconnect.
        call.charge(1, "play" if access is Access.BOT else "")
        call.check_token()
        self._authorise(caller, access)
        return call

    def _authorise(self, caller: str | None, access: Access) -> None:
        is_open = access is Access.ANYONE or (access is Access.READER and not self.settings.private)
        if is_open and caller != RUNNER:
            return
        if not caller:
            whose = {
                Access.ADMIN: "the admin token",
                Access.OWNER: "the admin token or the bot's own",
                Access.BOT: "a bot's token",
                Access.RUNNER: "the runners' token",
            }
            raise Unauthenticated(
                f"This needs {whose.get(access, 'a token')}. Set ARENA_TOKEN, or send the "
                'metadata "authorization: Bearer TOKEN".'
            )
        if access is Access.RUNNER and caller != RUNNER:
            raise Denied("This needs the runners' token, from `arena rotate-runner-token`.")
        if access is not Access.RUNNER and caller == RUNNER:
            raise Denied("The runners' token is only for `arena runner`.")
        if access is Access.ADMIN and caller != ADMIN:
            raise Denied(f"This needs the admin token, not {caller}'s.")
        if access is Access.BOT and caller == ADMIN:
            raise Denied("The admin token cannot play. Use a bot's own, from `arena bot register`.")


@dataclass(frozen=True, slots=True, repr=False)
class Call:
    gate: Gate
    term: ActiveServer
    context: Context
    caller: str | None
    """A bot's name, ADMIN, RUNNER, or None for a caller with no token."""
    token: str | None

    @property
    def address(self) -> str:
        return unquote(self.context.peer()).rpartition(":")[0]

    def charge(self, calls: int, account: str = "") -> None:
        key = f"{self.caller or self.address} {account}"
        # The private socket's only callers without a token are the server's own pages.
        exempt = self.caller in (ADMIN, RUNNER) or (not self.caller and self.address == "unix")
        if not exempt and not self.gate.calls.take(key, calls):
            limit = self.gate.settings.calls_per_second
            raise TooFast(f"A caller may make {limit} calls a second. Slow down.")

    def check_token(self) -> None:
        if self.token is not None and not self.term.registry.owner(self.token):
            raise Unauthenticated(
                "This arena does not know that token. It may have been rotated or revoked; "
                "the organiser can make a new one with `arena bot rotate-token`."
            )

    def act_for(self, bot: str) -> None:
        if self.caller not in (ADMIN, bot):
            raise Denied(f"{self.caller}'s token cannot act for {bot}.")

    async def read(self, kind: type[M]) -> M | None:
        """The next message of a request stream, or None at its end."""
        data = await self.context.read()
        return parse(kind, data) if isinstance(data, bytes) else None


def parse(kind: type[M], data: bytes) -> M:
    try:
        return kind.FromString(data)
    except DecodeError:
        raise Invalid(f"The message is not a valid {kind.DESCRIPTOR.full_name}.") from None


def _token(context: Context) -> str | None:
    for key, value in context.invocation_metadata() or ():
        if key == "authorization":
            scheme, _, token = str(value).partition(" ")
            if scheme.lower() != "bearer":
                raise Unauthenticated('Send the token as "authorization: Bearer TOKEN".')
            return token.strip()
    return None
