import random
from collections import Counter

import pytest

from arena.competition.likelihood import interval
from arena.competition.sprt import Comparison, Conclusion, llr
from benchmarks.verdicts import pair_odds, simulate
from tests.samples import COMPETITION


@pytest.mark.parametrize("case", COMPETITION["sprt"]["cases"], ids=lambda c: str(c["counts"]))
def test_the_likelihood_ratio_is_the_exact_one(case):
    assert llr(case["counts"], case["elo0"], case["elo1"]) == pytest.approx(case["llr"], abs=1e-4)


def decided(half_points):
    comparison = Comparison(margin=30, risk=0.05)
    while comparison.conclusion is Conclusion.UNDECIDED:
        comparison.add(half_points)
    return comparison


def test_a_sweep_is_decided_neither_at_once_nor_with_an_infinite_lead():
    won, lost = decided(4), decided(0)
    assert (won.conclusion, lost.conclusion) == (Conclusion.STRONGER, Conclusion.WEAKER)
    assert 20 < sum(won.counts) == sum(lost.counts) < 60
    elo, error = won.estimate()
    assert 0 < error < elo < 1000
    assert lost.estimate() == pytest.approx((-elo, error))


def test_bots_that_split_every_pair_are_level():
    comparison = decided(2)
    assert comparison.conclusion is Conclusion.LEVEL
    assert comparison.estimate()[0] == 0


@pytest.mark.parametrize(
    ("margin", "risk", "runs"),
    [(150, 0.1, 250), pytest.param(30, 0.05, 200, marks=pytest.mark.long)],
)
@pytest.mark.parametrize("lead", [0, 1])
def test_wrong_verdicts_are_as_rare_as_stated(margin, risk, runs, lead):
    verdicts = Counter(c.conclusion for c in simulate(lead * margin, margin, risk, runs))
    wrong = 1 - verdicts[Conclusion.STRONGER if lead else Conclusion.LEVEL] / runs
    assert 0 < wrong < risk + 2 * (risk * (1 - risk) / runs) ** 0.5


def test_the_interval_of_a_score_holds_the_truth_19_times_in_20():
    chance, scores, odds = random.Random(1), [0, 0.25, 0.5, 0.75, 1], pair_odds(100)
    truth = sum(score * share for score, share in zip(scores, odds, strict=True))
    intervals = [interval(Counter(chance.choices(scores, odds, k=20))) for _ in range(200)]
    assert 0.92 <= sum(low < truth < high for low, high in intervals) / 200 <= 0.98
