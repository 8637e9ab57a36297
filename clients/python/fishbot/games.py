"""A bot's running games: the referee's frames come in, and replies pile up to go out."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from arena.v1 import referee_pb2 as pb
from arena.v1.game_pb2 import ENDING_FINISHED
from fishbot.thinking import BOT_THREADS, Decide
from fishbot.turn import Turn

log = logging.getLogger("fishbot")

# A call that has overrun its turn cannot be stopped. It must not cost the next games too.
_SPARE_THREADS = 4


@dataclass(slots=True)
class _Game:
    seat: int
    bots: tuple[str, ...]
    turn_id: int = 0
    """The latest turn, or 0 once the game is over."""
    reply: tuple[int, int | None, str] | None = None


class Listener(Protocol):
    """Hears once of each game's start and once of its end, whatever a reconnect repeats."""

    def begin(self, start: pb.GameStart) -> None:
        """Take in a game's start."""

    def end(self, end: pb.GameEnd) -> None:
        """Take in a game's end."""


class RunningGames:
    """The games that one bot is playing. They outlive any one stream."""

    def __init__(self, decide: Decide, capacity: int, listener: Listener | None = None) -> None:
        self.running: dict[str, _Game] = {}
        self.has_outgoing = asyncio.Event()
        """Set when there is something to send."""
        self._decide, self._listener = decide, listener
        self._most_calls = capacity + _SPARE_THREADS
        self._calls: set[int] = set()
        self._backlog: deque[Callable[[], None]] = deque(maxlen=self._most_calls)
        self._replies: deque[tuple[int, int | None, str]] = deque()
        self._signalled = False
        self._loop = asyncio.get_running_loop()

    def close(self) -> None:
        """Abandon the open turns, so that no more calls start and no more replies are queued."""
        for game in self.running.values():
            game.turn_id = 0

    def receive(self, frame: pb.PlayResponse) -> None:
        """Take in a frame from the referee, and hand its new turns to the bot's threads."""
        received = time.monotonic()
        for start in frame.starts:
            if start.game_id not in self.running:
                self.running[start.game_id] = _Game(start.seat, tuple(start.bots))
                if self._listener:
                    self._listener.begin(start)
        jobs: list[Callable[[], None]] = []
        for turn in frame.turns:
            game, turn_id = self.running[turn.game_id], turn.id
            if turn_id != game.turn_id:
                game.turn_id, game.reply = turn_id, None
                jobs.append(partial(self._think, game, turn_id, turn, received))
            elif game.reply:  # it was lost with the last stream
                self._send(game.reply)
        if jobs:
            # Woken now, a thread would fight the loop for the interpreter while it reads on.
            BOT_THREADS.submit(jobs)
            self._loop.call_soon(BOT_THREADS.wake_one)
        for end in frame.ends:
            self._end(end)
        if frame.HasField("welcome"):
            for game_id in set(self.running) - {start.game_id for start in frame.starts}:
                self._end(pb.GameEnd(game_id=game_id, aborted=True))
        for notice in frame.notices:
            log.warning("%s", notice)

    def take_replies(self) -> pb.PlayRequest:
        """Return one frame with all the replies that are ready, and forget them."""
        self.has_outgoing.clear()
        self._signalled = False
        frame = pb.PlayRequest()
        add = frame.replies.add
        while self._replies:
            turn_id, action, note = self._replies.popleft()
            add(turn_id=turn_id, action=action, note=note)
        return frame

    def _think(self, game: _Game, turn_id: int, message: pb.Turn, received: float) -> None:
        if game.turn_id != turn_id:
            return
        if len(self._calls) >= self._most_calls:
            self._backlog.append(partial(self._think, game, turn_id, message, received))
            return
        self._calls.add(turn_id)
        action, note = self._decide(Turn(message, game.bots, received))
        self._calls.remove(turn_id)
        if game.turn_id == turn_id:
            game.reply = reply = turn_id, action, note
            self._send(reply)
        if self._backlog:
            backlog, self._backlog = self._backlog, deque(maxlen=self._most_calls)
            BOT_THREADS.submit(list(backlog))

    def _send(self, reply: tuple[int, int | None, str]) -> None:
        self._replies.append(reply)
        if not self._signalled:
            self._signalled = True
            with suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(self.has_outgoing.set)

    def _end(self, end: pb.GameEnd) -> None:
        if game := self.running.pop(end.game_id, None):
            game.turn_id = 0
            log_end(end, game.seat, game.bots)
            if self._listener:
                self._listener.end(end)


def log_end(end: pb.GameEnd, seat: int, bots: tuple[str, ...]) -> None:
    """Log how a game has ended for the bot in that seat."""
    if end.aborted:
        log.info("Game %s was interrupted by the arena.", end.game_id)
    elif (mine := end.results[seat]).ending != ENDING_FINISHED:
        log.warning("Game %s forfeited. %s", end.game_id, mine.explanation)
    elif log.isEnabledFor(logging.INFO):
        level = sum(result.rank == mine.rank for result in end.results) > 1
        outcome = "lost" if mine.rank > 1 else "drawn" if level else "won"
        fish = zip(bots, end.results, strict=True)
        score = ", ".join(f"{bot} {result.fish}" for bot, result in fish)
        log.info("Game %s %s: %s", end.game_id, outcome, score)
