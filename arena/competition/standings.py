"""Standings: by points per game, then points among the tied, then Sonneborn-Berger."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from operator import mul

from arena.competition.elo import half_points


@dataclass
class Tally:
    """One entrant's results so far. Whole half points keep ties exact."""

    taken: list[int]
    """Half points taken from each entrant, before dividing by the number of opponents."""
    games: int = 0
    forfeits: int = 0
    no_shows: int = 0
    version: str = ""


@dataclass(frozen=True, slots=True)
class Standing:
    entrant: int
    place: int
    points: float
    points_among_tied: float
    sonneborn_berger: float


def count(tallies: Sequence[Tally], seats: Sequence[int], ranks: Sequence[int]) -> None:
    """Add one game to its entrants' tallies."""
    for entrant, rank in zip(seats, ranks, strict=True):
        tallies[entrant].games += 1
        for opponent, other in zip(seats, ranks, strict=True):
            if opponent != entrant:
                tallies[entrant].taken[opponent] += half_points(rank, other)


def standings(tallies: Sequence[Tally], players: int) -> list[Standing]:
    """Best first. Entrants that nothing separates share a place."""
    totals = [sum(tally.taken) for tally in tallies]
    rates = [Fraction(total, t.games or 1) for total, t in zip(totals, tallies, strict=True)]
    level: dict[Fraction, list[int]] = defaultdict(list)
    for entrant, rate in enumerate(rates):
        level[rate].append(entrant)
    merits = [
        (rate, sum(tally.taken[other] for other in level[rate]), sum(map(mul, tally.taken, totals)))
        for rate, tally in zip(rates, tallies, strict=True)
    ]
    point = 2 * (players - 1)
    table: list[Standing] = []
    for entrant in sorted(range(len(tallies)), key=merits.__getitem__, reverse=True):
        _, among_tied, weighted = merit = merits[entrant]
        shared = table and merits[table[-1].entrant] == merit
        place = table[-1].place if shared else len(table) + 1
        points = totals[entrant] / point
        table.append(Standing(entrant, place, points, among_tied / point, weighted / point**2))
    return table
