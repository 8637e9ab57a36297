"""Authentication: every call's token, access level and rate limit are checked here first."""

import hmac
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Protocol
from urllib.parse import unquote

from arena.accounts.caller import Caller
from arena.accounts.limits import CallerLimits
from arena.accounts.registry import Registry
from arena.common import addresses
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
    OWNER = auto()  # the staff, or a bot for what is its own, which the use case checks
    STAFF = auto()  # the admin too
    ADMIN = auto()  # with the token itself, and not in a web session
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
        self._web_token = settings.web_token or ""

    def admit(self, context: Context, access: Access) -> Call:
        """Return the call with its caller, or raise the ArenaError that refuses it."""
        if not (backend := self.backend):
            raise NotReady(f"{self.not_ready_reason} Try again in a moment.")
        backend.status.check_taking_calls()
        token, anonymous = _token(context), self._anonymous_caller(context)
        if access is Access.BOT and backend.usecases.play.is_seat_token(token):
            return Call(Caller.runner(anonymous.address, token), backend.usecases, context)
        caller = backend.registry.caller(token, anonymous.address)
        is_shared = anonymous.is_for_shared_page
        caller = replace(caller, is_remote=anonymous.is_remote, is_for_shared_page=is_shared)
        # A bot's reads never use up what it needs to reconnect.
        self._limits.charge_calls(caller, 1, "play" if access is Access.BOT else "")
        backend.registry.check_token(caller)
        self._authorise(caller, access)
        return Call(caller, backend.usecases, context)

    def _anonymous_caller(self, context: Context) -> Caller:
        """Return the caller as far as it is known without its token: by where it calls from."""
        metadata = [(key, str(value)) for key, value in context.invocation_metadata() or ()]
        kind, _, place = unquote(context.peer()).partition(":")  # such as ipv6:[::1]:4321
        peer = kind if kind == "unix" else place.rpartition(":")[0].strip("[]")
        forwarded = [value for key, value in metadata if key == _FORWARDED]
        address, said = addresses.origin_address(peer, forwarded, self._proxies), dict(metadata)
        if addresses.VISITOR not in said:
            return Caller("", address)
        # Any web process is believed in these two, since they only take rights away.
        is_shared = said[addresses.VISITOR] == addresses.ALL_VISITORS
        is_remote = addresses.VISITOR_IS_LOCAL not in said
        if kind == "unix" or self._is_web_token(said.get(addresses.WEB_TOKEN)):
            address = said[addresses.VISITOR]
        return Caller("", address, is_remote=is_remote, is_for_shared_page=is_shared)

    def _is_web_token(self, token: str | None) -> bool:
        """Return whether a web token came with the call. Raises Denied if it is wrong."""
        if token and not hmac.compare_digest(token.encode(), self._web_token.encode()):
            raise Denied("The web process and the server must have the same ARENA_WEB_TOKEN.")
        return bool(token)

    def _authorise(self, caller: Caller, access: Access) -> None:
        is_open = access is Access.ANYONE or (access is Access.READER and not self._private)
        if is_open and not caller.is_runner:
            return
        if not caller.name:
            whose = {
                Access.ADMIN: "the admin token",
                Access.STAFF: "the admin token or a staff token",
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
        if not {Access.ADMIN: caller.is_admin, Access.STAFF: caller.is_staff}.get(access, True):
            raise Denied(f"This needs the admin token, not {caller.staff_name or caller.name}'s.")
        if access in (Access.ADMIN, Access.BOT):
            caller.require_token("play" if access is Access.BOT else "make the admin's calls")
        if access is Access.BOT and caller.is_staff:
            kind = "The admin token" if caller.is_admin else "A staff token"
            raise Denied(f"{kind} cannot play. Use a bot's own, from `arena bot register`.")


def _token(context: Context) -> str | None:
    for key, value in context.invocation_metadata() or ():
        if key == "authorization":
            scheme, _, token = str(value).partition(" ")
            if scheme.lower() != "bearer":
                raise Unauthenticated('Send the token as "authorization: Bearer TOKEN".')
            return token.strip()
    return None
