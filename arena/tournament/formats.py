"""The one table of formats, which ties each format's options in the protocol to its pure logic."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from arena.common.errors import Invalid
from arena.common.text import checked_name
from arena.competition.formats import Format
from arena.competition.formats.bracket import Bracket
from arena.competition.formats.gauntlet import Gauntlet
from arena.competition.formats.round_robin import RoundRobin
from arena.v1.tournaments_pb2 import Tournament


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
        spec.gauntlet.bot = checked_name(self.tournament.gauntlet.bot)

    def build(self) -> Format:
        return Gauntlet(*self._size())

    def first_entrant(self) -> str:
        return self.tournament.gauntlet.bot


class _BracketSetup(FormatSetup):
    seeded = True

    def copy_options(self, spec: Tournament) -> None:
        asked, bracket = self.tournament.bracket, spec.bracket
        bracket.groups, bracket.playoff = asked.groups or 1, asked.playoff
        bracket.extra_boards = asked.extra_boards if asked.HasField("extra_boards") else 3
        if not (bracket.playoff != 1 and bracket.playoff <= 256 and bracket.extra_boards <= 20):
            raise Invalid("A playoff has 2 to 256 bots, and at most 20 extra boards.")

    def build(self) -> Format:
        bracket = self.tournament.bracket
        return Bracket(*self._size(), bracket.groups, bracket.playoff, bracket.extra_boards)

    def entrants_needed(self) -> list[tuple[str, int]]:
        players, bracket = self.tournament.players, self.tournament.bracket
        return [
            *super().entrants_needed(),
            (f"{bracket.groups} groups at tables of {players} need", bracket.groups * players),
            (f"A playoff of {bracket.playoff} needs", bracket.playoff),
        ]


FORMATS: dict[str, type[FormatSetup]] = {
    "round_robin": _RoundRobinSetup,
    "gauntlet": _GauntletSetup,
    "bracket": _BracketSetup,
}
"""Keyed by the names of the fields in the `format` of Tournament."""


def setup_of(tournament: Tournament, default: str = "") -> FormatSetup:
    """Return the setup of the tournament's format, or of `default` if it names none.

    Raises Invalid for a format that is not in the table.
    """
    if (name := tournament.WhichOneof("format") or default) not in FORMATS:
        raise Invalid("This version of Fish Arena does not know the tournament's format.")
    return FORMATS[name](tournament)
