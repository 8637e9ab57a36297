"""The one table of formats, which ties each format's options in the protocol to its pure logic."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from arena.common.entrant_names import checked_entrant
from arena.common.errors import Invalid
from arena.common.text import checked_name
from arena.competition.formats import Format
from arena.competition.formats.bracket import Bracket
from arena.competition.formats.gauntlet import Gauntlet
from arena.competition.formats.grading import Grading
from arena.competition.formats.round_robin import RoundRobin
from arena.competition.formats.swiss import Swiss
from arena.v1 import tournaments_pb2 as pb
from arena.v1.tournaments_pb2 import Tournament

MOST_ROUNDS = 50
MOST_REFERENCES = 20
SCORING_RULES = 1
"""What new tournaments are scored by. A stored one keeps the rules that it began with."""


@dataclass(frozen=True)
class FormatSetup(ABC):
    """What one format makes of a tournament's options."""

    tournament: Tournament
    seeded: ClassVar[bool] = False
    """Whether the entrants are ordered by rating, strongest first."""

    @abstractmethod
    def copy_options(self, spec: Tournament) -> None:
        """Set the format on `spec`, with its options checked and their defaults filled in."""

    @abstractmethod
    def build(self) -> Format:
        """Return the logic that pairs and ranks the tournament's entrants."""

    def first_entrant(self) -> str:
        """Return the bot that the options themselves enter, as entrant 0. Empty if none."""
        return ""

    def also_named(self) -> list[str]:
        """Return every entrant that the options themselves name."""
        return [first] if (first := self.first_entrant()) else []

    def entrants_needed(self) -> list[tuple[str, int]]:
        """Return each lower limit on the number of entrants, after the words that explain it."""
        return [(f"Tables of {self.tournament.players} need", self.tournament.players)]

    def _size(self) -> tuple[int, int, int]:
        return len(self.tournament.bots), self.tournament.players, self.tournament.boards


class _RoundRobinSetup(FormatSetup):
    def copy_options(self, spec: Tournament) -> None:
        spec.round_robin.SetInParent()

    def build(self) -> Format:
        return RoundRobin(*self._size())


class _GauntletSetup(FormatSetup):
    def copy_options(self, spec: Tournament) -> None:
        spec.gauntlet.bot = checked_entrant(self.tournament.gauntlet.bot)

    def build(self) -> Format:
        return Gauntlet(*self._size())

    def first_entrant(self) -> str:
        return self.tournament.gauntlet.bot


class _GradingSetup(FormatSetup):
    def copy_options(self, spec: Tournament) -> None:
        asked, deadline = self.tournament.grading, spec.versions_as_of.ToNanoseconds()
        if not 0 < len(asked.references) <= MOST_REFERENCES:
            raise Invalid(f"A grading has 1 to {MOST_REFERENCES} references.")
        if not (deadline and (spec.tag or spec.bots) and spec.players == 2):
            raise Invalid("A grading needs versions_as_of, a tag or bots, and tables of 2.")
        spec.hidden = spec.unrated = True
        spec.title = spec.title or f"Grading of {spec.tag or ', '.join(spec.bots)}"[:100]
        spec.grading.references.extend(map(checked_entrant, asked.references))
        for name, end in asked.extensions.items():
            bot = checked_name(name)
            if not (end.seconds < 2**37 and 0 <= end.nanos < 10**9 and end.seconds > 0):
                raise Invalid(f"The extension of {bot} is not a time since 1970.")
            if end.ToNanoseconds() < deadline:
                raise Invalid(f"The extension of {bot} ends before the deadline.")
            spec.grading.extensions[bot].CopyFrom(end)

    def build(self) -> Format:
        return Grading(*self._size(), len(self.tournament.grading.references))

    def also_named(self) -> list[str]:
        return list(self.tournament.grading.references)


class _BracketSetup(FormatSetup):
    seeded = True

    def copy_options(self, spec: Tournament) -> None:
        spec.bracket.groups = self.tournament.bracket.groups or 1
        _copy_playoff(self.tournament.bracket, spec.bracket)

    def build(self) -> Format:
        bracket = self.tournament.bracket
        options = bracket.groups, bracket.playoff, bracket.extra_boards
        return Bracket(*self._size(), *options, shares_places=self.tournament.scoring_rules > 0)

    def entrants_needed(self) -> list[tuple[str, int]]:
        players, bracket = self.tournament.players, self.tournament.bracket
        return [
            *super().entrants_needed(),
            (f"{bracket.groups} groups at tables of {players} need", bracket.groups * players),
            (f"A playoff of {bracket.playoff} needs", bracket.playoff),
        ]


class _SwissSetup(FormatSetup):
    seeded = True

    def copy_options(self, spec: Tournament) -> None:
        spec.swiss.rounds = rounds = self.tournament.swiss.rounds
        if not 1 <= rounds <= MOST_ROUNDS:
            raise Invalid(f"A Swiss tournament has 1 to {MOST_ROUNDS} rounds, not {rounds}.")
        _copy_playoff(self.tournament.swiss, spec.swiss)

    def build(self) -> Format:
        tournament, swiss = self.tournament, self.tournament.swiss
        options = swiss.rounds, swiss.playoff, swiss.extra_boards
        return Swiss(*self._size(), *options, not tournament.scoring_rules, unable(tournament))

    def entrants_needed(self) -> list[tuple[str, int]]:
        playoff = self.tournament.swiss.playoff
        return [*super().entrants_needed(), (f"A playoff of {playoff} needs", playoff)]


def _copy_playoff(asked: pb.Bracket | pb.Swiss, spec: pb.Bracket | pb.Swiss) -> None:
    spec.playoff = asked.playoff
    spec.extra_boards = asked.extra_boards if asked.HasField("extra_boards") else 3
    if not (spec.playoff != 1 and spec.playoff <= 256 and spec.extra_boards <= 20):
        raise Invalid("A playoff has 2 to 256 bots, and at most 20 extra boards.")


FORMATS: dict[str, type[FormatSetup]] = {
    "round_robin": _RoundRobinSetup,
    "gauntlet": _GauntletSetup,
    "grading": _GradingSetup,
    "bracket": _BracketSetup,
    "swiss": _SwissSetup,
}
"""Keyed by the names of the fields in the `format` of Tournament."""


def unable(tournament: Tournament) -> set[int]:
    """Return the entrants that had no version. Like withdrawn ones, they reach no later stage."""
    names = set(tournament.bots_without_version)
    return {entrant for entrant, bot in enumerate(tournament.bots) if bot in names}


def setup_of(tournament: Tournament, default: str = "") -> FormatSetup:
    """Return the setup of the tournament's format, or of `default` if it names none.

    Raises Invalid for a format that is not in the table.
    """
    if (name := tournament.WhichOneof("format") or default) not in FORMATS:
        raise Invalid("This version of Fish Arena does not know the tournament's format.")
    return FORMATS[name](tournament)
