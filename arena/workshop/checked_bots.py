"""The two ways in which `arena bot check` runs a bot: as `arena bot run` does, or as a runner."""

import asyncio
from collections import deque
from collections.abc import Collection
from contextlib import suppress

from arena.common.errors import ArenaError
from arena.programs import failures, playing
from arena.programs.playing import BotLogin, OutputSinks
from arena.programs.program import Program
from arena.referee.seat import Seat
from arena.referee.session import Session
from arena.rules.record import Record
from arena.runner.faults import BotFault
from arena.workshop.local_referee import LocalReferee
from arena.workshop.sandboxed_bot import SandboxedBot
from arena.workshop.series import BotSpec
from fishbot.channel import Target


class ConnectedBot:
    """A bot that connects to the referee, through the bridge if it speaks stdio."""

    def __init__(self, program: Program, referee: LocalReferee, load_time: float) -> None:
        self._program, self._referee, self._load_time = program, referee, load_time
        self._id, self._token = referee.admit()
        self._output: deque[str] = deque(maxlen=25)
        self._faults: list[str] = []
        self._session: Session | None = None

    async def run(self) -> None:
        """Keep the bot running until this is cancelled. Raises ArenaError or Refused."""
        login = BotLogin(Target(self._referee.address), self._token, "check")
        output, never = OutputSinks(self._output.append, self._faults.append), asyncio.Event()
        await playing.play(self._program, login, 1, self._load_time, output, never)

    async def seat(self) -> tuple[Seat, Collection[int]]:
        """Wait for the bot, and return its seat and its table sizes. Raises ArenaError."""
        # The bridge holds a stdio bot to the load time itself, and knows more about why it failed.
        with suppress(TimeoutError):
            async with asyncio.timeout(self._load_time + 5 * (self._program.protocol == "stdio")):
                while True:
                    for session in self._referee.lobby.sessions(self._id):
                        if session.player_counts:
                            self._session = session
                            return session, session.player_counts & set(self._program.players)
                    await asyncio.sleep(0.01)
        what = "sent no Hello" if self._referee.streams else "did not connect to ARENA_ADDR"
        lines = [f"The bot {what} within {self._load_time:g} s."]
        if not self._referee.streams:
            lines.append('If it reads lines instead, put protocol = "stdio" in its bot.toml.')
        raise ArenaError("\n".join([*lines, *failures.last_output(self._output.copy())]))

    async def explain(self, record: Record, seat: int, illegal: bool, dropped: bool) -> list[str]:
        """Return what is known of the bot's forfeit. With `dropped`, its stream was ended."""
        session, lines = self._session, []
        assert session
        if dropped and not session.is_connected:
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
        if illegal:
            lines += failures.forfeit_position(record, seat, "\n".join(output))
        return [*lines, *output]


class BotInSandbox:
    """A bot in a runner's sandbox, with the methods of a `ConnectedBot`."""

    def __init__(self, spec: BotSpec, referee: LocalReferee) -> None:
        self._bot = SandboxedBot(spec, referee.clock, lambda line: None)

    async def run(self) -> None:
        """Kill the bot's sandbox when this is cancelled."""
        async with self._bot:
            await asyncio.Future()

    async def seat(self) -> tuple[Seat, Collection[int]]:
        """Wait for the bot, and return its seat and its table sizes. Raises ArenaError."""
        try:
            seat = await self._bot.ready_seat()
        except BotFault as fault:
            raise ArenaError(str(fault)) from None
        return seat, seat.bot.table_sizes

    async def explain(self, record: Record, seat: int, illegal: bool, dropped: bool) -> list[str]:
        """Return what is known of the bot's forfeit."""
        output = await self._bot.recover(late=not illegal)
        return [*(failures.forfeit_position(record, seat, output) if illegal else []), output]
