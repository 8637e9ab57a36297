"""The dispatcher, which picks the next game to start from those whose bots have a free slot.

A game can only become playable when something changes for one of its bots, so the dispatcher looks
at the tables of the bots that were woken and at nothing else. That way an absent or slow bot holds
up only its own games, however large the tournament.

Throughout, a `queue` is the `PendingGames` of one running tournament.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import count, takewhile

from arena.competition.pending_games import TAKEN, PendingGames

# A tournament whose entrants were taken by others this many times in a row claims a table.
_STARVING = 8


@dataclass(frozen=True, slots=True)
class Pairing:
    """A game that the dispatcher has chosen to start now, with its bots in seat order."""

    pending: PendingGames
    number: int
    """The game's number within its stage."""
    board: int
    bots: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class _Claim:
    """A starving tournament's reservation of the bots of one table.

    The bots are held as they come free, in the order of `bots`. Those that have been in a game the
    longest come first, so quick bots play on until the slow ones are ready.
    """

    queue: PendingGames
    table: int
    bots: list[str]


class Dispatcher:
    """Shares the bots' free slots among the running tournaments, which take turns.

    The caller must fill the slots of each pairing before it asks for the next.
    """

    def __init__(self) -> None:
        self._turns: dict[PendingGames, int] = {}  # the queue with the lowest is served first
        self._queues_of: dict[str, list[PendingGames]] = defaultdict(list)
        self._woken: dict[str, None] = {}  # in order of waking, without repeats
        self._boards: dict[tuple[str, int], set[int]] = defaultdict(set)  # in play, by bot and seed
        self._last_start: dict[str, int] = defaultdict(int)
        self._starts = count(1)
        self._claim: _Claim | None = None
        self._held: list[str] = []  # the bots that keep a slot free for the claim

    @property
    def has_work(self) -> bool:
        """Return whether any woken bot is left for `step` to look at."""
        return bool(self._woken)

    def add(self, pending: PendingGames) -> None:
        """Start dispatching a tournament's games. The new tournament gets the next turn."""
        self._turns[pending] = -next(self._starts)
        for bot in pending.bots:
            self._queues_of[bot].append(pending)
            self._woken[bot] = None
            self._note_room(pending, bot)

    def remove(self, pending: PendingGames) -> None:
        """Stop dispatching a tournament's games, and free any bots that were held for it."""
        del self._turns[pending]
        for bot in pending.bots:
            self._queues_of[bot].remove(pending)
        if self._claim and self._claim.queue is pending:
            self._drop_claim(self._claim)

    def wake(self, bots: Iterable[str]) -> None:
        """Have `step` look at these bots again, because something has changed for them."""
        for bot in bots:
            self._woken[bot] = None
            for queue in self._queues_of[bot]:
                self._note_room(queue, bot)

    def wake_among(self, is_meant: Callable[[str], bool]) -> None:
        """Wake every entrant that `is_meant`, those of the tournament next in turn first.

        This is for bots that share something which has come free, such as a runner's cores.
        """
        queues = sorted(self._turns, key=self._turns.__getitem__)
        self.wake(dict.fromkeys(bot for queue in queues for bot in queue.bots if is_meant(bot)))

    def release(self, pairing: Pairing) -> None:
        """Record that a game is over, and wake the bots that can play because of that."""
        queue = pairing.pending
        if queue.running == queue.most_running:
            self.wake([queue.bots[entrant] for entrant in queue.idle])
        queue.running -= 1
        for bot in pairing.bots:
            key = bot, queue.seed
            self._boards[key].discard(pairing.board)
            if not self._boards[key]:
                del self._boards[key]
        self.wake(pairing.bots)

    def step(self) -> Pairing | None:
        """Look for a game for one woken bot, and return it or None. Call this while `has_work`."""
        if self._claim and (pairing := self._serve(self._claim)):
            return pairing
        bot = next(iter(self._woken))
        del self._woken[bot]
        unserved: list[PendingGames] = []
        for queue in sorted(self._queues_of[bot], key=self._turns.__getitem__):
            if not queue.can_start:
                continue
            if pairing := self._find(queue, bot):
                self._woken[bot] = None
                for other in unserved:
                    self._pass_over(other, bot)
                return pairing
            unserved.append(queue)
        return None

    def _note_room(self, queue: PendingGames, bot: str) -> None:
        if self._has_room(queue, bot):
            queue.idle.add(queue.entrant[bot])

    def _has_room(self, queue: PendingGames, bot: str) -> bool:
        """Return whether the bot could start a game of this tournament now.

        It needs a board that it is not playing already and, unless it is a no-show, a free slot
        that is not held for a claim.
        """
        playing, stage = self._boards.get((bot, queue.seed), ()), queue.stage
        boards = range(stage.first_board, stage.first_board + stage.boards)
        if len(playing) >= len(boards) and all(board in playing for board in boards):
            return False
        return bot in queue.no_shows or (queue.free_slots(bot) or 0) > (bot in self._held)

    def _is_idle(self, queue: PendingGames, bot: str) -> bool:
        """Return whether the bot has room, and drop it from `queue.idle` if it has none."""
        room = self._has_room(queue, bot)
        if not room:
            queue.idle.discard(queue.entrant[bot])
        return room

    def _find(self, queue: PendingGames, bot: str) -> Pairing | None:
        """Take a game of this bot at a table where every bot has room, if there is one."""
        if self._is_idle(queue, bot):
            for table in queue.tables(bot, queue.idle):
                ready = all(self._is_idle(queue, name) for name in queue.names(table))
                if ready and (pairing := self._take(queue, table)):
                    return pairing
        return None

    def _take(self, queue: PendingGames, table: int) -> Pairing | None:
        """Take the table's first game on a board that none of its bots is playing, if any."""
        busy = [self._boards.get((bot, queue.seed), ()) for bot in queue.names(table)]
        stage = queue.stage
        game = queue.first_pending(table, busy)
        if game is None:
            return None
        bots = tuple(queue.bots[entrant] for entrant in stage.seats(game))
        pairing = Pairing(queue, game, stage.board(game), bots)
        for bot in bots:
            self._boards[bot, queue.seed].add(pairing.board)
            self._last_start[bot] = next(self._starts)
        queue.mark(game, TAKEN)
        queue.running += 1
        queue.passed_over = 0
        self._turns[queue] = next(self._starts)
        return pairing

    def _pass_over(self, queue: PendingGames, bot: str) -> None:
        """Note that another tournament took the bot, and claim a table if this one is starving."""
        queue.passed_over += 1
        if queue.passed_over >= _STARVING and not self._claim:
            queue.passed_over = 0
            for table in queue.tables(bot, queue.present()):
                bots = [name for name in queue.names(table) if name not in queue.no_shows]
                self._claim = _Claim(queue, table, sorted(bots, key=self._last_start.__getitem__))
                break

    def _serve(self, claim: _Claim) -> Pairing | None:
        """Hold the claim's bots as they come free, and take its game once all of them are."""
        queue = claim.queue
        slots = {bot: queue.free_slots(bot) for bot in claim.bots}
        unseated = set(queue.names(claim.table)) - set(claim.bots)
        if None in slots.values() or not (queue.can_start and unseated <= queue.no_shows):
            self._drop_claim(claim)
            return None
        held = list(takewhile(slots.__getitem__, claim.bots))
        freed, self._held = [bot for bot in self._held if bot not in held], held
        self.wake(freed)
        if held != claim.bots:
            return None
        self._drop_claim(claim)
        return self._take(queue, claim.table)

    def _drop_claim(self, claim: _Claim) -> None:
        self._claim, self._held = None, []
        self.wake(claim.bots)
