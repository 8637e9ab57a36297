"""The running Elo rating: the classic update after each game."""

from collections.abc import Sequence

START = 1500.0
K = 32


def half_points(rank: int, other: int) -> int:
    """Return what a seat takes from one opponent: 2 for a better rank, 1 for the same, else 0."""
    return (rank < other) + (rank <= other)


def update(ratings: Sequence[float], ranks: Sequence[int], players: int) -> list[float]:
    """Return the ratings after a game, which counts as a result between each pair of seats.

    `ratings` and `ranks` cover only the seats that came, while `players` is the size of the table.
    """
    seats = list(zip(ratings, ranks, strict=True))
    step = K / (players - 1)
    # A seat against itself draws as expected, so it need not be left out of the sum.
    return [
        mine + step * sum(half_points(rank, r) / 2 - _expected(mine, theirs) for theirs, r in seats)
        for mine, rank in seats
    ]


def _expected(rating: float, other: float) -> float:
    return 1 / (1 + 10 ** ((other - rating) / 400))
