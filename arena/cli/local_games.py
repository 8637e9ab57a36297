"""The options that `arena play` and `arena compare` share, and how both run their games."""

import asyncio
import json
import logging
import secrets
import signal
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from arena.cli.local_bots import build
from arena.cli.options import flag
from arena.cli.output import warn
from arena.common.errors import Invalid
from arena.common.records import record_of
from arena.common.settings import Millis
from arena.programs.playing import python_program
from arena.programs.program import Program, find
from arena.rules import record
from arena.system.cores import cores
from arena.v1.game_pb2 import TimeControl
from arena.v1.games_pb2 import Game

if TYPE_CHECKING:
    from arena.workshop.series import Series

INTERRUPTED = 130  # the exit status after Ctrl-C


@dataclass(frozen=True, slots=True)
class LocalGameOptions:
    """The flags that say how local games are played and recorded."""

    move_time: Millis = flag(Millis(1000), "Time for each move.")
    bank: Millis = flag(Millis(0), "A reserve for each game, spent by longer moves.")
    seed: int | None = flag(None, "The same seed gives the same boards.", min=0, max=2**64 - 1)
    jobs: int | None = flag(None, "Games at once. Default: one a core.", min=1, max=256)
    export: Path | None = flag(None, "Write the games' records here.", metavar="FILE")
    verbose: bool = flag(False, "Show what the bots print, on standard error.")

    def __post_init__(self) -> None:
        if not 0 < self.move_time < 2**32 - self.bank:
            raise Invalid("--move-time must be at least 1ms, and with --bank at most 1193h.")
        if self.export and self.export.suffix in (".py", ".toml"):
            raise Invalid(f"--export would overwrite {self.export}. Name a file like games.jsonl.")

    def series(self, bots: Sequence[str], boards: int) -> "Series":
        """Find and build the bots, and return a series of this many boards between them."""
        # The other commands start quicker without these.
        from arena.workshop.local_bot import BotSpec
        from arena.workshop.series import Series

        found = [find(bot) for bot in bots]
        programs = [bot if isinstance(bot, Program) else python_program(bot) for bot in found]
        for program in dict.fromkeys(programs):
            build(program)
        entrants = [
            BotSpec(name, program, partial(self._log, name))
            for name, program in zip(distinct_names(bots), programs, strict=True)
        ]
        seed = secrets.randbelow(10**9) if self.seed is None else self.seed
        control = TimeControl(move_time_ms=self.move_time, bank_ms=self.bank)
        return Series(
            entrants, boards, seed, control, self.jobs or cores(), partial(_warn_of_forfeit, set())
        )

    def play(self, series: "Series", on_board: Callable[[list[Game]], bool | None]) -> bool:
        """Play the series, and return False if Ctrl-C cut it short.

        Each finished board's games are written to the --export file and passed to `on_board`, which
        can end the series by returning True.
        """
        logging.getLogger("fishbot").setLevel(logging.ERROR)  # the bridge's remarks on each game
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
        holds_old_games = bool(self.export and self.export.is_file())

        def export_and_count(board: list[Game]) -> bool | None:
            nonlocal holds_old_games
            if file and holds_old_games:  # not before, since a bot may fail to start
                file.truncate(0)
                holds_old_games = False
            for game in board if file else ():
                print(json.dumps(record.to_json(record_of(game))), file=file, flush=True)
            return on_board(board)

        with ExitStack() as stack:
            file = stack.enter_context(self.export.open("a")) if self.export else None
            try:
                asyncio.run(series.play(export_and_count))
            except KeyboardInterrupt:
                return False
        return True

    def _log(self, name: str, line: str) -> None:
        if self.verbose:
            warn(f"{name}: {line}")


def distinct_names(bots: Sequence[str]) -> list[str]:
    """Return the bots' names as typed, with a number added to any that is given twice."""
    return [f"{bot}#{n}" if bots.count(bot) > 1 else bot for n, bot in enumerate(bots, 1)]


def _warn_of_forfeit(told: set[str], game: Game, seat: int, cause: str) -> None:
    """Explain each bot's first forfeit. The rest would mostly repeat it."""
    if (bot := game.bots[seat]) not in told:
        told.add(bot)
        warn(f"{bot} forfeited game {game.id}. {game.results[seat].explanation}\n{cause}".strip())
