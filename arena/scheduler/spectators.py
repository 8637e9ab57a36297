"""What spectators may see of the games in progress.

A move is held back while another game on the same board could still copy it. This module only
reads, so no game ever waits for it.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from arena.common.errors import OverLimit
from arena.scheduler.live_games import LiveGame, LiveGames
from arena.v1.games_pb2 import Game

MOST_WATCHERS, MOST_A_CALLER = 128, 16

_FRESH = 0.1  # seconds for which all spectators share one look at the live games


def safe_plies(actions: Sequence[int], others: Iterable[Sequence[int]]) -> int:
    """Return how many of a game's actions none of the other games on its board could copy.

    Another game can still reach one of this game's positions, in whatever order, only if every floe
    that it has visited was visited here too by then.
    """
    visited = {action % 100: number for number, action in enumerate(actions, 1)}
    safe = len(actions)
    for other in others:
        earliest = 0
        for action in other:
            earliest = max(earliest, visited.get(action % 100, safe))
            if earliest >= safe:
                break
        safe = min(safe, earliest)
    return safe


@dataclass(slots=True)
class _View:
    """How much of one game is shown.

    Plies fall due in batches, and a batch waits only for the games that were running when it fell
    due. If it waited for later games too, it would never be shown on a busy board.
    """

    shown: int = 0
    due: int = 0
    """How many plies had been played when the last batch fell due."""
    newest: str = ""
    """The id of the newest game on the board at that moment."""


class Spectators:
    """The part of each live game that may be shown, and a count of who is watching."""

    def __init__(self, live_games: LiveGames) -> None:
        self._live_games = live_games
        self._watchers: Counter[str] = Counter()
        self._looked = 0.0
        self._on_board: dict[bytes, list[LiveGame]] = {}
        self._played: dict[str, int] = {}
        """How many plies each game had at the last look, until they are judged."""
        self._views: dict[str, _View] = {}

    def running(self, bot: str) -> list[LiveGame]:
        """Return the games in play, oldest first: those of that bot, or all if none is named."""
        playing = (live for live in self._live_games.games.values() if live.board)
        return [live for live in playing if not bot or bot in live.game.bots]

    def find(self, id: str) -> LiveGame | None:
        """Return the live game with that id, if there is one."""
        return self._live_games.games.get(id)

    def show(self, live: LiveGame, with_replay: bool = True) -> Game:
        """Return a copy of the game without its result, its notes and its held-back plies."""
        game = Game()
        game.CopyFrom(live.game)
        for secret in ("notes", "results", "end_time", "replay"):
            game.ClearField(secret)
        if with_replay and live.board:
            live.plies.write(game.replay, live.board, self.visible(live))
        return game

    def visible(self, live: LiveGame) -> int:
        """Return how many of the game's plies may be shown. The last waits for the result."""
        self._look()
        view = self._views.setdefault(live.game.id, _View())
        played = self._played.pop(live.game.id, 0)
        if view.shown < played and not live.game.results and self._release(live, view):
            view.due, view.newest = played, self._on_board[live.board][-1].game.id
            self._release(live, view)
        return view.shown

    @contextmanager
    def admit(self, caller: str) -> Iterator[None]:
        """Count the caller as a watcher during the block. Raises OverLimit if there is no room."""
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
        """Show what is safe of the plies that are due, and return whether that is all."""
        if view.shown < view.due:
            neighbours = (other for other in self._on_board[live.board] if other is not live)
            others = (other.plies.actions for other in neighbours if other.game.id <= view.newest)
            view.shown = max(view.shown, safe_plies(live.plies.actions[: view.due], others))
        return view.shown >= view.due

    def _look(self) -> None:
        if time.monotonic() - self._looked >= _FRESH:
            self._looked, self._on_board, self._played = time.monotonic(), defaultdict(list), {}
            for live in self._live_games.games.values():
                self._on_board[live.board].append(live)
                self._played[live.game.id] = len(live.plies)
            self._views = {id: view for id, view in self._views.items() if id in self._played}
