"""Standings: by points per game, then points among the tied, then Sonneborn-Berger."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from arena.competition.elo import half_points


@dataclass(slots=True)
class Tally:
    """One entrant's results in one stage. Whole half points keep ties exact."""

    taken: Counter[int] = field(default_factory=Counter)
    """Half points taken from each opponent, before dividing by the number of opponents."""
    met: Counter[int] = field(default_factory=Counter)
    games: int = 0
    forfeits: int = 0
    no_shows: int = 0
    version: str = ""
    causes: dict[str, int] = field(default_factory=dict)
    """The forfeits and no-shows by cause. Version 0.1 did not count them."""


Tallies = defaultdict[int, Tally]


@dataclass(frozen=True, slots=True)
class Standing:
    """One entrant's line in the standings: its place, and the figures that decide it."""

    entrant: int
    place: int
    rate: Fraction
    """The average number of half points per game."""
    points_among_tied: float
    sonneborn_berger: float
    buchholz: float = 0
    byes: int = 0


def count(
    tallies: Tallies,
    seats: Sequence[int],
    ranks: Sequence[int],
    times: int = 1,
    no_shows: Collection[int] = (),
) -> None:
    """Add one game to its entrants' tallies, or with `times` of -1 take it out again.

    `seats` and `ranks` are in the same order. The entrants in `no_shows` lose to everyone, even to
    each other.
    """
    for entrant, rank in zip(seats, ranks, strict=True):
        tally = tallies[entrant]
        tally.games += times
        for opponent, other in zip(seats, ranks, strict=True):
            if opponent != entrant:
                taken = 2 if opponent in no_shows else half_points(rank, other)
                tally.taken[opponent] += 0 if entrant in no_shows else times * taken
                tally.met[opponent] += times
                if not tally.met[opponent]:
                    del tally.met[opponent], tally.taken[opponent]


def summed(stages: Iterable[Tallies]) -> Tallies:
    """Return each entrant's games and half points over several stages."""
    sums: Tallies = defaultdict(Tally)
    for tallies in stages:
        for entrant, tally in tallies.items():
            sums[entrant].taken.update(tally.taken)
            sums[entrant].games += tally.games
    return sums


def points(tally: Tally, players: int) -> float:
    """Return the points in a tally. A game is worth at most 1, whatever the size of the table."""
    return tally.taken.total() / (2 * (players - 1))


def places(merits: Mapping[int, Any]) -> dict[int, int]:
    """Return each entrant's place, the highest merit first. Entrants of equal merit share one."""
    first_with: dict[Any, int] = {}
    ranked = sorted(merits, key=merits.__getitem__, reverse=True)
    return {e: first_with.setdefault(merits[e], place) for place, e in enumerate(ranked, 1)}


def standings(tallies: Tallies, entrants: Collection[int], players: int) -> list[Standing]:
    """Return the standings, best first, of entrants that have played only each other."""
    totals = {entrant: tallies[entrant].taken.total() for entrant in entrants}
    rates = {entrant: _rate(tallies[entrant]) for entrant in entrants}
    return ranked_by(rates, tallies, totals, players)


def ranked_by(
    merits: Mapping[int, Any], tallies: Tallies, totals: Mapping[int, int], players: int
) -> list[Standing]:
    """Return the standings by merit, then by points among the tied, then by Sonneborn-Berger.

    `totals` are the entrants' half points.
    """
    level: dict[Any, set[int]] = defaultdict(set)
    for entrant, merit in merits.items():
        level[merit].add(entrant)
    figures = {}
    for entrant, merit in merits.items():
        taken = tallies[entrant].taken
        among_tied = sum(taken[other] for other in level[merit].intersection(taken))
        figures[entrant] = merit, among_tied, sum(n * totals[other] for other, n in taken.items())
    point = 2 * (players - 1)
    return [
        Standing(entrant, place, _rate(tallies[entrant]), among_tied / point, weighted / point**2)
        for entrant, place in places(figures).items()
        for _, among_tied, weighted in [figures[entrant]]
    ]


def _rate(tally: Tally) -> Fraction:
    return Fraction(tally.taken.total(), tally.games or 1)
