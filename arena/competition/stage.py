"""A tournament's games by number, worked out when asked for so that a million take little room."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from arena.competition.pairing import SEAT_ORDERS, Table


@dataclass(frozen=True, slots=True)
class Stage:
    """Tables that can all be played now. A tournament is one stage, or one after another.

    Its games are numbered from 0: table by table, then board by board, then by seat order.
    """

    players: int
    boards: int
    seated: Sequence[int]
    """The entrants of each table, one table after another."""
    extra: bool = False
    """It is played only to break a tie."""
    seeds: Sequence[int] = ()
    """Entrants in an order that its format needs to remember."""
    first_game: int = 0
    """The tournament's number for its game 0."""
    first_board: int = 0

    @staticmethod
    def of(players: int, boards: int, tables: Iterable[Table]) -> "Stage":
        return Stage(players, boards, array("H", chain.from_iterable(tables)))

    def after(self, last: "Stage") -> "Stage":
        """Numbered on from that stage, so that its boards are new."""
        first_board = last.first_board + last.boards
        return replace(self, first_game=last.first_game + last.games, first_board=first_board)

    @property
    def games_a_table(self) -> int:
        return self.boards * len(SEAT_ORDERS[self.players])

    @property
    def games(self) -> int:
        return len(self.seated) // self.players * self.games_a_table

    def table(self, table: int) -> Sequence[int]:
        return self.seated[table * self.players : (table + 1) * self.players]

    def board(self, game: int) -> int:
        return self.first_board + game // len(SEAT_ORDERS[self.players]) % self.boards

    def seats(self, game: int) -> Table:
        """The entrants of a game, in seat order."""
        table, orders = self.table(game // self.games_a_table), SEAT_ORDERS[self.players]
        return tuple(table[place] for place in orders[game % len(orders)])

    def tables_by_entrant(self, entrants: int) -> Sequence[Sequence[int]]:
        tables = [array("I") for _ in range(entrants)]
        for place, entrant in enumerate(self.seated):
            tables[entrant].append(place // self.players)
        return tables
