"""The check behind `arena bot check`, which tries a bot in the situations of an arena."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count, pairwise

from arena.common.errors import ArenaError, Unavailable
from arena.common.records import record_of
from arena.programs import failures, playing
from arena.programs.playing import BotLogin, OutputSinks
from arena.programs.program import Program
from arena.referee.seat import Seat
from arena.referee.session import Session
from arena.rules.board import deal
from arena.v1 import referee_pb2
from arena.v1.game_pb2 import ENDING_FINISHED, ENDING_ILLEGAL, TimeControl
from arena.v1.games_pb2 import Game
from arena.workshop.local_referee import LocalReferee, ScriptedSeat
from fishbot import Refused, Turn
from fishbot.channel import Target

BOT = "your-bot"
_RECONNECT_MS = 5000


@dataclass(frozen=True, slots=True)
class Scenario:
    """One situation to try: a table's size, the bot's seat, and what happens in the game."""

    name: str
    players: int
    seat: int
    forfeit_at: int | None = None
    """The first opponent forfeits at this turn of its own, counted from 0."""
    skips: bool = False
    reconnect: bool = False


SCENARIOS = (
    Scenario("a table of two", 2, 0),
    Scenario("a table of three, with skipped turns", 3, 1, skips=True),
    Scenario("a table of four, where an opponent forfeits", 4, 3, forfeit_at=4),
    Scenario("an opponent that places no penguin", 3, 2, forfeit_at=0),
    Scenario("a game that ends before its first turn", 2, 1, forfeit_at=0),
    Scenario("a reconnect in the middle of a turn", 2, 1, reconnect=True),
)


@dataclass(slots=True)
class CheckReport:
    """The outcome of a check: the scenarios by name, and the problems in the one that failed."""

    passed: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """The scenarios at a table size that the bot says it does not play."""
    failed: str | None = None
    problems: list[str] = field(default_factory=list)
    slowest_ms: int | None = None


class Check:
    """One run of the scenarios, up to the first failure, which the rest would mostly repeat."""

    def __init__(self, program: Program, move_ms: int, load_time: float) -> None:
        self.report = CheckReport()
        self._program, self._move_ms, self._load_time = program, move_ms, load_time
        self._output: deque[str] = deque(maxlen=25)
        self._faults: list[str] = []
        self._boards = count()

    async def run(self, on_pass: Callable[[str], None]) -> CheckReport:
        """Start the bot, play the scenarios, and return the report. `on_pass` gets each name."""
        async with LocalReferee() as self._referee:
            self._id, token = self._referee.admit()
            login = BotLogin(Target(self._referee.address), token, "check")
            output, never = OutputSinks(self._output.append, self._faults.append), asyncio.Event()
            bot = playing.play(self._program, login, 1, self._load_time, output, never)
            tasks = asyncio.create_task(bot), asyncio.create_task(self._scenarios(on_pass))
            try:
                await next(asyncio.as_completed(tasks))
            except (ArenaError, Refused) as error:
                self.report.problems = [str(error), *dict.fromkeys(self._referee.protocol_errors)]
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)
        return self.report

    async def _scenarios(self, on_pass: Callable[[str], None]) -> None:
        self.report.failed = "starting"
        for scenario in SCENARIOS:
            session = await self._session()
            if scenario.reconnect and scenario.players not in session.player_counts:
                scenario = Scenario(scenario.name, min(session.player_counts), 1, reconnect=True)
            if scenario.players not in session.player_counts:
                self.report.skipped.append(scenario.name)
                continue
            self.report.failed = scenario.name
            game = await self._play(scenario, session)
            for _ in range(30):
                if not scenario.skips or _moves_twice(game, scenario.seat):
                    break
                game = await self._play(scenario, await self._session())
            self.report.passed.append(scenario.name)
            on_pass(scenario.name)
        self.report.failed = None

    async def _session(self) -> Session:
        """Wait for the bot to connect, and return its session. Raises ArenaError."""
        # The bridge holds a stdio bot to the load time itself, and knows more about why it failed.
        with suppress(TimeoutError):
            async with asyncio.timeout(self._load_time + 5 * (self._program.protocol == "stdio")):
                while True:
                    for session in self._referee.lobby.sessions(self._id):
                        if session.player_counts:
                            return session
                    await asyncio.sleep(0.01)
        what = "sent no Hello" if self._referee.streams else "did not connect to ARENA_ADDR"
        lines = [f"The bot {what} within {self._load_time:g} s."]
        if not self._referee.streams:
            lines.append('If it reads lines instead, put protocol = "stdio" in its bot.toml.')
        raise ArenaError("\n".join([*lines, *failures.last_output(self._output.copy())]))

    async def _play(self, scenario: Scenario, session: Session) -> Game:
        referee, number = self._referee, next(self._boards)
        control = TimeControl(
            move_time_ms=self._move_ms, bank_ms=_RECONNECT_MS * scenario.reconnect
        )
        names = [BOT if n == scenario.seat else f"opponent-{n}" for n in range(scenario.players)]
        game = Game(id=f"check-{number}", bots=names, time_control=control)
        seats: list[Seat] = [
            ScriptedSeat(referee.clock, self._opponent(scenario, session, first=n == 0))
            for n in range(scenario.players - 1)
        ]
        seats.insert(scenario.seat, session)
        await referee.play(game, deal(0, number), seats)
        played = record_of(game)
        if times := [
            ply.ms for ply in played.plies if ply.seat == scenario.seat and ply.forfeit is None
        ]:
            slowest = (
                0 if scenario.reconnect else max(times)
            )  # that one's time went to reconnecting
            self.report.slowest_ms = max(slowest, self.report.slowest_ms or 0)
        if game.results[scenario.seat].ending != ENDING_FINISHED:
            raise ArenaError("\n".join(await self._explain(scenario, game, session)))
        return game

    def _opponent(
        self, scenario: Scenario, session: Session, first: bool
    ) -> Callable[[referee_pb2.Turn], int | None]:
        turns = count()

        def choose(message: referee_pb2.Turn) -> int | None:
            """Choose the action that leaves the fewest, so that this seat comes to be skipped."""
            number, position = next(turns), Turn(message, (), 0).position
            if first and number == scenario.forfeit_at:
                return None
            if first and scenario.reconnect and number == 1:
                asyncio.get_running_loop().call_soon(session.detach, Unavailable("Connect again."))

            def room(action: int) -> int:
                after = position.play(action)
                mine = after.of(after.floes, after.players, position.seat)
                return len(mine.legal_actions) if mine.seat == position.seat else 0

            return min(position.legal_actions, key=room)

        return choose

    async def _explain(self, scenario: Scenario, game: Game, session: Session) -> list[str]:
        result = game.results[scenario.seat]
        lines = [f"The bot forfeited. {result.explanation}"]
        if scenario.reconnect and not session.is_connected:
            again = any(other is not session for other in self._referee.lobby.sessions(self._id))
            lines.append(
                "It came back as a stranger: send the same instance_id and version in every Hello."
                if again
                else "When its stream ends with UNAVAILABLE, it must open another at once."
            )
        if self._program.protocol == "stdio" and not session.player_counts:
            with suppress(TimeoutError):
                async with asyncio.timeout(3):
                    while not self._faults:  # noqa: ASYNC110
                        await asyncio.sleep(0.01)
        if self._faults:
            return [*lines, self._faults[0]]
        await asyncio.sleep(0.1)  # for the output that goes with its last reply
        output = failures.last_output(self._output.copy())
        if result.ending == ENDING_ILLEGAL:
            lines += failures.forfeit_position(record_of(game), scenario.seat, "\n".join(output))
        return [*lines, *output]


def _moves_twice(game: Game, seat: int) -> bool:
    """Return whether the seat ever moved twice in a row, because all the others were skipped."""
    return (seat, seat) in pairwise(game.replay.seats)
