"""A bot's recent form: the points that it took from each of its latest games."""

from collections.abc import Sequence

from arena.competition.elo import half_points

GAMES = 10


def game_points(rank: int, ranks: Sequence[int]) -> float:
    """Return a seat's points from one game, from 1 for a win to 0 for last place alone.

    `ranks` holds the ranks of all seats, this one included.
    """
    return (sum(half_points(rank, other) for other in ranks) - 1) / (2 * (len(ranks) - 1))
