"""What both cores share for random games: the checks on a call, the chance and the points."""

import random
from collections.abc import Iterator, Sequence
from operator import index
from typing import SupportsIndex

MAX_PLAYOUTS = 10**12
_64_BITS = 2**64 - 1


def checked(n: SupportsIndex, seed: SupportsIndex | None) -> tuple[int, int]:
    """Return the number of games and a seed of 64 bits. Raises ValueError and TypeError."""
    if not 1 <= (games := index(n)) <= MAX_PLAYOUTS:
        raise ValueError(f"the number of playouts must be from 1 to {MAX_PLAYOUTS:,}")
    return games, random.getrandbits(64) if seed is None else index(seed) & _64_BITS


def draws(seed: int) -> Iterator[int]:
    """Yield random numbers of 32 bits for ever. They are the high halves of SplitMix64's."""
    while True:
        seed = seed + 0x9E3779B97F4A7C15 & _64_BITS
        mixed = (seed ^ seed >> 30) * 0xBF58476D1CE4E5B9 & _64_BITS
        mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB & _64_BITS
        yield (mixed ^ mixed >> 31) >> 32


def half_points(ranks: Sequence[int], seat: int) -> int:
    """Return two for each other seat that this one beat, and one for each that it is level with."""
    return sum((ranks[seat] < other) + (ranks[seat] <= other) for other in ranks) - 1
