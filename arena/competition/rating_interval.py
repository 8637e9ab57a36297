"""The 95% interval of a fitted rating.

Games on one board are not independent: deterministic bots even repeat them move for move. So a
board is one observation, and the interval follows from how a version's results vary across boards.
"""

import numpy as np

from arena.competition.rating_fit import PRECISION, PRIOR, SCALE, Curvature, Floats, Surprises

Z_95 = 1.959964
WIDEST = Z_95 * PRIOR  # the error of a version that has not played

_ENOUGH_BOARDS = 4.5  # five, also if they were not played quite equally often
_GAMES_A_BOARD = 6  # with fewer boards, each is trusted as much as this many independent games
_LEAST_SURPRISE = 1.5  # squared points; a game that nobody expected adds 1


def errors(curvature: Curvature, surprises: Surprises, games: Floats) -> Floats:
    """Return half of each version's interval, in Elo. `games` has one count for each surprise."""
    independent, observed, prior = curvature.variances(surprises)
    played = np.bincount(surprises.version, games)
    # A board that has most of a version's games outweighs the others, which then count for less.
    boards = played**2 / np.bincount(surprises.version, games**2)

    freedom = np.maximum(boards, _ENOUGH_BOARDS) - 1
    # The fit has used up one board's freedom, and the few others show the variance only roughly.
    error = np.sqrt(student_t(freedom) ** 2 * observed * (1 + 1 / freedom) + Z_95**2 * prior)

    # Results that never varied, such as nothing but wins, may well vary on the next board.
    least = independent * np.minimum(1, (_LEAST_SURPRISE + PRECISION) / curvature.diagonal)
    trust = np.minimum(1, _GAMES_A_BOARD * boards / played)
    cautious = 1 / (PRECISION + trust * (1 / independent - PRECISION))
    floor = Z_95 * np.sqrt(np.where(boards < _ENOUGH_BOARDS, cautious, least))
    return np.asarray(np.minimum(WIDEST, SCALE * np.maximum(error, floor)))


def student_t(freedom: Floats) -> Floats:
    """Return the 97.5% quantile of Student's t, within 0.2% from three degrees of freedom on."""
    series = (1.5895, 2.5558, 2.8225, 2.3723, Z_95)  # in falling powers of 1 / freedom
    return np.asarray(np.polyval(series, 1 / freedom), float)
