"""A sequential test of which of two bots is stronger: a pentanomial GSPRT on logistic Elo.

The test takes one pair of games at a time. A pair is one board in both seat orders, and the first
bot takes 0 to 4 half points from it.
"""

import math
from collections.abc import Sequence
from enum import StrEnum

from arena.competition.likelihood import UNSEEN, interval, log_likelihood, mean


class Conclusion(StrEnum):
    """What a comparison has found about the first bot, measured against the second."""

    STRONGER = "stronger"
    WEAKER = "weaker"
    LEVEL = "level"
    """Any difference is smaller than the margin."""
    UNDECIDED = "undecided"


def llr(counts: Sequence[int], elo0: float, elo1: float) -> float:
    """Return the log-likelihood ratio of a lead of `elo1` against a lead of `elo0`.

    `counts[n]` is the number of pairs from which the first bot took n half points.
    """
    scores = {half_points / 4: count or UNSEEN for half_points, count in enumerate(counts)}
    return log_likelihood(scores, score_at(elo1)) - log_likelihood(scores, score_at(elo0))


def score_at(elo: float) -> float:
    """Return the expected score, from 0 to 1, of a bot that leads by this much Elo."""
    return 1 / (1 + 10 ** (-elo / 400))


def elo_at(score: float) -> float:
    """Return the lead in Elo that gives this expected score. This is the inverse of `score_at`."""
    return 400 * math.log10(score / (1 - score))


class Comparison:
    """A comparison of two bots, which takes results until it reaches a `conclusion`.

    Two tests run side by side: no difference against a lead of `margin` Elo, and no difference
    against a deficit of as much. A single test could say "not stronger", but never "weaker". `risk`
    is the chance of calling one of two equal bots stronger, and also that of missing a difference
    as large as the margin.
    """

    def __init__(self, margin: float, risk: float) -> None:
        self.counts = [0] * 5
        self.conclusion = Conclusion.UNDECIDED
        self._open = {Conclusion.STRONGER: margin, Conclusion.WEAKER: -margin}
        alpha, beta = risk / 2, risk
        self._reject, self._accept = math.log(beta / (1 - alpha)), math.log((1 - beta) / alpha)

    def add(self, half_points: int) -> None:
        """Count a pair from which the first bot took `half_points`, and update `conclusion`.

        The pairs must come in an order that does not depend on how they went.
        """
        self.counts[half_points] += 1
        for conclusion, elo in list(self._open.items()):
            if (evidence := llr(self.counts, 0, elo)) >= self._accept:
                self.conclusion, self._open = conclusion, {}
                return
            if evidence <= self._reject:
                del self._open[conclusion]
                self.conclusion = self.conclusion if self._open else Conclusion.LEVEL

    def estimate(self) -> tuple[float, float]:
        """Return the first bot's lead in Elo, and half the width of its 95% interval.

        One pair won and one lost are added, or a clean sweep would be an infinite lead.
        """
        scores = {n / 4: count + (n in (0, 4)) for n, count in enumerate(self.counts)}
        low, high = map(elo_at, interval(scores))
        return elo_at(mean(scores)), (high - low) / 2
