"""A bot's form: what it took from each of its latest games."""

from collections.abc import Sequence

from arena.competition.elo import half_points

GAMES = 10


def game_points(rank: int, ranks: Sequence[int]) -> float:
    """From 1 for a win to 0 for last place alone. `ranks` include its own."""
    return (sum(half_points(rank, other) for other in ranks) - 1) / (2 * (len(ranks) - 1))
