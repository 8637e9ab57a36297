"""The gRPC client, which retries the calls that are safe to repeat and raises ArenaErrors."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import Any, Protocol, Self, TypeVar

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.descriptor_pb2 import MethodOptions

from arena.common.errors import ArenaError, Invalid, OverLimit, Unavailable
from arena.v1.arena_pb2_grpc import ArenaServiceStub
from arena.v1.bots_pb2 import Bot, ListBotsRequest
from arena.v1.bots_pb2_grpc import BotServiceStub
from arena.v1.games_pb2_grpc import GameServiceStub
from arena.v1.grades_pb2_grpc import GradeServiceStub
from arena.v1.human_games_pb2_grpc import HumanGameServiceStub
from arena.v1.ladder_pb2_grpc import LadderServiceStub
from arena.v1.ratings_pb2_grpc import RatingServiceStub
from arena.v1.runners_pb2_grpc import RunnerServiceStub
from arena.v1.schedules_pb2_grpc import ScheduleServiceStub
from arena.v1.staff_pb2_grpc import StaffServiceStub
from arena.v1.submissions_pb2_grpc import SubmissionServiceStub
from arena.v1.tournaments_pb2_grpc import TournamentServiceStub
from arena.v1.web_sessions_pb2_grpc import WebSessionServiceStub
from fishbot.channel import Target, authorization
from fishbot.discovery import pushback
from fishbot.proxies import explain, is_cut_off, is_proxy_outage, is_too_large
from fishbot.retry import RetryingChannel, is_unreached


class _Paged(Protocol):
    page_size: int
    page_token: str


class _Page(Protocol):
    next_page_token: str


Q = TypeVar("Q")
R = TypeVar("R")
PagedQ = TypeVar("PagedQ", bound=_Paged)
PageR = TypeVar("PageR", bound=_Page)

_DEADLINE = 60
_UPLOAD_DEADLINE = 600
_ERRORS = {kind.status: kind for kind in ArenaError.__subclasses__()}
_BROKEN = ("Socket closed", "ping timeout", "keepalive", "Connection reset", "Cancelling all")


class Client:
    """A channel to an arena with a stub for each service. Leaving its `with` block closes it.

    Pass a stub's unary methods to `call` or `pages`. Call a streaming method directly, with
    `metadata` and inside `translating`.
    """

    def __init__(self, target: Target, token: str | None) -> None:
        try:
            self.token, self.metadata = token, authorization(token)
        except ValueError as error:
            raise Invalid(str(error)) from None
        self._channel = RetryingChannel(target)
        channel = self._channel.channel
        self.arena = ArenaServiceStub(channel)
        self.bots = BotServiceStub(channel)
        self.web_sessions = WebSessionServiceStub(channel)
        self.submissions = SubmissionServiceStub(channel)
        self.runners = RunnerServiceStub(channel)
        self.tournaments = TournamentServiceStub(channel)
        self.schedules = ScheduleServiceStub(channel)
        self.games = GameServiceStub(channel)
        self.human_games = HumanGameServiceStub(channel)
        self.grades = GradeServiceStub(channel)
        self.ratings = RatingServiceStub(channel)
        self.staff = StaffServiceStub(channel)
        self.ladder = LadderServiceStub(channel)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._channel.close()

    @property
    def target(self) -> Target:
        """The arena's servers, starting with the one that was last found active."""
        return self._channel.target

    def call(self, method: "grpc.UnaryUnaryMultiCallable[Q, R]", request: Q) -> R:
        """Make a unary call with the client's token, and return its response.

        A refusal is raised as an ArenaError. The call is tried again when the server asks for that
        or was not reached while it has a standby. A call that broke midway goes to the standby only
        if it `is_repeatable`.
        """
        attempt = partial(method, request, metadata=self.metadata, timeout=_DEADLINE)
        with self.translating():
            return self._channel.call_with_retry(attempt, is_repeatable(request))

    async def call_async(
        self,
        method: MethodDescriptor,
        request: bytes | Iterator[bytes],
        metadata: tuple[tuple[str, str], ...],
    ) -> bytes:
        """Make one attempt at a call with serialised messages, for which no thread waits.

        A refusal is raised as an ArenaError, which is `retryable` if the call was not carried out
        and may be in a moment.
        """
        channel: Any = self._channel.dialled
        path = f"/{method.containing_service.full_name}/{method.name}"
        if isinstance(request, bytes):
            call = channel.unary_unary(path).future(request, _DEADLINE, metadata)
        else:
            call = channel.stream_unary(path).future(request, _UPLOAD_DEADLINE, metadata)
        loop, done = asyncio.get_running_loop(), asyncio.Event()

        def wake(_: object) -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(done.set)

        call.add_done_callback(wake)
        try:
            await done.wait()
        finally:
            call.cancel()
        if error := call.exception():
            refusal = self._translate(error)
            refusal.retryable = bool(pushback(error)) or is_unreached(error)
            raise refusal
        return bytes(call.result())

    def pages(
        self, method: "grpc.UnaryUnaryMultiCallable[PagedQ, PageR]", request: PagedQ
    ) -> Iterator[PageR]:
        """Yield each page of a list, fetching it only when it is needed.

        The request's `page_token` is advanced in place.
        """
        request.page_size = request.page_size or 200
        while True:
            yield (page := self.call(method, request))
            request.page_token = page.next_page_token
            if not request.page_token:
                return

    def all_bots(self) -> list[Bot]:
        """Return every registered bot, in order of name."""
        return [
            bot for page in self.pages(self.bots.ListBots, ListBotsRequest()) for bot in page.bots
        ]

    @contextmanager
    def translating(self) -> Iterator[None]:
        """Raise the block's gRPC errors as ArenaErrors, with messages that say what to do."""
        try:
            yield
        except grpc.RpcError as error:
            raise self._translate(error) from None

    def _translate(self, error: Any) -> ArenaError:
        details, address = str(error.details()), self.target.address
        if is_too_large(error):
            return OverLimit(explain(error, self.target.first))
        if not is_unreached(error):
            away = error.code() is grpc.StatusCode.UNAVAILABLE or is_proxy_outage(error)
            if is_cut_off(error) or (away and any(sign in details for sign in _BROKEN)):
                return Unavailable(
                    f"The connection to {self.target.first} broke during the call. "
                    "If it was to change something, look whether it did."
                )
            if away:
                return Unavailable(explain(error, self.target.first))
            refusal = _ERRORS.get(error.code().name, ArenaError)(details)
            refusal.status = error.code().name
            return refusal
        if "handshake" in details.lower():
            return Unavailable(
                f"TLS with {address} failed: {details.partition('last error: ')[2]}\n"
                "Check that it serves TLS, and name its certificate's authority with --tls-ca."
            )
        hint = "" if self.target.tls or "refused" in details else " If it uses TLS, add --tls."
        return Unavailable(
            f"No arena answers at {address}. Start one with `arena serve`, "
            f"or name one with --addr or ARENA_ADDR.{hint}"
        )


def is_repeatable(request: Any) -> bool:
    """Return whether sending this request twice has the same effect as sending it once.

    That is so if the protos give its method an `idempotency_level`, or if the request has a
    `request_id`, by which the server recognises a repeat.
    """
    level = method_of(request.DESCRIPTOR).GetOptions().idempotency_level
    return level != MethodOptions.IDEMPOTENCY_UNKNOWN or bool(getattr(request, "request_id", ""))


@cache
def method_of(request_type: Any) -> MethodDescriptor:
    """Return the method that takes requests with this descriptor."""
    # `buf lint` gives each method a request type of its own, so the type identifies the method.
    methods: list[MethodDescriptor] = [
        method
        for service in request_type.file.services_by_name.values()
        for method in service.methods
        if method.input_type.full_name == request_type.full_name
    ]
    return methods[0]
