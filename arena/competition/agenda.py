"""What one running tournament has left to play, and which of its entrants could play it."""

from collections.abc import Callable, Collection, Container, Iterator, Sequence

from arena.competition.fixtures import Fixtures

PENDING, TAKEN, DEFERRED = range(3)


class Agenda:
    """A byte for each game says whether it is pending, taken (running or done) or deferred."""

    def __init__(
        self,
        bots: Sequence[str],
        seed: int,
        fixtures: Fixtures,
        done: bytes,
        free_slots: Callable[[str], int | None],
    ) -> None:
        """`free_slots` tells how many more of these games a bot can take, or None if it is away."""
        self.bots = bots
        self.entrant = {bot: number for number, bot in enumerate(bots)}
        self.seed = seed
        self.fixtures = fixtures
        self.free_slots = free_slots
        self.running = 0
        self.no_shows: set[str] = set()
        """Absent entrants whose games go ahead without them."""
        self.idle: set[int] = set()
        """At least the entrants that have room for a game. It only saves asking the others."""
        self.passed_over = 0
        """How often another tournament has taken an entrant since this one last started a game."""
        self._games = bytearray(done.ljust(fixtures.games, bytes([PENDING])))
        self.left = len(self._games) - self._games.count(TAKEN)
        """Games neither done nor running."""

    def mark(self, game: int, state: int) -> None:
        self.left += (self._games[game] == TAKEN) - (state == TAKEN)
        self._games[game] = state

    @property
    def has_deferred(self) -> bool:
        return DEFERRED in self._games

    def recall_deferred(self) -> None:
        self._games = self._games.replace(bytes([DEFERRED]), bytes([PENDING]))

    def first_pending(self, table: int, busy_boards: Container[int]) -> int | None:
        size, find = self.fixtures.games_a_table, self._games.find
        orders, start = size // self.fixtures.boards, table * size
        game = start - 1
        while (game := find(PENDING, game + 1, start + size)) >= 0:
            if (game - start) // orders not in busy_boards:
                return game
        return None

    def names(self, table: int) -> list[str]:
        return [self.bots[entrant] for entrant in self.fixtures.table(table)]

    def tables(self, bot: str, among: set[int]) -> Iterator[int]:
        """The bot's unfinished tables that seat only entrants from `among`."""
        fixtures, size = self.fixtures, self.fixtures.games_a_table
        if len(among) >= fixtures.players:
            for table in fixtures.tables_of[self.entrant[bot]]:
                if (
                    among.issuperset(fixtures.table(table))
                    and self._games.find(PENDING, table * size, (table + 1) * size) >= 0
                ):
                    yield table

    def can_play_without(self, absent: Collection[str]) -> bool:
        """Whether any pending game needs none of these bots."""
        here = {entrant for bot, entrant in self.entrant.items() if bot not in absent}
        size, game = self.fixtures.games_a_table, 0
        while len(here) >= self.fixtures.players and (game := self._games.find(PENDING, game)) >= 0:
            if here.issuperset(self.fixtures.table(game // size)):
                return True
            game += size - game % size
        return False

    def present(self) -> set[int]:
        """The entrants that no game has to wait for, though they may be busy."""
        return {
            entrant
            for bot, entrant in self.entrant.items()
            if bot in self.no_shows or self.free_slots(bot) is not None
        }
