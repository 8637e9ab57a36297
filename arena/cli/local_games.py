"""The options that `arena play` and `arena compare` share, and how both run their games."""

import secrets
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

from arena.cli.local_bots import build
from arena.cli.options import UsageError, flag
from arena.cli.output import progress_bar, warn
from arena.cli.sandbox_options import SandboxOptions
from arena.common.errors import Invalid
from arena.common.settings import Millis
from arena.common.text import parse_duration
from arena.competition.pairing import Table
from arena.competition.stage import Stage
from arena.programs.bot_argument import named_bot
from arena.programs.process import check_platform
from arena.programs.written_files import add_output
from arena.system.cores import cores
from arena.v1.games_pb2 import Game
from arena.workshop.export_file import ExportFile, saved_settings
from arena.workshop.series import BotSpec, Outcome, Played, Series
from arena.workshop.start_positions import read_positions
from arena.workshop.workers import Workers

INTERRUPTED = 130  # the exit status after Ctrl-C

_BOARDS = 10  # unless something says how many
_MANY_PROCESSES = 100  # of bots. A large field gets fewer jobs, so that it fits in memory.
_SHOW_EVERY = 0.2  # seconds


class Tally(Protocol):
    """What a command makes of a series' games."""

    def add(self, outcomes: Sequence[Outcome]) -> bool | None:
        """Count one table's games on one board. Return True if no more are needed."""

    def progress(self) -> tuple[int, int | None, str]:
        """Return the number of games so far, their total if it is known, and a remark."""


@dataclass(frozen=True, slots=True)
class LocalGameOptions(SandboxOptions):
    """The flags that say how local games are played and recorded."""

    move_time: Millis = flag(Millis(1000), "Time for each move.")
    move_time_for: list[str] | None = flag(
        None, "Another time for one bot, like new.py=200ms. Repeat it for more.", metavar="BOT=TIME"
    )
    bank: Millis = flag(Millis(0), "A reserve for each game, spent by longer moves.")
    seed: int | None = flag(None, "The same seed gives the same boards.", min=0, max=2**64 - 1)
    positions: Path | None = flag(None, "Start from these, one on each line.", metavar="FILE")
    jobs: int | None = flag(None, "Games at once. Default: one a core.", min=1, max=256)
    export: Path | None = flag(None, "Write the games' records here.", metavar="FILE")
    resume: bool = flag(False, "Keep the games in the --export file, and play the rest.")
    verbose: bool = flag(False, "Show what the bots print, on standard error.")

    def __post_init__(self) -> None:
        if not 0 < self.move_time < 2**32 - self.bank:
            raise Invalid("--move-time must be at least 1ms, and with --bank at most 1193h.")
        if self.resume and not self.export:
            raise Invalid("--resume needs the --export FILE of the run that it is to carry on.")
        if self.export and (
            self.export.suffix in (".py", ".toml")
            or (self.positions and self.positions.resolve() == self.export.resolve())
        ):
            raise Invalid(f"--export would overwrite {self.export}. Name a file like games.jsonl.")

    def series(
        self,
        bots: Sequence[str],
        tables: Iterable[Table],
        boards: int | None,
        names: Sequence[str] = (),
    ) -> Series:
        """Find and build the bots, and return a series in which each table plays that many boards.

        There are never more boards than positions to start from. Without `names`, the bots have
        their `distinct_names`.
        """
        check_platform()
        names, tables = names or distinct_names(bots), list(tables)
        players, move_times = len(tables[0]), self._move_times(names)
        saved = saved_settings(self.export) if self.resume and self.export else {}
        positions = read_positions(self.positions, players) if self.positions else []
        boards = boards or saved.get("boards") or len(positions) or _BOARDS
        if self.export:
            add_output(self.export)
        programs = [named_bot(bot).program for bot in bots]
        for name, program in zip(names, programs, strict=True):
            if players not in program.players:
                raise Invalid(f"{name} does not play at tables of {players}, says its bot.toml.")
        for program in {(program.folder, program.build): program for program in programs}.values():
            build(program)
        stage = Stage.of(players, min(boards, len(positions) or boards), tables)
        seed = saved.get("seed", secrets.randbelow(10**9)) if self.seed is None else self.seed
        specs = self.apply(bots, list(map(BotSpec, names, programs)))
        return Series(specs, stage, seed, self.move_time, self.bank, move_times, positions)

    def play(
        self, series: Series, tally: Tally, on_first: Callable[[Played], None] = lambda _: None
    ) -> bool:
        """Play the series, and return False if Ctrl-C cut it short.

        `tally` gets every game in order, with --resume first those of the --export file. `on_first`
        gets the first game that is played now.
        """
        log = (lambda bot, line: warn(f"{bot}: {line}")) if self.verbose else None
        with ExitStack() as stack:
            file = stack.enter_context(ExportFile(self.export, series)) if self.export else None
            show = _throttled(stack.enter_context(progress_bar()), tally)
            show()
            first = 0
            for outcomes in file.read_back() if file and self.resume else ():
                first += len(outcomes)
                if tally.add(outcomes):
                    return True
                show()
            if first == series.stage.games:
                return True
            if first:
                warn(f"Carrying on after the {first:,} games in {self.export}.")
            workers = stack.enter_context(
                Workers(series, self._jobs(series), bool(file), log, first)
            )
            on_forfeit = partial(_warn_of_forfeit, set())
            for board in workers.boards(on_forfeit, file.versions if file else {}):
                if file:
                    file.write(board)
                if board[0].number == first:
                    on_first(board[0])
                if tally.add([played.outcome for played in board]):
                    break
                show()
        if workers.interrupted and self.export and self.export.is_file():
            warn("To carry on, run the same command with --resume.")
        return not workers.interrupted

    def _jobs(self, series: Series) -> int:
        if self.jobs or len(series.specs) <= series.stage.players:
            return self.jobs or cores()
        return min(cores(), _MANY_PROCESSES // len(series.specs))

    def _move_times(self, names: Sequence[str]) -> dict[int, int]:
        """Return the times of --move-time-for, by the bots' places in the command."""
        times: dict[int, int] = {}
        for given in self.move_time_for or ():
            name, _, text = given.rpartition("=")
            if name not in names or names.index(name) in times:
                raise UsageError(
                    f"--move-time-for takes BOT=TIME, once for any of {', '.join(names):.300}, "
                    f"and not {given!r}."
                )
            try:
                times[names.index(name)] = ms = parse_duration(text)
            except Invalid as error:
                raise UsageError(f"--move-time-for: {error}") from None
            if not 0 < ms < 2**32 - self.bank:
                raise UsageError("--move-time-for takes at least 1ms, and with --bank 1193h.")
        return times


def distinct_names(bots: Sequence[str]) -> list[str]:
    """Return the bots' names as typed, with a number added to any that is given twice."""
    return [f"{bot}#{n}" if bots.count(bot) > 1 else bot for n, bot in enumerate(bots, 1)]


def _throttled(show: Callable[[int, int | None, str], None], tally: Tally) -> Callable[[], None]:
    """Return a function that shows the progress now and then, since that costs more than a game."""
    due = 0.0

    def throttled() -> None:
        nonlocal due
        if (now := time.monotonic()) >= due:
            due = now + _SHOW_EVERY
            show(*tally.progress())

    return throttled


def _warn_of_forfeit(told: set[str], game: Game, seat: int, cause: str) -> None:
    """Explain each bot's first forfeit. The rest would mostly repeat it."""
    if (bot := game.bots[seat]) not in told:
        told.add(bot)
        warn(f"{bot} forfeited game {game.id}. {game.results[seat].explanation}\n{cause}".strip())
