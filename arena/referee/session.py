"""A connected bot, as the referee sees it."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator

from arena.common.errors import ArenaError, OverLimit, Replaced
from arena.referee.clock import Clock
from arena.referee.driver import OpenTurn, answer_turns, write_turns
from arena.referee.outbox import Outbox
from arena.referee.seat import Seat
from arena.v1.referee_pb2 import GameEnd, GameStart, Hello, Reply, Welcome

_FULL_FRAME = 48  # turns
_UNREAD_GAMES = 64  # beyond its capacity: games that may end while a bot reads nothing


class Session(Seat):
    """One connected bot process. It keeps its games and open turns across reconnects."""

    def __init__(
        self,
        bot: str,
        hello: Hello,
        clock: Clock,
        ids: Iterator[int],
        on_change: Callable[[str], None],
    ) -> None:
        """`on_change` is given the bot's name whenever the session loses its stream."""
        super().__init__()
        self.bot, self.version, self.instance = bot, hello.version, hello.instance_id
        self.capacity = 0
        self.player_counts: frozenset[int] = frozenset()
        """The table sizes at which the session takes new games now."""
        self.outbox: Outbox | None = None
        self.games: dict[str, GameStart] = {}
        self.human_games: set[str] = set()
        """Those of its games that are against people. They use none of its capacity."""
        self._clock, self._ids, self._on_change = clock, ids, on_change
        self._notices: set[str] = set()
        # Ends that the bot may have missed, each after an id. Frames arrive in order, so a reply
        # to a turn with a higher id proves that it has not.
        self._ends: deque[tuple[int, GameEnd]] = deque()

    @property
    def is_connected(self) -> bool:
        """Whether the session has a stream now."""
        return self.outbox is not None

    @property
    def free_slots(self) -> int:
        """How many more games its capacity allows."""
        return self.capacity - len(self.games) + len(self.human_games)

    @property
    def is_empty(self) -> bool:
        """Whether the session has no stream, and nothing that a reconnect would need."""
        return not (self.outbox or self.games or (self._ends and self.instance))

    def attach(self, hello: Hello, welcome: Welcome) -> Outbox:
        """Move to a new stream, and return its outbox with all that the bot needs to carry on."""
        self.detach(Replaced("A newer stream with the same instance_id has replaced this one."))
        self.capacity = hello.capacity or 1
        self.player_counts = frozenset(hello.player_counts or (2, 3, 4))
        self._notices.clear()
        self.outbox = Outbox(self._worth_waiting_for, self._write_turns)
        frame = self.outbox.frame()
        frame.welcome.CopyFrom(welcome)
        frame.starts.extend(self.games.values())
        for id, turn in self.open_turns.items():
            spent, again = int(1000 * (self._clock.read()[1] - turn.started)), turn.game.turn(id)
            again.time_left_ms = max(0, again.time_left_ms - spent)
            again.bank_ms = min(again.bank_ms, again.time_left_ms)
            frame.turns.append(again)
        frame.ends.extend(end for _, end in self._ends)
        return self.outbox

    def detach(self, error: ArenaError | None = None) -> None:
        """End the stream, with that error if there is one. The clocks of open turns run on."""
        if self.outbox:
            self.outbox.close(error)
            self.outbox, self.player_counts = None, frozenset()
            self._on_change(self.bot)

    def drain(self) -> None:
        """Take no new games, and end the stream once the running ones are over."""
        self.player_counts = frozenset()
        if not self.games:
            self.detach()

    def notify(self, notice: str) -> None:
        """Send the bot's author a notice, unless this stream has had it before."""
        if self.outbox and notice not in self._notices:
            self._notices.add(notice)
            self.outbox.frame().notices.append(notice)

    def begin(self, start: GameStart) -> None:
        """Tell the bot that a game has started, now or when it reconnects."""
        self.games[start.game_id] = start
        if self.outbox:
            self.outbox.frame().starts.append(start)

    def end(self, end: GameEnd) -> None:
        """Tell the bot that a game has ended, now or when it reconnects."""
        if not self.games.pop(end.game_id, None):  # it had several seats in a person's game
            return
        self.human_games.discard(end.game_id)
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

    def ask(self, turn: OpenTurn) -> None:
        """Send the bot an open turn, now or when it reconnects."""
        if self.outbox:
            self.outbox.add_turn(turn.turn_id)

    def receive(self, replies: Iterable[Reply]) -> int:
        """Hand replies to their games, and return how many of them answered an open turn."""
        answered = answer_turns(self.open_turns, replies, *self._clock.read())
        while answered and self._ends and self._ends[0][0] < answered[-1]:
            self._ends.popleft()
        self._clock.turns += len(answered)
        return len(answered)

    def _worth_waiting_for(self) -> int:
        """Return how many turns the next frame should wait a moment to collect.

        A frame costs as much as five turns, so a busy server fills them. No clock runs meanwhile.
        """
        quick_games = len(self.games) - len(self.human_games)
        return min(quick_games // 2, _FULL_FRAME) if self._clock.is_busy else 0

    def _write_turns(self, ids: Iterable[int]) -> bytes:
        """Serialise the turns whose frame goes to the stream now, and restart their clocks.

        Until now each ran from when it was asked, so that a bot that is gone or does not read still
        runs out of time.
        """
        return write_turns(self.open_turns, ids, *self._clock.read())
