"""Round robins: the tables at which every pair meets, and the seat orders at a table."""

from collections.abc import Iterator
from itertools import combinations, permutations
from math import comb

Table = tuple[int, ...]  # entrants, by their number from 0

_MOST_COMPLETE_TABLES = 200

# Every bot takes every seat equally often. Four use a Williams square, in which every bot also
# plays directly after each other bot once.
SEAT_ORDERS: dict[int, tuple[Table, ...]] = {
    2: ((0, 1), (1, 0)),
    3: tuple(permutations(range(3))),
    4: ((0, 1, 3, 2), (1, 2, 0, 3), (2, 3, 1, 0), (3, 0, 2, 1)),
}


def round_robin(entrants: int, players: int) -> Iterator[Table]:
    """Return tables of `players` seats such that every pair of entrants meets at least once.

    For tables of three or four, a small field plays every combination, and a large one only enough
    tables to cover the pairs.
    """
    if players == 2:
        return _berger(entrants)
    if comb(entrants, players) <= _MOST_COMPLETE_TABLES:
        return combinations(range(entrants), players)
    return _covering(entrants, players)


def fewest_tables(entrants: int, players: int) -> int:
    """Return how many tables a round robin would have if no pair met twice."""
    return -(-comb(entrants, 2) // comb(players, 2))


def _berger(entrants: int) -> Iterator[Table]:
    """Yield the pairs of Berger's rounds in order. In an odd field the fixed entrant is the bye."""
    size = entrants + entrants % 2
    fixed = size - 1
    for round_ in range(fixed):
        pivot = round_ * size // 2 % fixed
        if fixed < entrants:
            yield (fixed, pivot) if round_ % 2 else (pivot, fixed)
        for step in range(1, size // 2):
            yield (pivot + step) % fixed, (pivot - step) % fixed


def _covering(entrants: int, players: int) -> Iterator[Table]:
    """Yield a greedy covering design: each seat goes to whoever meets the most strangers there."""
    everyone = (1 << entrants) - 1
    strangers = [everyone ^ 1 << entrant for entrant in range(entrants)]  # as bit masks
    last = 0
    while any(strangers):
        for host in range(entrants):
            if not strangers[host]:
                continue
            table = [host]
            while len(table) < players:
                # at_least[n]: those not seated who are strangers to n or more of the table.
                at_least = [everyone & ~sum(1 << seated for seated in table)] + [0] * len(table)
                for seated in table:
                    for n in range(len(table), 0, -1):
                        at_least[n] |= at_least[n - 1] & strangers[seated]
                best = next(filter(None, reversed(at_least)))
                # Taking candidates in rotation keeps the entrants' numbers of games close.
                best = best >> last << last or best
                last = (best & -best).bit_length()
                table.append(last - 1)
            for one, other in permutations(table, 2):
                strangers[one] &= ~(1 << other)
            yield tuple(table)
