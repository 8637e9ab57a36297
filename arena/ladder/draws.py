"""Drawing one ladder's next table, among the bots that have time for one."""

from collections import Counter
from collections.abc import Callable, Sequence
from random import Random

from arena.competition.matchmaking import Contender, Matchmaker
from arena.ladder.entrants import LadderEntrant, LadderEntrants
from arena.ladder.table import LadderTable
from arena.scheduler.players import Players

# A connected bot can be drawn while it is playing, or busy bots would only ever meet each other.
_MOST_TABLES = 2


class Draws:
    """Draws the tables of one ladder.

    The runners' cores are shared out apart from the games that connected bots play on their own
    machines. Those can be far quicker, and would otherwise wipe out every author's debt.
    """

    def __init__(
        self, ladder: LadderEntrants, players: Players, can_play: Callable[[LadderEntrant], bool]
    ) -> None:
        """`can_play` says whether an entrant is free for the ladder, once it is no longer busy."""
        self.ladder = ladder
        self._players, self._can_play = players, can_play
        self._with_cores, self._without_cores = Matchmaker(Random()), Matchmaker(Random())

    def next_table(self, open_tables: Sequence[LadderTable]) -> LadderTable | None:
        """Return a table to play besides those of all ladders that are open, if there is one."""
        ladder, cores = self.ladder, self._players.runner_pool.cores
        if not ladder.backlog:
            return None
        seated = Counter(bot for table in open_tables for bot in table.connected)
        comparing = {table.entrants[0].bot for table in open_tables if table.compares}
        free = [
            ladder.contenders[bot]
            for bot, entrant in ladder.by_bot.items()
            if seated.get(bot, 0) < _MOST_TABLES and self._can_play(entrant)
        ]
        connected = [each for each in free if not ladder.by_bot[each.bot].submission]
        on_cores = sum(table.needs_core for table in open_tables)
        if len(connected) < len(free) and on_cores < 2 * cores:
            # A new version need not wait for a whole table to end, only for one game.
            only_new = on_cores >= cores
            if table := self._draw(self._with_cores, free, free, comparing, only_new):
                return table
        idle = [each for each in connected if each.bot not in seated]
        return self._draw(self._without_cores, idle, connected, comparing)

    def _draw(
        self,
        matchmaker: Matchmaker,
        candidates: Sequence[Contender],
        free: Sequence[Contender],
        comparing: set[str],
        only_new: bool = False,
    ) -> LadderTable | None:
        """Return a table for one of the candidates, against others of the free bots or itself.

        A comparison plays one pair at a time, and takes every second table once there is a rating.
        """
        ladder, size = self.ladder, self.ladder.options.players

        def can_rate(bot: str) -> bool:
            return ladder.can_rate(bot) and len(free) >= size

        def can_compare(bot: str) -> bool:
            return ladder.can_compare(bot) and bot not in comparing

        waiting = [each for each in candidates if each.bot in ladder.backlog]
        if not (waiting := [c for c in waiting if can_rate(c.bot) or can_compare(c.bot)]):
            return None
        if not (own := matchmaker.next_new(waiting) if only_new else matchmaker.next_up(waiting)):
            return None
        entrants = [entrant := ladder.by_bot[own.bot]]
        rating_first = own.provisional or entrant.compared_last or not can_compare(own.bot)
        if can_rate(own.bot) and rating_first:
            others = [each for each in free if each is not own]
            entrants += [ladder.by_bot[c.bot] for c in matchmaker.opponents(own, others, size - 1)]
        table = LadderTable(ladder, entrants, self._players)
        ladder.note_table(entrant, table.compares)
        return table
