"""The check behind `arena bot check`, which tries a bot in the situations of an arena."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count, pairwise

from arena.common.errors import ArenaError, Unavailable
from arena.common.records import record_of
from arena.common.settings import RunnerSettings
from arena.referee.clock import Clock
from arena.referee.driver import OpenTurn, write_turns
from arena.referee.seat import Seat
from arena.referee.session import Session
from arena.rules.board import deal
from arena.v1 import referee_pb2
from arena.v1.game_pb2 import ENDING_FINISHED, ENDING_ILLEGAL, TimeControl
from arena.v1.games_pb2 import Game
from arena.workshop.checked_bots import BotInSandbox, ConnectedBot
from arena.workshop.local_referee import LocalReferee, ScriptedSeat
from arena.workshop.sandboxed_bot import sandboxes
from arena.workshop.series import BotSpec
from arena.workshop.usage import Usage
from fishbot import Refused, Turn

BOT = "your-bot"
_RECONNECT_MS = 5000
_TURNS_TO_WARM_UP = 5  # by then all penguins are placed, and a bot that searches has begun to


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
    """The scenarios at a table size that the bot does not play, and a sandbox's reconnect."""
    failed: str | None = None
    problems: list[str] = field(default_factory=list)
    slowest_ms: int | None = None
    warnings: list[str] = field(default_factory=list)
    """What the bot does that a runner would not let it."""


class _PausingSeat(ScriptedSeat):
    """An opponent that holds some of its moves back, to see whether the bot thinks meanwhile."""

    def __init__(
        self, clock: Clock, choose: Callable[[referee_pb2.Turn], int | None], usage: Usage
    ) -> None:
        super().__init__(clock, choose)
        self._usage, self._turns = usage, count()

    def ask(self, turn: OpenTurn) -> None:
        if next(self._turns) < _TURNS_TO_WARM_UP or not self._usage.wants_a_pause:
            super().ask(turn)
        else:
            self._clock.clear(turn)
            self._pause = asyncio.create_task(self._answer_after_a_pause(turn))

    async def _answer_after_a_pause(self, turn: OpenTurn) -> None:
        await self._usage.pause()
        write_turns(self.open_turns, [turn.turn_id], *self._clock.read())  # its time starts anew
        super().ask(turn)


class Check:
    """One run of the scenarios, up to the first failure, which the rest would mostly repeat."""

    def __init__(self, spec: BotSpec, move_ms: int, limits: RunnerSettings) -> None:
        """`limits` has the time to start, and the memory beyond which the bot gets a warning."""
        self.report = CheckReport()
        self._spec, self._move_ms, self._load_time = spec, move_ms, limits.start_time / 1000
        self._usage = None if spec.sandbox else Usage(limits.bot_memory_mb)
        self._boards = count()

    async def run(self, on_pass: Callable[[str], None]) -> CheckReport:
        """Start the bot, play the scenarios, and return the report. `on_pass` gets each name.

        Raises Unavailable if the bot is to have a sandbox, and this machine allows none.
        """
        if self._spec.sandbox:
            await sandboxes(self._spec.sandbox).prepare()
        async with LocalReferee() as self._referee:
            self._bot = (
                BotInSandbox(self._spec, self._referee)
                if self._spec.sandbox
                else ConnectedBot(self._spec.program, self._referee, self._load_time)
            )
            jobs = [self._bot.run(), self._scenarios(on_pass)]
            jobs += [self._usage.watch_memory()] if self._usage else []
            tasks = [asyncio.create_task(job) for job in jobs]
            try:
                await next(asyncio.as_completed(tasks))
            except (ArenaError, Refused) as error:
                self.report.problems = [str(error), *dict.fromkeys(self._referee.protocol_errors)]
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)
        self.report.warnings = self._usage.warnings() if self._usage else []
        return self.report

    async def _scenarios(self, on_pass: Callable[[str], None]) -> None:
        self.report.failed = "starting"
        for scenario in SCENARIOS:
            bot, sizes = await self._bot.seat()
            if not sizes:
                raise ArenaError("The bot offers none of the table sizes that its bot.toml allows.")
            if scenario.reconnect and scenario.players not in sizes:
                scenario = Scenario(scenario.name, min(sizes), 1, reconnect=True)
            if scenario.players not in sizes or (scenario.reconnect and self._spec.sandbox):
                self.report.skipped.append(scenario.name)
                continue
            self.report.failed = scenario.name
            game = await self._play(scenario, bot)
            for _ in range(30):
                if not scenario.skips or _moves_twice(game, scenario.seat):
                    break
                game = await self._play(scenario, (await self._bot.seat())[0])
            self.report.passed.append(scenario.name)
            on_pass(scenario.name)
        if self._usage:
            await self._usage.look_at_memory()
        self.report.failed = None

    async def _play(self, scenario: Scenario, bot: Seat) -> Game:
        referee, number = self._referee, next(self._boards)
        control = TimeControl(
            move_time_ms=self._move_ms, bank_ms=_RECONNECT_MS * scenario.reconnect
        )
        names = [BOT if n == scenario.seat else f"opponent-{n}" for n in range(scenario.players)]
        game = Game(id=f"check-{number}", bots=names, time_control=control)
        seats = [self._opponent(scenario, bot, first=n == 0) for n in range(scenario.players - 1)]
        seats.insert(scenario.seat, bot)
        await referee.play(game, deal(0, number), seats)
        played = record_of(game)
        if times := [
            ply.ms for ply in played.plies if ply.seat == scenario.seat and ply.forfeit is None
        ]:
            slowest = (
                0 if scenario.reconnect else max(times)
            )  # that one's time went to reconnecting
            self.report.slowest_ms = max(slowest, self.report.slowest_ms or 0)
        if (result := game.results[scenario.seat]).ending != ENDING_FINISHED:
            illegal = result.ending == ENDING_ILLEGAL
            causes = await self._bot.explain(played, scenario.seat, illegal, scenario.reconnect)
            raise ArenaError("\n".join([f"The bot forfeited. {result.explanation}", *causes]))
        return game

    def _opponent(self, scenario: Scenario, bot: Seat, first: bool) -> Seat:
        turns = count()

        def choose(message: referee_pb2.Turn) -> int | None:
            """Choose the action that leaves the fewest, so that this seat comes to be skipped."""
            number, position = next(turns), Turn(message, (), 0).position
            if first and number == scenario.forfeit_at:
                return None
            if first and scenario.reconnect and number == 1 and isinstance(bot, Session):
                asyncio.get_running_loop().call_soon(bot.detach, Unavailable("Connect again."))

            def room(action: int) -> int:
                after = position.play(action)
                mine = after.of(after.floes, after.players, position.seat)
                return len(mine.legal_actions) if mine.seat == position.seat else 0

            return min(position.legal_actions, key=room)

        clock = self._referee.clock
        return (
            _PausingSeat(clock, choose, self._usage) if self._usage else ScriptedSeat(clock, choose)
        )


def _moves_twice(game: Game, seat: int) -> bool:
    """Return whether the seat ever moved twice in a row, because all the others were skipped."""
    return (seat, seat) in pairwise(game.replay.seats)
