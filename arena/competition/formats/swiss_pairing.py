"""The pairing of one Swiss round.

`arena verify` pairs every round of an export again, so the tables that a field gets here must never
change. They depend on no clock, no random generator and no library's way of breaking ties.
"""

import hashlib
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby

from arena.competition.formats.swiss_search import Meetings, repeats, search, swap
from arena.competition.pairing import Table


@dataclass(frozen=True, slots=True)
class Field:
    """The entrants of a round, and what the earlier rounds have given each."""

    entrants: Sequence[int]
    points: Sequence[int]
    met: Meetings
    byes: Counter[int]


def pair(field: Field, players: int) -> list[Table]:
    """Return a round's tables, the leaders' first. The entrants that are left out have a bye.

    Byes go only to entrants that have had the fewest. Then as few entrants as possible meet again,
    then the byes go to the lowest, and then entrants meet others with similar points.
    """
    ranking = sorted(field.entrants, key=lambda entrant: (-field.points[entrant], entrant))
    due = sorted(
        ranking, key=lambda entrant: (field.byes[entrant], field.points[entrant], -entrant)
    )
    resting = due[: len(due) % players]
    order = _folded([entrant for entrant in ranking if entrant not in resting], field, players)
    tables = [tuple(order[first : first + players]) for first in range(0, len(order), players)]
    if repeats(tables, field.met):
        # A bye can pass to another entrant that has had as many, but not to one with more.
        most = max((field.byes[entrant] for entrant in resting), default=None)
        may_rest = [entrant for entrant in due if field.byes[entrant] == most]
        order += [entrant for entrant in reversed(resting) if entrant in may_rest]
        if players == 2:
            tables = _matched(order, may_rest, field)
        elif repeats(tables := swap(tables, field.met), field.met):
            tables = search(order, players, may_rest, field.met) or tables
    rank = {entrant: number for number, entrant in enumerate(ranking)}.__getitem__
    return sorted((tuple(sorted(table, key=rank)) for table in tables), key=lambda t: rank(t[0]))


def _folded(ranking: Sequence[int], field: Field, players: int) -> list[int]:
    """Return the entrants table by table, as they sit if none of them have met.

    Entrants with equal points are cut into as many parts as a table has seats, and a table takes
    one from each part: of eight at tables of 2, the first meets the fifth. Those who fill no table
    join the best of the entrants below them.
    """
    order: list[int] = []
    for _, equals in groupby(ranking, key=field.points.__getitem__):
        group, open_seats = list(equals), -len(order) % players
        order += group[:open_seats]
        del group[:open_seats]
        tables = len(group) // players
        for table in range(tables):
            order += group[table : tables * players : tables]
        order += group[tables * players :]
    return order


def _matched(order: Sequence[int], may_rest: Sequence[int], field: Field) -> list[Table]:
    """Return the pairs that cost least, by a maximum-weight matching.

    `may_rest` are the entrants that can have the bye, in the order in which they are due for it.
    """
    import rustworkx  # only here, since it loads numpy and would slow every command's start

    # Any 2n + 2 entrants that have each met at most n can be paired afresh (Dirac's theorem), so
    # a round without repeats needs no pair that stands further apart than this.
    reach = 4 * (max(len(field.met[entrant]) for entrant in order) + 1)
    levels = sorted({field.points[entrant] for entrant in order})
    level = {points: number for number, points in enumerate(levels)}
    costs = {}
    for place, one in enumerate(order):
        for later, other in enumerate(order[place + 1 : place + 1 + reach], place + 1):
            gap = min(abs(level[field.points[one]] - level[field.points[other]]), 255)
            moved = later // 2 - place // 2
            costs[place, later] = _cost((one, other), field.met[one][other], 0, gap**2, moved)
    for turn, entrant in enumerate(may_rest):
        costs[order.index(entrant), len(order)] = _cost((entrant,), 0, turn, 0, 0)
    graph: rustworkx.PyGraph[None, int] = rustworkx.PyGraph()
    dearest = max(costs.values())
    graph.extend_from_weighted_edge_list([(*edge, dearest - cost) for edge, cost in costs.items()])
    pairs = rustworkx.max_weight_matching(graph, max_cardinality=True, weight_fn=int)
    return [(order[one], order[other]) for one, other in pairs if len(order) not in (one, other)]


def _cost(entrants: Collection[int], meetings: int, bye_turn: int, gap: int, moved: int) -> int:
    """Return the cost of a pair or a bye, in which each term outweighs the sum of all later ones.

    The last term is a fixed lot of 48 bits, so that one pairing alone is the cheapest, and every
    correct matching algorithm finds the same. The whole fits the library's 128-bit integers.
    """
    lot = hashlib.sha256(" ".join(map(str, sorted(entrants))).encode()).digest()[:6]
    return (meetings << 112) + (bye_turn << 101) + (gap << 75) + (moved << 58) + int.from_bytes(lot)
