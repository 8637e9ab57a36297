"""Every pair of entrants meets."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from arena.competition.formats import Outcome, Played
from arena.competition.pairing import round_robin
from arena.competition.stage import Stage
from arena.competition.standings import standings


@dataclass(frozen=True)
class RoundRobin:
    entrants: int
    players: int
    boards: int

    def opening(self) -> Stage:
        return Stage.of(self.players, self.boards, round_robin(self.entrants, self.players))

    def following(self, played: Sequence[Played], withdrawn: Collection[int]) -> Stage | None:
        return None

    def outcome(self, played: Sequence[Played]) -> Outcome:
        return Outcome(standings(played[0].tallies, range(self.entrants), self.players))
