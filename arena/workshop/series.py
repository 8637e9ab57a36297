"""A series of local games, and what passes between the command and the workers that play it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from arena.common.records import record_of
from arena.common.settings import RunnerSettings
from arena.competition.elo import half_points
from arena.competition.pairing import SEAT_ORDERS, Table
from arena.competition.stage import Stage
from arena.programs.program import Program
from arena.rules.board import deal
from arena.rules.position import Position
from arena.rules.record import Record
from arena.v1.game_pb2 import ENDING_FINISHED
from arena.v1.games_pb2 import Game

HUMAN = "human"  # stands for a person among the bots of `arena play`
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


@dataclass(frozen=True)
class Series:
    """The bots, games and clock of a local match or tournament.

    Its games are numbered from 0: board by board, then table by table, then by seat order. So all
    bots have played about equally often whenever it stops, and more boards can be added at its end.
    """

    specs: Sequence[BotSpec]
    stage: Stage
    seed: int
    move_ms: int
    bank_ms: int
    move_times: Mapping[int, int] = field(default_factory=dict)
    """The milliseconds of the bots that have another time than `move_ms`."""
    positions: Sequence[str] = ()
    """The position that stands for each board, if the boards are not dealt."""

    @cached_property
    def tables(self) -> int:
        """Return the number of tables, each of which plays every board."""
        return len(self.stage.seated) // self.stage.players

    @cached_property
    def games_a_board(self) -> int:
        """Return how many games a table plays on each board, which is one for each seat order."""
        return len(SEAT_ORDERS[self.stage.players])

    def board(self, game: int) -> int:
        """Return the number of a game's board."""
        return game // (self.games_a_board * self.tables)

    def seats(self, game: int) -> Table:
        """Return the bots of a game in seat order, by their places in `specs`."""
        sitting, order = divmod(game, self.games_a_board)
        return self.stage.seats(sitting % self.tables * self.stage.games_a_table + order)

    def start(self, board: int) -> bytes | Position:
        """Return the floes of the board with that number, or the position that stands for it."""
        return Position.parse(self.positions[board]) if self.positions else deal(self.seed, board)

    def move_time_of(self, bot: int) -> int:
        """Return the milliseconds that a bot has for each move."""
        return self.move_times.get(bot, self.move_ms)

    def record_of(self, game: Game) -> Record:
        """Return the record of one of its games."""
        if not self.positions:
            return record_of(game)
        return replace(record_of(game), start_position=str(self.start(game.board_number)))


def game_id(number: int) -> str:
    """Return the id of the game with that number in its series."""
    return f"local-{number + 1}"


class SeatOutcome(NamedTuple):
    """What scores and ratings need to know of one seat in a game."""

    bot: int
    rank: int
    half_points: int
    fish: int
    forfeited: bool
    slowest_ms: int


Outcome = Sequence[SeatOutcome]


def outcome_of_game(bots: Table, game: Game) -> Outcome:
    """Return the outcome of a game that these bots have just played."""
    results = [(each.rank, each.fish, each.ending != ENDING_FINISHED) for each in game.results]
    return _outcome(bots, results, zip(game.replay.seats, game.replay.times_ms, strict=True))


def outcome_of_record(bots: Table, record: Record) -> Outcome:
    """Return the outcome of a game of these bots that was read back from a file."""
    out = {ply.seat for ply in record.plies if ply.forfeit}
    results = [(record.ranks[seat], record.fish[seat], seat in out) for seat in range(len(bots))]
    return _outcome(bots, results, ((ply.seat, ply.ms) for ply in record.plies))


def _outcome(
    bots: Table, results: Sequence[tuple[int, int, bool]], times: Iterable[tuple[int, int]]
) -> Outcome:
    slowest = [0] * len(bots)
    for seat, ms in times:
        if ms > slowest[seat]:
            slowest[seat] = ms
    return [
        SeatOutcome(
            bot, rank, sum(half_points(rank, other[0]) for other in results) - 1, fish, out, ms
        )
        for bot, (rank, fish, out), ms in zip(bots, results, slowest, strict=True)
    ]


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

    versions: Mapping[str, str]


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
    outcome: Outcome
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
