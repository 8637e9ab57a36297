"""The scores, ratings and head-to-head records of the bots in a local series."""

from array import array
from collections.abc import Sequence
from typing import Any

from arena.competition.elo import START
from arena.workshop.scores import BotScore
from arena.workshop.series import Outcome, Series


class Ranking:
    """Takes a series' games in order, and rates its bots as an arena would."""

    def __init__(self, series: Series) -> None:
        self._series = series
        self.scores = [BotScore(spec.name, series.stage.players) for spec in series.specs]
        self._bots, self._ranks, self._boards = array("B"), array("B"), array("Q")

    @property
    def games(self) -> int:
        """Return how many games have been counted."""
        return len(self._boards)

    def add(self, outcomes: Sequence[Outcome]) -> None:
        """Count the next games of the series."""
        for outcome in outcomes:
            self._boards.append(board := self._series.board(len(self._boards)))
            for seat in outcome:
                self.scores[seat.bot].add(board, seat)
                self._bots.append(seat.bot)
                self._ranks.append(seat.rank)

    def progress(self) -> tuple[int, int, str]:
        """Return the number of games so far, their total, and the first few bots' scores."""
        shares = (f"{score.points / max(1, score.games):.0%}" for score in self.scores[:8])
        return self.games, self._series.stage.games, " : ".join(shares) if self.games else ""

    def as_json(self) -> list[dict[str, Any]]:
        """Return a row for each bot, in the order of the series' bots."""
        import numpy as np  # only now, so that the games start without waiting for it

        from arena.competition.rating_totals import RatingTotals

        totals = RatingTotals(self._series.stage.players, [START] * len(self.scores))
        totals.add(self._bots, self._ranks, self._boards)
        fit, rows = totals.fit(), [score.as_json() for score in self.scores]
        elos = [round(elo, 1) for elo in fit.elo.tolist()]
        for bot, row in enumerate(rows):
            row |= {
                "move_time_ms": self._series.move_time_of(bot),
                "elo": elos[bot],
                "error": round(float(fit.error[bot]), 1),
                "rank": 1 + sum(other > elos[bot] for other in elos),
                "against": {},
            }
        pairs = np.triu_indices(len(rows), 1)
        for one, other, (won, drawn, lost) in zip(*pairs, totals.records(*pairs), strict=True):
            if won or drawn or lost:
                first, second = rows[one], rows[other]
                first["against"][second["bot"]] = {"wins": won, "draws": drawn, "losses": lost}
                second["against"][first["bot"]] = {"wins": lost, "draws": drawn, "losses": won}
        return rows
