"""Avoiding repeated meetings at Swiss tables of 3 or 4, where no matching algorithm applies.

Swaps settle almost every round. What they leave goes to a search that is exhaustive, up to a fixed
number of steps. As for all of Swiss pairing, the results must never change.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import combinations

from arena.competition.pairing import Table

Meetings = Mapping[int, Counter[int]]  # how often each entrant has shared a table with each other

_MOST_STEPS = 1_000_000


def repeats(tables: Iterable[Table], met: Meetings) -> int:
    """Return how often the entrants that share one of these tables have met before, in all."""
    return sum(met[one][other] for table in tables for one, other in combinations(table, 2))


def swap(tables: Sequence[Table], met: Meetings) -> list[Table]:
    """Swap entrants between tables, the nearest first, until no swap lowers the repeats."""
    seats = [list(table) for table in tables]

    def known(entrant: int, table: Sequence[int], leaving: int) -> int:
        return sum([met[entrant].get(other, 0) for other in table if other != leaving])

    def move(number: int, seat: int) -> bool:
        here, one = seats[number], seats[number][seat]
        if not (before := known(one, here, one)):
            return False
        for nearby in sorted(range(len(seats)), key=lambda n: (abs(n - number), -n))[1:]:
            there = seats[nearby]
            for place, other in enumerate(there):
                after = known(one, there, other) + known(other, here, one)
                if after < before + known(other, there, other):
                    here[seat], there[place] = other, one
                    return True
        return False

    # A table's lowest entrant is the first to move.
    places = [(n, seat) for n, table in enumerate(seats) for seat in reversed(range(len(table)))]
    while sum(move(*place) for place in places):
        pass
    return [tuple(table) for table in seats]


def search(
    order: Sequence[int], players: int, may_rest: Collection[int], met: Meetings
) -> list[Table] | None:
    """Return tables at which nobody meets again, or None if there are none or the steps run out.

    Entrants near each other in `order` are tried together first. Those who fill no table must be
    among `may_rest`. Here an entrant goes by its place in `order`, and a set by a bit mask.
    """
    strangers = [
        sum(1 << place for place, other in enumerate(order) if other != one and not met[one][other])
        for one in order
    ]
    steps, dead_ends = 0, set[int]()

    def members(mask: int) -> list[int]:
        nonlocal steps
        steps += mask.bit_count()
        found = []
        while mask:
            found.append((mask & -mask).bit_length() - 1)
            mask &= mask - 1
        return found

    def filled(table: Table, free: int) -> Iterator[Table]:
        """Yield every way to fill the table from `free`, who are strangers to all at it."""
        if len(table) == players:
            yield table
            return
        for guest in sorted(members(free), key=lambda place: abs(place - table[0])):
            free ^= 1 << guest
            yield from filled((*table, guest), free & strangers[guest])

    def seat(left: int) -> list[Table] | None:
        if not left:
            return []
        if left in dead_ends or steps > _MOST_STEPS:
            return None
        host = min(members(left), key=lambda place: (strangers[place] & left).bit_count())
        for table in filled((host,), strangers[host] & left):
            if (others := seat(left - sum(1 << place for place in table))) is not None:
                return [tuple(order[place] for place in table), *others]
            if steps > _MOST_STEPS:
                return None
        if left.bit_count() % players and order[host] in may_rest:
            return seat(left - (1 << host))
        dead_ends.add(left)
        return None

    return seat((1 << len(order)) - 1)
