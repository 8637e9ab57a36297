"""One bot's results over the boards of a local match."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from arena.competition.elo import half_points
from arena.competition.likelihood import interval, mean
from arena.v1.game_pb2 import ENDING_FINISHED
from arena.v1.games_pb2 import Game


@dataclass(slots=True)
class BotScore:
    """One bot's running totals, which grow a board at a time."""

    bot: str
    games: int = 0
    fish: int = 0
    forfeits: int = 0
    slowest_ms: int = 0
    # Games on one board go together, so the interval counts boards.
    _boards: Counter[float] = field(default_factory=Counter)

    def add(self, board: Sequence[Game]) -> int:
        """Count one board's games, and return the half points that the bot took from others."""
        taken = 0
        for game in board:
            seat = list(game.bots).index(self.bot)
            mine = game.results[seat]
            plies = zip(game.replay.seats, game.replay.times_ms, strict=True)
            taken += sum(half_points(mine.rank, other.rank) for other in game.results) - 1
            self.games += 1
            self.fish += mine.fish
            self.forfeits += mine.ending != ENDING_FINISHED
            self.slowest_ms = max([self.slowest_ms, *(ms for s, ms in plies if s == seat)])
        self._boards[taken / (2 * len(board) * (len(board[0].bots) - 1))] += 1
        return taken

    @property
    def score(self) -> float:
        """Return the share of the possible points that the bot has taken, from 0 to 1."""
        return mean(self._boards)

    def as_json(self) -> dict[str, Any]:
        """Return the totals as JSON values, with the score's interval and the mean fish."""
        low, high = interval(self._boards)
        return {
            "bot": self.bot,
            "games": self.games,
            "points": round(self.score * self.games, 4),
            "score": round(self.score, 4),
            "low": round(low, 4),
            "high": round(high, 4),
            "fish": round(self.fish / self.games, 1),
            "forfeits": self.forfeits,
            "slowest_ms": self.slowest_ms,
        }
