"""What all ratings and standings share: the first rating, and the points between two seats."""

START = 1500.0


def half_points(rank: int, other: int) -> int:
    """Return what a seat takes from one opponent: 2 for a better rank, 1 for the same, else 0."""
    return (rank < other) + (rank <= other)
