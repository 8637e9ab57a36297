"""Choosing the next game to start: matching bots that have room with the games they have left.

A game can only become playable when something changes for one of its bots, so the dispatcher looks
at the tables of the bots that were woken and at nothing else. That way an absent or slow bot holds
up only its own games, however large the tournament.
"""

from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass
from itertools import count, takewhile

from arena.competition.pending_games import TAKEN, Agenda

# A tournament whose entrants were taken by others this many times in a row claims a table.
_STARVING = 8


@dataclass(frozen=True, slots=True)
class Pairing:
    """A game to start now."""

    agenda: Agenda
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

    agenda: Agenda
    table: int
    bots: list[str]


class Dispatcher:
    """The caller must fill the slots of each pairing before it asks for the next."""

    def __init__(self) -> None:
        self._agendas: list[Agenda] = []  # the one served longest ago comes first
        self._woken: dict[str, None] = {}  # a queue without repeats
        self._boards: dict[tuple[str, int], set[int]] = defaultdict(set)  # in play, by bot and seed
        self._last_start: dict[str, int] = defaultdict(int)
        self._starts = count(1)
        self._claim: _Claim | None = None
        self._held: list[str] = []

    @property
    def has_work(self) -> bool:
        return bool(self._woken)

    def add(self, agenda: Agenda) -> None:
        self._agendas.insert(0, agenda)
        self.wake(agenda.bots)

    def remove(self, agenda: Agenda) -> None:
        self._agendas.remove(agenda)
        if self._claim and self._claim.agenda is agenda:
            self._drop_claim(self._claim)

    def wake(self, bots: Iterable[str]) -> None:
        """Say that something has changed for these bots."""
        for bot in bots:
            self._woken[bot] = None
            for agenda in self._agendas:
                if bot in agenda.entrant and self._has_room(agenda, bot):
                    agenda.idle.add(agenda.entrant[bot])

    def wake_among(self, bots: Container[str]) -> None:
        """Wake the entrants that share something which has come free, in the agendas' turn."""
        self.wake([bot for agenda in self._agendas for bot in agenda.bots if bot in bots])

    def release(self, pairing: Pairing) -> None:
        """Say that a game is over and that its slots are free again."""
        agenda = pairing.agenda
        if agenda.running == agenda.most_running:
            self.wake([agenda.bots[entrant] for entrant in agenda.idle])
        agenda.running -= 1
        for bot in pairing.bots:
            key = bot, agenda.seed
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
        unserved: list[Agenda] = []
        for agenda in self._agendas:
            if bot not in agenda.entrant or not agenda.can_start:
                continue
            if pairing := self._find(agenda, bot):
                self._woken[bot] = None
                for other in unserved:
                    self._pass_over(other, bot)
                return pairing
            unserved.append(agenda)
        return None

    def _has_room(self, agenda: Agenda, bot: str) -> bool:
        playing, stage = self._boards.get((bot, agenda.seed), ()), agenda.stage
        boards = range(stage.first_board, stage.first_board + stage.boards)
        if len(playing) >= len(boards) and all(board in playing for board in boards):
            return False
        return bot in agenda.no_shows or (agenda.free_slots(bot) or 0) > (bot in self._held)

    def _is_idle(self, agenda: Agenda, bot: str) -> bool:
        room = self._has_room(agenda, bot)
        if not room:
            agenda.idle.discard(agenda.entrant[bot])
        return room

    def _find(self, agenda: Agenda, bot: str) -> Pairing | None:
        if self._is_idle(agenda, bot):
            for table in agenda.tables(bot, agenda.idle):
                ready = all(self._is_idle(agenda, name) for name in agenda.names(table))
                if ready and (pairing := self._take(agenda, table)):
                    return pairing
        return None

    def _take(self, agenda: Agenda, table: int) -> Pairing | None:
        """Start the table's first game on a board that none of its bots is playing."""
        keys = [(bot, agenda.seed) for bot in agenda.names(table)]
        busy = set[int]().union(*(self._boards.get(key, ()) for key in keys))
        stage = agenda.stage
        game = agenda.first_pending(table, busy)
        if game is None:
            return None
        bots = tuple(agenda.bots[entrant] for entrant in stage.seats(game))
        pairing = Pairing(agenda, game, stage.board(game), bots)
        for bot in bots:
            self._boards[bot, agenda.seed].add(pairing.board)
            self._last_start[bot] = next(self._starts)
        agenda.mark(game, TAKEN)
        agenda.running += 1
        agenda.passed_over = 0
        self._agendas.remove(agenda)
        self._agendas.append(agenda)
        return pairing

    def _pass_over(self, agenda: Agenda, bot: str) -> None:
        agenda.passed_over += 1
        if agenda.passed_over >= _STARVING and not self._claim:
            agenda.passed_over = 0
            for table in agenda.tables(bot, agenda.present()):
                bots = [name for name in agenda.names(table) if name not in agenda.no_shows]
                self._claim = _Claim(agenda, table, sorted(bots, key=self._last_start.__getitem__))
                break

    def _serve(self, claim: _Claim) -> Pairing | None:
        agenda = claim.agenda
        slots = {bot: agenda.free_slots(bot) for bot in claim.bots}
        unseated = set(agenda.names(claim.table)) - set(claim.bots)
        if None in slots.values() or not (agenda.can_start and unseated <= agenda.no_shows):
            self._drop_claim(claim)
            return None
        held = list(takewhile(slots.__getitem__, claim.bots))
        freed, self._held = [bot for bot in self._held if bot not in held], held
        self.wake(freed)
        if held != claim.bots:
            return None
        self._drop_claim(claim)
        return self._take(agenda, claim.table)

    def _drop_claim(self, claim: _Claim) -> None:
        self._claim, self._held = None, []
        self.wake(claim.bots)
