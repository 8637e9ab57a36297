"""The arena's own referee in this process, with no store behind it."""

import asyncio
import secrets
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from typing import Any, Self

import grpc

from arena.common.errors import ArenaError, Unauthenticated
from arena.common.settings import Settings
from arena.referee.clock import Clock
from arena.referee.driver import OpenTurn, drive
from arena.referee.game import RefereedGame
from arena.referee.lobby import Lobby
from arena.referee.seat import Seat, announce_start
from arena.referee.session import Session
from arena.referee.stream import read_hello, serve_session
from arena.rules.position import Position
from arena.v1.games_pb2 import Game
from arena.v1.referee_pb2 import GameEnd, GameStart, PlayResponse, Reply, Turn
from fishbot.channel import authorization


class ScriptedSeat(Seat):
    """An opponent in this process. Its function returns an action, or None to forfeit."""

    def __init__(self, clock: Clock, choose: Callable[[Turn], int | None]) -> None:
        super().__init__()
        self._clock, self._choose = clock, choose

    def ask(self, turn: OpenTurn) -> None:
        """Answer the open turn with the function's action, on the loop's next pass."""
        asyncio.get_running_loop().call_soon(self._answer, turn.turn_id)

    def _answer(self, turn_id: int) -> None:
        if turn := self.open_turns.pop(turn_id, None):
            turn.answer(self._choose(turn.game.turn()), "", *self._clock.read())


class _GivenTurns:
    """Stands in for a game, to put these turns to one seat and collect its answers."""

    seat, limit_ms, grace_ms = 0, 10**12, 0

    def __init__(self, turns: Sequence[Turn]) -> None:
        self.answers: list[tuple[int | None, str]] = []
        self.is_over, self._turns = not turns, turns

    def turn(self, id: int = 0) -> Turn:
        turn = Turn(id=id)
        turn.MergeFrom(self._turns[len(self.answers)])
        return turn

    def write_turn(self, id: int) -> bytes:
        return PlayResponse(turns=[self.turn(id)]).SerializeToString()

    def answer(self, action: int | None, note: str = "", *_: object, **__: object) -> None:
        self.answers.append((action, note))
        self.is_over = len(self.answers) == len(self._turns)


class LocalReferee:
    """Referees local games for the length of an `async with` block, and serves their streams."""

    def __init__(self) -> None:
        self.clock = Clock()
        self.protocol_errors: list[str] = []
        """What bots have done wrong on their streams."""
        self.streams = 0
        self._admitted: dict[tuple[str, ...], str] = {}
        self._settings, self._ids = Settings(), count(10**15)  # as large as an arena's
        self.lobby = Lobby(self.clock, self._ids, self._settings)

    async def __aenter__(self) -> Self:
        methods: Any = {"Play": grpc.stream_stream_rpc_method_handler(self._serve_call)}
        handler = grpc.method_handlers_generic_handler("arena.v1.RefereeService", methods)
        self._server = grpc.aio.server(
            handlers=[handler], options=[("grpc.http2.max_ping_strikes", 0)]
        )
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        await self._server.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._server.stop(grace=0.2)

    def admit(self) -> tuple[str, str]:
        """Return a new name in the lobby, and the token with which a bot connects under it."""
        name, token = f"local-bot-{len(self._admitted) + 1}", secrets.token_hex(16)
        self._admitted[authorization(token)[0]] = name
        return name, token

    async def play(
        self,
        game: Game,
        board: bytes | Position,
        seats: Sequence[Seat],
        move_times: Sequence[int] = (),
    ) -> None:
        """Play a game to its end, and write its replay and results into `game`.

        `move_times` gives each seat its own milliseconds, in place of the game's.
        """
        refereed = RefereedGame(game, board, self._settings.grace)
        if move_times:
            refereed.set_move_times(move_times)
        announce_start(game, seats, move_times)
        try:
            await drive(refereed, seats, self.clock, self._ids)
        finally:
            end = GameEnd(game_id=game.id, results=game.results, aborted=not refereed.is_over)
            for seat in seats:
                seat.end(end)

    async def ask(
        self, bot: Seat, game: Game, seat: int, turns: Sequence[Turn]
    ) -> list[tuple[int | None, str]]:
        """Return the action and note with which a bot answers each of these turns, however late."""
        control = game.time_control
        bot.begin(GameStart(game_id=game.id, seat=seat, bots=game.bots, time_control=control))
        await drive(asked := _GivenTurns(turns), [bot], self.clock, self._ids)
        bot.end(GameEnd(game_id=game.id, aborted=True))
        return asked.answers

    async def _serve_call(self, _: object, context: Any) -> None:
        self.streams += 1
        bots = map(self._admitted.get, map(tuple, context.invocation_metadata()))
        await self.serve(next(filter(None, bots), None), context)

    async def serve(self, bot: str | None, context: Any) -> None:
        """Serve a Play stream, by gRPC or over a pipe, for the bot that was admitted as `bot`."""
        try:
            if not bot:
                raise Unauthenticated('Send ARENA_TOKEN as the metadata "authorization: Bearer …".')
            session, outbox = self.lobby.connect(bot, await read_hello(context))
            await serve_session(context, session, outbox, partial(self._take_replies, session))
        except ArenaError as error:
            if error.status != "UNAVAILABLE":
                self.protocol_errors.append(str(error))
            await context.abort(grpc.StatusCode[error.status], str(error))

    def _take_replies(self, session: Session, replies: Sequence[Reply]) -> None:
        if any(reply.turn_id < 10**15 for reply in replies):
            self.protocol_errors.append(
                "A reply's turn_id was not its turn's id, which needs 64 bits."
            )
        session.receive(replies)
