"""The rated games at one table size, in a form so compact that a million load in a moment."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.competition.rating_fit import Ints
from arena.store.aggregates import Version
from arena.store.update import Update
from arena.v1.game_pb2 import ENDING_NO_SHOW
from arena.v1.games_pb2 import Game

NO_SHOW, UNOPPOSED = -1, 0  # in place of a rank

_PIECE = 256  # rows that are stored together

Rows = NDArray[Any]


class RatingLog:
    """A row for each rated game, voided ones included, and a number for each version in them.

    The log only grows, and follows from the results alone. Its columns are part of what is stored.
    """

    def __init__(self, players: int) -> None:
        self.players = players
        self.versions: list[Version] = []
        self.bots: list[str] = []
        self.bot_of: Ints = np.zeros(0, np.intp)
        """The place in `bots` of each version's bot."""
        columns = [
            ("result", "<u4"),  # its number in the results
            ("seconds", "<u4"),
            ("tournament", "<u4"),  # 0 on a ladder
            ("board", "<u8"),
            ("versions", "<u4", players),
            ("ranks", "i1", players),
        ]
        self.rows: Rows = np.zeros(0, columns)
        self._numbers: dict[Version, int] = {}
        self._bot_numbers: dict[str, int] = {}
        self._stored_rows = self._stored_versions = 0

    def load(self, pieces: Sequence[bytes], versions: Sequence[Version], results: int) -> None:
        """Fill an empty log with what is stored of it, as far as the arena's first `results`."""
        rows = np.frombuffer(b"".join(pieces), self.rows.dtype)
        self.rows = rows[: np.searchsorted(rows["result"], results, "right")]
        if len(self.rows):
            for version in versions[: self.rows["versions"].max() + 1]:
                self._number(version)
        self._note_bots()
        self._stored_rows, self._stored_versions = len(self.rows), len(self.versions)

    def append(self, games: Sequence[tuple[int, int, Game]]) -> None:
        """Add games, each with its number in the results and the key of its board."""
        rows = [
            (
                result,
                game.end_time.seconds,
                int(game.tournament_id or 0),
                board,
                [self._number(each) for each in zip(game.bots, game.versions, strict=True)],
                _ranks(game),
            )
            for result, board, game in games
        ]
        # As plain bytes, because numpy copies rows with named columns many times more slowly.
        both = self.rows.view(np.uint8), np.array(rows, self.rows.dtype).view(np.uint8)
        self.rows = np.concatenate(both).view(self.rows.dtype)
        self._note_bots()

    def publish(self, update: Update) -> None:
        """Add the writes for the rows and versions that are new."""
        for number in range(self._stored_versions, len(self.versions)):
            update.logged_version(self.players, number, self.versions[number])
        if self._stored_rows < len(self.rows):
            for start in range(self._stored_rows // _PIECE * _PIECE, len(self.rows), _PIECE):
                piece = self.rows[start : start + _PIECE].tobytes()
                update.logged_games(self.players, start // _PIECE, piece)
        self._stored_rows, self._stored_versions = len(self.rows), len(self.versions)

    def _number(self, version: Version) -> int:
        if version not in self._numbers:
            self._numbers[version] = len(self.versions)
            self.versions.append(version)
        return self._numbers[version]

    def _note_bots(self) -> None:
        known = self._bot_numbers
        new = [known.setdefault(bot, len(known)) for bot, _ in self.versions[len(self.bot_of) :]]
        self.bots, self.bot_of = list(known), np.append(self.bot_of, np.array(new, np.intp))


def _ranks(game: Game) -> list[int]:
    return [
        NO_SHOW if result.ending == ENDING_NO_SHOW else UNOPPOSED if game.walkover else result.rank
        for result in game.results
    ]
