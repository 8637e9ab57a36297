"""Choosing the next game to start: matching bots that have room with the games they have left.

A game can only become playable when something changes for one of its bots, so the dispatcher looks
at the tables of the bots that were woken and at nothing else. That way an absent or slow bot holds
up only its own games, however large the tournament.
"""

from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass
from itertools import count, takewhile

from arena.competition.pending_games import TAKEN, PendingGames

# A tournament whose entrants were taken by others this many times in a row claims a table.
_STARVING = 8


@dataclass(frozen=True, slots=True)
class Pairing:
    """A game to start now."""

    pending: PendingGames
    number: int
    """Within the stage."""
    board: int
    bots: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class _Claim:
    """A starved table. Its bots are held as they come free, in the order of `bots`.

    Those that have been in a game the longest come first, so quick bots play on until the slow
    ones are ready.
    """

    queue: PendingGames
    table: int
    bots: list[str]


class Dispatcher:
    """The caller must fill the slots of each pairing before it asks for the next."""

    def __init__(self) -> None:
        self._queues: list[PendingGames] = []  # the one served longest ago comes first
        self._woken: dict[str, None] = {}  # a queue without repeats
        self._boards: dict[tuple[str, int], set[int]] = defaultdict(set)  # in play, by bot and seed
        self._last_start: dict[str, int] = defaultdict(int)
        self._starts = count(1)
        self._claim: _Claim | None = None
        self._held: list[str] = []

    @property
    def has_work(self) -> bool:
        return bool(self._woken)

    def add(self, pending: PendingGames) -> None:
        self._queues.insert(0, pending)
        self.wake(pending.bots)

    def remove(self, pending: PendingGames) -> None:
        self._queues.remove(pending)
        if self._claim and self._claim.queue is pending:
            self._drop_claim(self._claim)

    def wake(self, bots: Iterable[str]) -> None:
        """Say that something has changed for these bots."""
        for bot in bots:
            self._woken[bot] = None
            for queue in self._queues:
                if bot in queue.entrant and self._has_room(queue, bot):
                    queue.idle.add(queue.entrant[bot])

    def wake_among(self, bots: Container[str]) -> None:
        """Wake the entrants that share something which has come free, in the agendas' turn."""
        self.wake([bot for queue in self._queues for bot in queue.bots if bot in bots])

    def release(self, pairing: Pairing) -> None:
        """Say that a game is over and that its slots are free again."""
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
        """Look for one game for one woken bot. Call it while `has_work`."""
        if self._claim and (pairing := self._serve(self._claim)):
            return pairing
        bot = next(iter(self._woken))
        del self._woken[bot]
        unserved: list[PendingGames] = []
        for queue in self._queues:
            if bot not in queue.entrant or not queue.can_start:
                continue
            if pairing := self._find(queue, bot):
                self._woken[bot] = None
                for other in unserved:
                    self._pass_over(other, bot)
                return pairing
            unserved.append(queue)
        return None

    def _has_room(self, queue: PendingGames, bot: str) -> bool:
        playing, stage = self._boards.get((bot, queue.seed), ()), queue.stage
        boards = range(stage.first_board, stage.first_board + stage.boards)
        if len(playing) >= len(boards) and all(board in playing for board in boards):
            return False
        return bot in queue.no_shows or (queue.free_slots(bot) or 0) > (bot in self._held)

    def _is_idle(self, queue: PendingGames, bot: str) -> bool:
        room = self._has_room(queue, bot)
        if not room:
            queue.idle.discard(queue.entrant[bot])
        return room

    def _find(self, queue: PendingGames, bot: str) -> Pairing | None:
        if self._is_idle(queue, bot):
            for table in queue.tables(bot, queue.idle):
                ready = all(self._is_idle(queue, name) for name in queue.names(table))
                if ready and (pairing := self._take(queue, table)):
                    return pairing
        return None

    def _take(self, queue: PendingGames, table: int) -> Pairing | None:
        """Start the table's first game on a board that none of its bots is playing."""
        keys = [(bot, queue.seed) for bot in queue.names(table)]
        busy = set[int]().union(*(self._boards.get(key, ()) for key in keys))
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
        self._queues.remove(queue)
        self._queues.append(queue)
        return pairing

    def _pass_over(self, queue: PendingGames, bot: str) -> None:
        queue.passed_over += 1
        if queue.passed_over >= _STARVING and not self._claim:
            queue.passed_over = 0
            for table in queue.tables(bot, queue.present()):
                bots = [name for name in queue.names(table) if name not in queue.no_shows]
                self._claim = _Claim(queue, table, sorted(bots, key=self._last_start.__getitem__))
                break

    def _serve(self, claim: _Claim) -> Pairing | None:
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
