"""Authentication: every call's token, access level and rate limit are checked here first."""

from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from ipaddress import ip_address
from typing import Protocol
from urllib.parse import unquote

from arena.accounts.caller import Caller
from arena.accounts.limits import CallerLimits
from arena.accounts.registry import Registry
from arena.common.errors import Denied, NotReady, Unauthenticated
from arena.common.settings import Settings, parse_trusted_proxies
from arena.common.streams import Context
from arena.usecases.index import UseCases
from arena.usecases.status import ServerStatus

_FORWARDED = "x-forwarded-for"


class Access(Enum):
    """Who may make a call."""

    ANYONE = auto()
    READER = auto()  # anyone, unless the arena is private
    BOT = auto()
    OWNER = auto()  # the admin, or a bot for what is its own, which the use case checks
    ADMIN = auto()
    RUNNER = auto()


class Backend(Protocol):
    """What the API needs from the active server."""

    status: ServerStatus
    registry: Registry
    usecases: UseCases


@dataclass(frozen=True, slots=True)
class Call:
    """A call that has been let in, as its handler gets it."""

    caller: Caller
    usecases: UseCases
    context: Context


class Authenticator:
    """Lets calls in to the active server, and turns them away while there is none."""

    def __init__(self, settings: Settings, limits: CallerLimits) -> None:
        self.backend: Backend | None = None
        self.not_ready_reason = "The server is starting."
        """What callers are told while there is no backend."""
        self._private, self._limits = settings.private, limits
        self._proxies = parse_trusted_proxies(settings.trusted_proxies)

    def admit(self, context: Context, access: Access) -> Call:
        """Return the call with its caller, or raise the ArenaError that refuses it."""
        if not (backend := self.backend):
            raise NotReady(f"{self.not_ready_reason} Try again in a moment.")
        backend.status.check_taking_calls()
        token, address = _token(context), self._address(context)
        if access is Access.BOT and backend.usecases.play.is_seat_token(token):
            return Call(Caller.runner(address, token), backend.usecases, context)
        caller = backend.registry.caller(token, address)
        # A bot's reads never use up what it needs to reconnect.
        self._limits.charge_calls(caller, 1, "play" if access is Access.BOT else "")
        backend.registry.check_token(caller)
        self._authorise(caller, access)
        return Call(caller, backend.usecases, context)

    def _address(self, context: Context) -> str:
        """Return where the call came from: its peer, or whom a trusted proxy says it speaks for."""
        peer = unquote(context.peer()).rpartition(":")[0]  # such as ipv6:[::1], or unix
        with suppress(ValueError, IndexError):
            if any(ip_address(peer.partition(":")[2].strip("[]")) in net for net in self._proxies):
                lists = [str(v) for k, v in context.invocation_metadata() or () if k == _FORWARDED]
                # The proxy adds the last entry. Those before it are whatever the caller sent.
                return str(ip_address(lists[-1].rpartition(",")[2].strip()))
        return peer

    def _authorise(self, caller: Caller, access: Access) -> None:
        is_open = access is Access.ANYONE or (access is Access.READER and not self._private)
        if is_open and not caller.is_runner:
            return
        if not caller.name:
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
        if access is Access.RUNNER and not caller.is_runner:
            raise Denied("This needs the runners' token, from `arena rotate-runner-token`.")
        if access is not Access.RUNNER and caller.is_runner:
            raise Denied("The runners' token is only for `arena runner`.")
        if access is Access.ADMIN and not caller.is_admin:
            raise Denied(f"This needs the admin token, not {caller.name}'s.")
        if access in (Access.ADMIN, Access.BOT):
            caller.require_token("play" if access is Access.BOT else "make the admin's calls")
        if access is Access.BOT and caller.is_admin:
            raise Denied("The admin token cannot play. Use a bot's own, from `arena bot register`.")


def _token(context: Context) -> str | None:
    for key, value in context.invocation_metadata() or ():
        if key == "authorization":
            scheme, _, token = str(value).partition(" ")
            if scheme.lower() != "bearer":
                raise Unauthenticated('Send the token as "authorization: Bearer TOKEN".')
            return token.strip()
    return None
