"""One bot's results over the boards of a local series."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from arena.competition.likelihood import interval
from arena.workshop.series import SeatOutcome


@dataclass(slots=True)
class BotScore:
    """One bot's running totals. Its games must come board by board."""

    bot: str
    players: int
    games: int = 0
    half_points: int = 0
    fish: int = 0
    forfeits: int = 0
    slowest_ms: int = 0
    # Games on one board go together, so the interval counts boards, by their half points and games.
    _boards: Counter[tuple[int, int]] = field(default_factory=Counter)
    _board: int = 0
    _before_board: tuple[int, int] = (0, 0)

    def add(self, board: int, mine: SeatOutcome) -> None:
        """Count one game on the board with that number."""
        if board != self._board:
            self._boards[self._on_last_board()] += 1
            self._board, self._before_board = board, (self.half_points, self.games)
        self.games += 1
        self.half_points += mine.half_points
        self.fish += mine.fish
        self.forfeits += mine.forfeited
        self.slowest_ms = max(self.slowest_ms, mine.slowest_ms)

    @property
    def points(self) -> float:
        """Return the sum over its games of the share of the opponents that the bot beat."""
        return self.half_points / (2 * (self.players - 1))

    def as_json(self) -> dict[str, Any]:
        """Return the totals as JSON values. A bot without games has no score and no mean fish."""
        low, high = interval(self._board_scores()) if self.games else (0, 1)
        return {
            "bot": self.bot,
            "games": self.games,
            "points": round(self.points, 4),
            "score": round(self.points / self.games, 4) if self.games else None,
            "low": round(low, 4),
            "high": round(high, 4),
            "fish": round(self.fish / self.games, 1) if self.games else None,
            "forfeits": self.forfeits,
            "slowest_ms": self.slowest_ms,
        }

    def _on_last_board(self) -> tuple[int, int]:
        return self.half_points - self._before_board[0], self.games - self._before_board[1]

    def _board_scores(self) -> dict[float, float]:
        """Return how often each score came up on a board. An unfinished one counts for its part."""
        boards = self._boards + Counter([self._on_last_board()])
        whole, scores = max(games for _, games in boards), dict[float, float]()
        for (half_points, games), count in boards.items():
            score = half_points / (2 * games * (self.players - 1))
            scores[score] = scores.get(score, 0) + count * games / whole
        return scores
