"""One bot process: its games and open turns, which outlive any one of its streams."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from arena.errors import ArenaError, OverLimit, Replaced
from arena.referee.clock import Clock
from arena.referee.outbox import Outbox
from arena.referee.seat import Answer
from arena.v1.game_pb2 import ENDING_DISCONNECT, ENDING_TIMEOUT
from arena.v1.referee_pb2 import GameEnd, GameStart, Hello, Reply, Welcome

_LONGEST_NOTE = 200
_UNREAD_GAMES = 64  # beyond its capacity: games that may end while a bot reads nothing


@dataclass(slots=True, eq=False)
class _OpenTurn:
    session: "Session"
    fields: dict[str, Any]
    answer: asyncio.Future[Answer]
    started: float  # on the referee's clock
    started_real: float
    deadline: float

    def ring(self) -> None:
        self.session.expire(self)


class Session:
    """A seat in each of its games. `on_change` is told when it gains or loses the power to play."""

    def __init__(
        self,
        bot: str,
        hello: Hello,
        clock: Clock,
        ids: Iterator[int],
        grace_ms: int,
        on_change: Callable[[str], None],
    ) -> None:
        self.bot, self.version, self.instance = bot, hello.version, hello.instance_id
        self.capacity = 0
        self.player_counts: frozenset[int] = frozenset()
        """The table sizes at which it takes new games now."""
        self.outbox: Outbox | None = None
        self.games: dict[str, GameStart] = {}
        self._clock, self._ids, self._grace_ms, self._on_change = clock, ids, grace_ms, on_change
        self._open: dict[int, _OpenTurn] = {}
        self._new_future = asyncio.get_running_loop().create_future
        self._unsent: list[_OpenTurn] = []
        self._notices: set[str] = set()
        # Ends that the bot may have missed, each after an id. Frames arrive in order, so a reply
        # to a turn with a higher id proves that it has not.
        self._ends: deque[tuple[int, GameEnd]] = deque()

    @property
    def is_spent(self) -> bool:
        """Whether a reconnect would find nothing here."""
        return not (self.outbox or self.games or (self._ends and self.instance))

    def attach(self, hello: Hello, welcome: Welcome) -> Outbox:
        """Move to a new stream, and send it all that the bot needs to carry on."""
        self.detach(Replaced("A newer stream with the same instance_id has replaced this one."))
        self.capacity = hello.capacity or 1
        self.player_counts = frozenset(hello.player_counts or (2, 3, 4))
        self._notices.clear()
        self.outbox = Outbox(self._start_clocks)
        frame = self.outbox.frame()
        frame.welcome.CopyFrom(welcome)
        frame.starts.extend(self.games.values())
        for turn in self._open.values():
            spent = int(1000 * (self._clock.at(self._clock.source()) - turn.started))
            again = frame.turns.add(**turn.fields)
            again.time_left_ms = max(0, again.time_left_ms - spent)
            again.bank_ms = min(again.bank_ms, again.time_left_ms)
        frame.ends.extend(end for _, end in self._ends)
        return self.outbox

    def detach(self, error: ArenaError | None = None) -> None:
        """End the stream. The clocks of open turns run on."""
        if self.outbox:
            self.outbox.close(error)
            self.outbox, self.player_counts = None, frozenset()
            self._unsent.clear()
            self._on_change(self.bot)

    def drain(self) -> None:
        self.player_counts = frozenset()
        if not self.games:
            self.detach()

    def notify(self, notice: str) -> None:
        """Tell the bot's author something, once for each stream."""
        if self.outbox and notice not in self._notices:
            self._notices.add(notice)
            self.outbox.frame().notices.append(notice)

    def begin(self, start: GameStart) -> None:
        self.games[start.game_id] = start
        if self.outbox:
            self.outbox.frame().starts.append(start)

    def end(self, end: GameEnd) -> None:
        del self.games[end.game_id]
        if end.aborted:
            for turn in [t for t in self._open.values() if t.fields["game_id"] == end.game_id]:
                self._clock.clear(self._open.pop(turn.fields["id"]))
        self._ends.append((next(self._ids), end))
        if len(self._ends) > self.capacity + _UNREAD_GAMES:
            self._ends.popleft()
        if self.outbox:
            unread = self.outbox.frame().ends
            unread.append(end)
            if len(unread) > 2 * self.capacity + _UNREAD_GAMES:
                self.detach(OverLimit("The bot has stopped reading its stream."))
            elif not self.player_counts:
                self.drain()

    def ask(self, turn: dict[str, Any]) -> asyncio.Future[Answer]:
        turn["id"] = turn_id = next(self._ids)
        real = self._clock.source()
        now = self._clock.at(real)
        deadline = now + (turn["time_left_ms"] + self._grace_ms) / 1000
        opened = _OpenTurn(self, turn, self._new_future(), now, real, deadline)
        self._open[turn_id] = opened
        self._clock.set(opened)
        if self.outbox:
            self.outbox.frame().turns.add(**turn)
            self._unsent.append(opened)
        return opened.answer

    def receive(self, replies: Iterable[Reply]) -> int:
        """Hand replies to their games. Returns how many answered an open turn."""
        real = self._clock.source()
        now, answered, newest = self._clock.at(real), 0, 0
        for reply in replies:
            turn_id = reply.turn_id
            if turn := self._open.get(turn_id):
                self._close(turn, reply, real, now)
                answered, newest = answered + 1, turn_id
        while self._ends and self._ends[0][0] < newest:
            self._ends.popleft()
        return answered

    def expire(self, turn: _OpenTurn) -> None:
        real = self._clock.source()
        self._close(turn, None, real, self._clock.at(real))

    def _start_clocks(self) -> None:
        """A turn's time runs from when its frame goes to the stream.

        Until then it ran from when it was asked, for a bot that is gone or does not read.
        """
        if self._unsent:
            real = self._clock.source()
            now = self._clock.at(real)
            for turn in self._unsent:
                turn.deadline += now - turn.started
                turn.started, turn.started_real = now, real
            self._unsent.clear()

    def _close(self, turn: _OpenTurn, reply: Reply | None, real: float, now: float) -> None:
        del self._open[turn.fields["id"]]
        self._clock.clear(turn)
        ms = round(1000 * (now - turn.started))
        credited = int(1000 * (real - turn.started_real - now + turn.started))
        if reply is None or now > turn.deadline:
            fault = ENDING_TIMEOUT if self.outbox else ENDING_DISCONNECT
            answer = Answer(None, "", ms, credited, fault)
        else:
            action = reply.action if reply.HasField("action") else None
            answer = Answer(action, reply.note[:_LONGEST_NOTE], ms, credited)
        if not turn.answer.cancelled():
            turn.answer.set_result(answer)
