"""The options that `arena play` and `arena compare` share, and how both run their games."""

import secrets
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from arena.cli.local_bots import build
from arena.cli.options import flag
from arena.cli.output import warn
from arena.cli.sandbox_options import SandboxOptions
from arena.common.errors import Invalid
from arena.common.settings import Millis
from arena.competition.stage import Stage
from arena.programs.bot_argument import named_bot
from arena.system.cores import cores
from arena.v1.games_pb2 import Game
from arena.workshop.series import BotSpec, Series
from arena.workshop.workers import Workers

INTERRUPTED = 130  # the exit status after Ctrl-C


@dataclass(frozen=True, slots=True)
class LocalGameOptions(SandboxOptions):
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

    def series(self, bots: Sequence[str], boards: int) -> Series:
        """Find and build the bots, and return a series of this many boards between them."""
        programs = [named_bot(bot).program for bot in bots]
        for program in {(program.folder, program.build): program for program in programs}.values():
            build(program)
        specs = self.apply(bots, list(map(BotSpec, distinct_names(bots), programs)))
        stage = Stage.of(len(bots), boards, [tuple(range(len(bots)))])
        seed = secrets.randbelow(10**9) if self.seed is None else self.seed
        return Series(specs, stage, seed, self.move_time, self.bank)

    def play(self, series: Series, on_board: Callable[[list[Game]], bool | None]) -> bool:
        """Play the series, and return False if Ctrl-C cut it short.

        Each finished board's games are written to the --export file and passed to `on_board`, which
        can end the series by returning True.
        """
        holds_old_games = bool(self.export and self.export.is_file())
        log = (lambda bot, line: warn(f"{bot}: {line}")) if self.verbose else None
        workers = Workers(series, self.jobs or cores(), bool(self.export), log)
        with ExitStack() as stack:
            file = stack.enter_context(self.export.open("a")) if self.export else None
            stack.enter_context(workers)
            for board in workers.boards(partial(_warn_of_forfeit, set())):
                if file:
                    if holds_old_games:  # not before, since a bot may fail to start
                        file.truncate(0)
                        holds_old_games = False
                    file.writelines(played.record for played in board)
                    file.flush()
                if on_board([played.game for played in board]):
                    break
        return not workers.interrupted


def distinct_names(bots: Sequence[str]) -> list[str]:
    """Return the bots' names as typed, with a number added to any that is given twice."""
    return [f"{bot}#{n}" if bots.count(bot) > 1 else bot for n, bot in enumerate(bots, 1)]


def _warn_of_forfeit(told: set[str], game: Game, seat: int, cause: str) -> None:
    """Explain each bot's first forfeit. The rest would mostly repeat it."""
    if (bot := game.bots[seat]) not in told:
        told.add(bot)
        warn(f"{bot} forfeited game {game.id}. {game.results[seat].explanation}\n{cause}".strip())
