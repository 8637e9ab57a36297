"""Measures on simulated bots how often `arena compare` is wrong, and how many games it takes."""

import argparse
import random
from collections import Counter
from collections.abc import Iterator
from statistics import mean

from arena.competition.sprt import Comparison, Conclusion, score_at

DRAWS = 0.02
BOARD_LUCK = 0.1  # what a board adds to one seat's chance, and takes from the other's


def pair_odds(elo: float) -> list[float]:
    """Return the chances of 0 to 4 half points from a pair of games, for a bot with this lead."""
    odds = [0.0] * 5
    first, second = (
        (1 - score - DRAWS / 2, DRAWS, score - DRAWS / 2)
        for score in (score_at(elo) + BOARD_LUCK, score_at(elo) - BOARD_LUCK)
    )
    for one in range(3):
        for other in range(3):
            odds[one + other] += first[one] * second[other]
    return odds


def simulate(elo: float, margin: float, risk: float, runs: int) -> Iterator[Comparison]:
    """Yield `runs` concluded comparisons of two bots, the first of which leads by `elo`."""
    chance, odds = random.Random(1), pair_odds(elo)
    for _ in range(runs):
        comparison = Comparison(margin, risk)
        while comparison.conclusion is Conclusion.UNDECIDED:
            comparison.add(*chance.choices(range(5), odds))
        yield comparison


def main() -> None:
    """Print the conclusions, numbers of games and coverage of the interval for several leads."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="comparisons for each lead")
    runs = parser.parse_args().runs
    for elo in (0, 30, 100, 300):
        ended = list(simulate(elo, margin=30, risk=0.05, runs=runs))
        verdicts = Counter(comparison.conclusion for comparison in ended)
        shares = ", ".join(f"{verdict} {n / runs:.1%}" for verdict, n in verdicts.most_common())
        games = [2 * sum(comparison.counts) for comparison in ended]
        held = mean(abs(lead - elo) <= error for lead, error in map(Comparison.estimate, ended))
        print(
            f"{elo:+4} Elo: {shares}; {mean(games):,.0f} games on average, {max(games):,} at most; "
            f"the lead was within the error in {held:.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
