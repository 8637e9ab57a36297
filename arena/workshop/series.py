"""A series of local games, and what passes between the command and the workers that play it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from arena.common.settings import RunnerSettings
from arena.competition.pairing import SEAT_ORDERS
from arena.competition.stage import Stage
from arena.programs.program import Program
from arena.v1.games_pb2 import Game

NUMBER_SIZE = 8  # bytes of a game's number, in the pipe from which all workers take their games


@dataclass(frozen=True, slots=True)
class SandboxPlan:
    """The limits of a command's sandboxes, and the private folder for their files and sockets."""

    folder: Path
    settings: RunnerSettings


@dataclass(frozen=True, slots=True)
class BotSpec:
    """A bot to play locally: its name in results, and its program."""

    name: str
    program: Program
    sandbox: SandboxPlan | None = None


@dataclass(frozen=True, slots=True)
class Series:
    """The bots, games and clock of a local match. A game follows from its number in the stage."""

    specs: Sequence[BotSpec]
    stage: Stage
    seed: int
    move_ms: int
    bank_ms: int

    @property
    def games_a_board(self) -> int:
        """Return how many games each board takes, which is one for each seat order."""
        return len(SEAT_ORDERS[self.stage.players])


@dataclass(frozen=True, slots=True)
class Order:
    """A worker's task. Each of its `jobs` plays a game at a time, with its own bot processes."""

    series: Series
    jobs: int
    with_records: bool
    with_output: bool


@dataclass(frozen=True, slots=True)
class Ready:
    """A worker's report that all its bots have loaded."""


@dataclass(frozen=True, slots=True)
class Printed:
    """A worker's report of a line that a bot has printed."""

    bot: str
    line: str


@dataclass(frozen=True)
class Played:
    """A worker's report of a finished game."""

    number: int
    serialised: bytes
    record: str
    """The game's line in an export, if records were ordered."""
    causes: Mapping[int, str]
    """For each seat that forfeited, what its bot's output and exit show of the cause."""

    @cached_property
    def game(self) -> Game:
        """Return the game, with its replay and results."""
        return Game.FromString(self.serialised)


@dataclass(frozen=True, slots=True)
class Failed:
    """A worker's report that it cannot go on, as when a bot does not start."""

    why: str


Report = Ready | Printed | Played | Failed
