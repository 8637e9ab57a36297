"""Stages: the tables of a tournament, and the numbering of their games.

A game's board and seats are worked out from its number, so a million games take little memory.
"""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from arena.competition.pairing import SEAT_ORDERS, Table


@dataclass(frozen=True, slots=True)
class Stage:
    """A set of tables that can all be played now. A tournament has one stage or several in turn.

    A stage's games are numbered from 0: table by table, then board by board, then by seat order.
    The names of the fields are part of the stored format.
    """

    players: int
    boards: int
    seated: Sequence[int]
    """The entrants of each table, one table after another."""
    extra: bool = False
    """Whether the stage is played only to break a tie."""
    seeds: Sequence[int] = ()
    """Entrants in an order that the format needs to remember, such as a knockout's seeding."""
    first_game: int = 0
    """The tournament's number for this stage's game 0."""
    first_board: int = 0
    byes: Sequence[int] = ()
    """The entrants of a Swiss round that have no table."""

    @staticmethod
    def of(players: int, boards: int, tables: Iterable[Table]) -> "Stage":
        """Return a stage in which each of these tables plays `boards` boards."""
        return Stage(players, boards, array("H", chain.from_iterable(tables)))

    def after(self, last: "Stage") -> "Stage":
        """Return this stage with its games and boards numbered on from those of `last`."""
        first_board = last.first_board + last.boards
        return replace(self, first_game=last.first_game + last.games, first_board=first_board)

    @property
    def games_a_table(self) -> int:
        """Return how many games each table plays: every board in every seat order."""
        return self.boards * len(SEAT_ORDERS[self.players])

    @property
    def games(self) -> int:
        """Return the number of games at all tables together."""
        return len(self.seated) // self.players * self.games_a_table

    def table(self, table: int) -> Sequence[int]:
        """Return the entrants at the table with this number."""
        return self.seated[table * self.players : (table + 1) * self.players]

    def tables(self) -> list[Sequence[int]]:
        """Return the entrants at each table."""
        return [self.table(table) for table in range(len(self.seated) // self.players)]

    def board(self, game: int) -> int:
        """Return the tournament's number for the board on which a game is played."""
        return self.first_board + game // len(SEAT_ORDERS[self.players]) % self.boards

    def seats(self, game: int) -> Table:
        """Return the entrants of a game, in seat order."""
        table, orders = self.table(game // self.games_a_table), SEAT_ORDERS[self.players]
        return tuple(table[place] for place in orders[game % len(orders)])

    def tables_by_entrant(self, entrants: int) -> Sequence[Sequence[int]]:
        """Return for each entrant the numbers of the tables at which it sits."""
        tables = [array("I") for _ in range(entrants)]
        for place, entrant in enumerate(self.seated):
            tables[entrant].append(place // self.players)
        return tables
