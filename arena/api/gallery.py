"""What spectators may see of the games in progress. It only reads, so no game ever waits for it."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache

from arena.errors import OverLimit
from arena.referee.game import Ply
from arena.scheduler.floor import Floor, LiveGame
from arena.v1.games_pb2 import Game

MOST_WATCHERS, MOST_A_CALLER = 128, 16

_FRESH = 0.1  # seconds for which all spectators share one look at the floor


def safe_plies(plies: Sequence[Ply], others: Iterable[Sequence[Ply]]) -> int:
    """How many of a game's plies none of the other games on its board could copy.

    Another game can reach a position, in whatever order, only if penguins have stood on no floe
    there on which none has stood here.
    """
    visited = {action % 100: number for number, (_, action, _) in enumerate(plies, 1)}
    safe = len(plies)
    for other in others:
        earliest = 0
        for _, action, _ in other:
            earliest = max(earliest, visited.get(action % 100, safe))
            if earliest >= safe:
                break
        safe = min(safe, earliest)
    return safe


class Gallery:
    def __init__(self, floor: Floor) -> None:
        self._floor = floor
        self._watchers: Counter[str] = Counter()
        self._looked = 0.0
        self._on_board: dict[bytes, list[LiveGame]] = {}
        self._shown: dict[str, int] = {}
        """How many plies of a game are out. What has been seen cannot be taken back."""
        self._judged: set[str] = set()

    def running(self, tournament: str, bot: str) -> dict[str, LiveGame]:
        """By id, in order."""
        return {
            live.game.id: live
            for live in self._floor.games.values()
            if live.board
            and (not tournament or live.game.tournament_id == tournament)
            and (not bot or bot in live.pairing.bots)
        }

    def find(self, id: str) -> tuple[asyncio.Task[bool], LiveGame] | None:
        games = self._floor.games.items()
        return next(((task, live) for task, live in games if live.game.id == id), None)

    def show(self, live: LiveGame, with_replay: bool = True) -> Game:
        game = Game()
        game.CopyFrom(live.game)
        for secret in ("notes", "results", "end_time", "replay"):
            game.ClearField(secret)
        if with_replay and live.board:
            replay = game.replay
            replay.floes.extend(live.board)
            columns = zip(*live.plies[: self.visible(live)], strict=True)
            for column, values in zip(
                (replay.seats, replay.actions, replay.times_ms), columns, strict=False
            ):
                column.extend(values)
        return game

    def visible(self, live: LiveGame) -> int:
        """How many of its plies to show. The last waits until the result is stored."""
        self._look()
        id = live.game.id
        shown = self._shown.get(id, 0)
        if shown < len(live.plies) and id not in self._judged and not live.game.results:
            self._judged.add(id)
            others = (o.plies for o in self._on_board.get(live.board, ()) if o is not live)
            self._shown[id] = shown = max(shown, safe_plies(live.plies, others))
        return shown

    @contextmanager
    def admit(self, caller: str) -> Iterator[None]:
        if self._watchers.total() >= MOST_WATCHERS or self._watchers[caller] >= MOST_A_CALLER:
            raise OverLimit(
                f"There is room for {MOST_WATCHERS} watchers, {MOST_A_CALLER} for each caller. "
                "Watch on the arena's pages, which have room for all."
            )
        self._watchers[caller] += 1
        try:
            yield
        finally:
            self._watchers -= Counter([caller])

    def _look(self) -> None:
        if time.monotonic() - self._looked < _FRESH:
            return
        self._looked, self._on_board, self._judged = time.monotonic(), defaultdict(list), set()
        before, self._shown = self._shown, {}
        for live in self._floor.games.values():
            self._on_board[live.board].append(live)
            if (id := live.game.id) in before:
                self._shown[id] = before[id]


@lru_cache(1)
def gallery_of(floor: Floor) -> Gallery:
    return Gallery(floor)
