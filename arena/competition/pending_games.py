"""The games that a tournament has left in its current stage, and the bots that could play them."""

import math
from collections.abc import Callable, Collection, Container, Iterator, Sequence
from itertools import count, filterfalse

from arena.competition.stage import Stage

PENDING, TAKEN, DEFERRED, HELD = range(4)


class PendingGames:
    """The state of each game in one stage, with what the dispatcher needs to choose among them.

    A game is PENDING, TAKEN (running or done), DEFERRED (set aside until nothing else can be
    played) or HELD (set aside until the organiser decides).

    Games and tables go by their numbers within the stage.
    """

    def __init__(
        self,
        bots: Sequence[str],
        seed: int,
        stage: Stage,
        tables_of: Sequence[Sequence[int]],
        done: bytes,
        free_slots: Callable[[str], int | None],
    ) -> None:
        """Start with all games pending, except those that have a 1 in `done`.

        `tables_of` lists each entrant's tables. `free_slots` returns how many more of these games a
        bot can take, or None if the bot is away.
        """
        self.bots = bots
        self.entrant = {bot: number for number, bot in enumerate(bots)}
        self.seed = seed
        self.stage, self._tables_of = stage, tables_of
        self.free_slots = free_slots
        self.running = 0
        self.most_running = math.inf
        self.no_shows: set[str] = set()
        """Absent entrants whose games go ahead without them."""
        self.idle: set[int] = set()
        """Every entrant that has room for a game, and maybe more. The rest need not be asked."""
        self.passed_over = 0
        """How often another tournament has taken an entrant since this one last started a game."""
        self._games = bytearray(done.ljust(stage.games, bytes([PENDING])))
        self.left = len(self._games) - self._games.count(TAKEN)
        """The number of games that are neither done nor running."""

    @property
    def can_start(self) -> bool:
        """Return whether games are left and the limit on running games allows one more."""
        return bool(self.left) and self.running < self.most_running

    def mark(self, game: int, state: int) -> None:
        """Set a game's state, and keep `left` up to date."""
        self.left += (self._games[game] == TAKEN) - (state == TAKEN)
        self._games[game] = state

    @property
    def has_deferred(self) -> bool:
        """Return whether any game is set aside, waiting for `recall_deferred`."""
        return DEFERRED in self._games

    def recall_deferred(self) -> None:
        """Make every deferred game pending again."""
        self._games = self._games.replace(bytes([DEFERRED]), bytes([PENDING]))

    def first_pending(self, table: int, busy: Sequence[Container[int]]) -> int | None:
        """Return the table's first pending game on a board that is in none of `busy`, or None."""
        size, first = self.stage.games_a_table, self.stage.first_board
        orders, game = size // self.stage.boards, (start := table * size)
        while (game := self._games.find(PENDING, game, start + size)) >= 0:
            free: Iterator[int] = count(board := first + (game - start) // orders)
            for boards in busy:
                free = filterfalse(boards.__contains__, free)
            if (next_free := next(free)) == board:
                return game
            game = start + (next_free - first) * orders
        return None

    def has_table(self, bot: str) -> bool:
        """Return whether the entrant sits at any table of this stage."""
        return bool(self._tables_of[self.entrant[bot]])

    def names(self, table: int) -> list[str]:
        """Return the names of the bots at a table."""
        return [self.bots[entrant] for entrant in self.stage.table(table)]

    def tables(self, bot: str, among: set[int]) -> Iterator[int]:
        """Yield the bot's tables that have a pending game and seat only entrants from `among`."""
        stage, size = self.stage, self.stage.games_a_table
        if len(among) >= stage.players:
            for table in self._tables_of[self.entrant[bot]]:
                if (
                    among.issuperset(stage.table(table))
                    and self._games.find(PENDING, table * size, (table + 1) * size) >= 0
                ):
                    yield table

    def can_play_without(self, absent: Collection[str]) -> bool:
        """Return whether any pending game needs none of these bots."""
        here = {entrant for bot, entrant in self.entrant.items() if bot not in absent}
        size, game = self.stage.games_a_table, 0
        while len(here) >= self.stage.players and (game := self._games.find(PENDING, game)) >= 0:
            if here.issuperset(self.stage.table(game // size)):
                return True
            game += size - game % size
        return False

    def present(self) -> set[int]:
        """Return the entrants that are not waited for: those online, even if busy, and no-shows."""
        return {
            entrant
            for bot, entrant in self.entrant.items()
            if bot in self.no_shows or self.free_slots(bot) is not None
        }
