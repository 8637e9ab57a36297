"""A tournament's games by number, worked out when asked for so that a million take little room."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from arena.competition.pairing import SEAT_ORDERS, Table, round_robin


@dataclass(frozen=True, slots=True)
class Fixtures:
    """Games are numbered table by table, then board by board, then by seat order."""

    players: int
    boards: int
    seated: Sequence[int]
    """The entrants of each table, one table after another."""
    tables_of: Sequence[Sequence[int]]
    """For each entrant, the numbers of its tables."""

    @staticmethod
    def of(entrants: int, players: int, boards: int, seated: Iterable[int]) -> "Fixtures":
        packed = array("H", seated)
        tables_of = [array("I") for _ in range(entrants)]
        for place, entrant in enumerate(packed):
            tables_of[entrant].append(place // players)
        return Fixtures(players, boards, packed, tables_of)

    @staticmethod
    def round_robin(entrants: int, players: int, boards: int) -> "Fixtures":
        seated = chain.from_iterable(round_robin(entrants, players))
        return Fixtures.of(entrants, players, boards, seated)

    @property
    def games_a_table(self) -> int:
        return self.boards * len(SEAT_ORDERS[self.players])

    @property
    def games(self) -> int:
        return len(self.seated) // self.players * self.games_a_table

    def table(self, table: int) -> Sequence[int]:
        return self.seated[table * self.players : (table + 1) * self.players]

    def board(self, game: int) -> int:
        return game // len(SEAT_ORDERS[self.players]) % self.boards

    def seats(self, game: int) -> Table:
        """The entrants of a game, in seat order."""
        table, orders = self.table(game // self.games_a_table), SEAT_ORDERS[self.players]
        return tuple(table[place] for place in orders[game % len(orders)])
