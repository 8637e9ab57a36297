"""What spectators may see of the games in progress. It only reads, so no game ever waits for it."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache

from arena.common.errors import OverLimit
from arena.referee.game import Ply
from arena.scheduler.live_games import LiveGame, LiveGames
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


@dataclass(slots=True)
class _View:
    """Plies wait only for the games that were running when they fell due. To a later game they
    are no more than a finished game's record, and on a busy board they would never be shown."""

    shown: int = 0
    due: int = 0
    newest: str = ""
    """The id of the last of those games to start."""


class Spectators:
    def __init__(self, live_games: LiveGames) -> None:
        self._live_games = live_games
        self._watchers: Counter[str] = Counter()
        self._looked = 0.0
        self._on_board: dict[bytes, list[LiveGame]] = {}
        self._played: dict[str, int] = {}
        """How many plies each game had at the last look, until they are judged."""
        self._views: dict[str, _View] = {}

    def running(self, tournament: str, bot: str) -> dict[str, LiveGame]:
        """By id, in order."""
        return {
            live.game.id: live
            for live in self._live_games.games.values()
            if live.board
            and (not tournament or live.game.tournament_id == tournament)
            and (not bot or bot in live.pairing.bots)
        }

    def find(self, id: str) -> tuple[asyncio.Task[bool], LiveGame] | None:
        games = self._live_games.games.items()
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
        view = self._views.setdefault(live.game.id, _View())
        played = self._played.pop(live.game.id, 0)
        if view.shown < played and not live.game.results and self._release(live, view):
            view.due, view.newest = played, self._on_board[live.board][-1].game.id
            self._release(live, view)
        return view.shown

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

    def _release(self, live: LiveGame, view: _View) -> bool:
        """Show what is safe of the plies that are due. True if that is all of them."""
        if view.shown < view.due:
            neighbours = self._on_board[live.board]
            others = (o.plies for o in neighbours if o is not live and o.game.id <= view.newest)
            view.shown = max(view.shown, safe_plies(live.plies[: view.due], others))
        return view.shown >= view.due

    def _look(self) -> None:
        if time.monotonic() - self._looked >= _FRESH:
            self._looked, self._on_board, self._played = time.monotonic(), defaultdict(list), {}
            for live in self._live_games.games.values():
                self._on_board[live.board].append(live)
                self._played[live.game.id] = len(live.plies)
            self._views = {id: view for id, view in self._views.items() if id in self._played}


@lru_cache(1)
def spectators_of(live_games: LiveGames) -> Spectators:
    return Spectators(live_games)
