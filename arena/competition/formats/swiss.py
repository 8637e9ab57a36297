"""The Swiss format: rounds in which entrants with similar points meet, and perhaps a knockout."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

from arena.competition.formats import Format, Outcome, StageResults
from arena.competition.formats.knockout import Knockout, by_round_reached
from arena.competition.formats.swiss_pairing import Field, pair
from arena.competition.stage import Stage
from arena.competition.standings import Standing, ranked_by, summed


@dataclass(frozen=True)
class Swiss(Format):
    """A tournament of `rounds` rounds, and then a knockout of the best `playoff` entrants.

    Each round is a stage. The entrants that fill no table have a bye, which is worth as much as
    winning every game of the round. The rounds end early if withdrawals leave no full table.
    """

    entrants: int
    players: int
    boards: int
    rounds: int
    playoff: int
    extra_boards: int
    pays_no_shows: bool = False
    """Whether a bye counts even for an entrant that is away, as it did in version 0.1."""
    unable: Collection[int] = ()
    """The entrants that are known to have nothing to play with."""

    def fewest_tables(self) -> int:
        """Return the number of tables in the first round."""
        return self.entrants // self.players

    def opening(self) -> Stage:
        """Return the first round, which depends only on the seeding."""
        return self._paired(range(self.entrants), ())

    def next_stage(
        self, played: Sequence[StageResults], withdrawn: Collection[int]
    ) -> Stage | None:
        """Return the next round or stage of the knockout. Withdrawn entrants are left out."""
        return self._following(played, withdrawn, self._paired)

    def outline(self, played: Sequence[StageResults], withdrawn: Collection[int]) -> Stage | None:
        """Return a stage of the size of the next one, without the work of pairing it."""
        return self._following(played, withdrawn, self._unpaired)

    def outcome(self, played: Sequence[StageResults]) -> Outcome:
        """Rank the entrants by how far they got in the knockout, or else by the rounds."""
        rounds = self._rounds(played)
        lines = self._standings(rounds)
        matches = self._knockout.matches(played[len(rounds) :])
        groups = [lines] if self.playoff else []
        return Outcome(by_round_reached(lines, matches), groups, matches, rounds)

    @property
    def _knockout(self) -> Knockout:
        return Knockout(self.boards, self.extra_boards)

    def _rounds(self, played: Sequence[StageResults]) -> list[StageResults]:
        """Return the Swiss rounds among these stages."""
        first, *later = played
        # Only the tables of a first stage are stored, so its byes are worked out again.
        byes = sorted(set(range(self.entrants)).difference(first.stage.seated))
        first = replace(first, stage=replace(first.stage, byes=byes))
        return [first, *(each for each in later if not each.stage.seeds)]

    def _following(
        self,
        played: Sequence[StageResults],
        withdrawn: Collection[int],
        draw: Callable[[Sequence[int], Sequence[StageResults]], Stage],
    ) -> Stage | None:
        rounds = self._rounds(played)
        if knockout := played[len(rounds) :]:
            return self._knockout.next_stage(knockout)
        left = {*rounds[-1].stage.seated, *rounds[-1].stage.byes}.difference(withdrawn)
        if len(rounds) < self.rounds and len(left) >= self.players:
            return draw(sorted(left), rounds)
        if not self.playoff:
            return None
        seeds = [line.entrant for line in self._standings(rounds) if line.entrant in left]
        return self._knockout.opening(seeds[: self.playoff])

    def _paired(self, entrants: Sequence[int], rounds: Sequence[StageResults]) -> Stage:
        met = {entrant: Counter[int]() for entrant in range(self.entrants)}
        for each in rounds:
            for table in each.stage.tables():
                for one, other in permutations(table, 2):
                    met[one][other] += 1
        byes = Counter(entrant for each in rounds for entrant in each.stage.byes)
        tables = pair(Field(entrants, self._totals(rounds), met, byes), self.players)
        stage = Stage.of(self.players, self.boards, tables)
        return replace(stage, byes=sorted(set(entrants).difference(stage.seated)))

    def _unpaired(self, entrants: Sequence[int], rounds: Sequence[StageResults]) -> Stage:
        seats = len(entrants) - len(entrants) % self.players
        return Stage(self.players, self.boards, entrants[:seats], byes=entrants[seats:])

    def _totals(self, rounds: Sequence[StageResults]) -> list[int]:
        """Return each entrant's half points."""
        totals = [0] * self.entrants
        for each in rounds:
            for entrant, tally in each.tallies.items():
                totals[entrant] += tally.taken.total()
        for entrant in self._earned_byes(rounds):
            totals[entrant] += 2 * (self.players - 1) * rounds[0].stage.games_a_table
        return totals

    def _earned_byes(self, rounds: Sequence[StageResults]) -> Iterator[int]:
        """Yield the entrant of each bye that counts, which it does once its round is complete.

        An entrant that came to none of its games in the rounds before and after was away.
        """
        for number, each in enumerate(rounds):
            around = rounds[max(0, number - 1) : number + 2]
            for entrant in each.stage.byes if each.is_complete else ():
                near = [other.tallies[entrant] for other in around if entrant in other.tallies]
                was_away = 0 < sum(t.games for t in near) == sum(t.no_shows for t in near)
                if self.pays_no_shows or not (was_away or entrant in self.unable):
                    yield entrant

    def _buchholz(self, rounds: Sequence[StageResults], totals: Sequence[int]) -> list[int]:
        """Return for each entrant the sum of its opponents' half points.

        No opponent's withdrawal costs an entrant its place, since the rounds that the opponent
        missed count as drawn. In a bye, an entrant meets opponents with its own points.
        """
        opponents, worth = self.players - 1, list(totals)
        complete = [each.stage for each in rounds if each.is_complete]
        for stage in complete:
            for entrant in set(range(self.entrants)).difference(stage.seated, stage.byes):
                worth[entrant] += opponents * stage.games_a_table
        sums = [0] * self.entrants
        for each in rounds:
            for entrant, tally in each.tallies.items():
                sums[entrant] += sum(worth[other] for other in tally.met)
        for entrant in (entrant for stage in complete for entrant in stage.byes):
            sums[entrant] += opponents * totals[entrant]
        return sums

    def _standings(self, rounds: Sequence[StageResults]) -> list[Standing]:
        """Return the standings by points, then by Buchholz, then by the usual tie-breaks."""
        totals = self._totals(rounds)
        buchholz, point = self._buchholz(rounds, totals), 2 * (self.players - 1)
        tallies = summed(each.tallies for each in rounds)
        merits = dict(enumerate(zip(totals, buchholz, strict=True)))
        byes = Counter(self._earned_byes(rounds))
        return [
            replace(line, buchholz=buchholz[line.entrant] / point, byes=byes[line.entrant])
            for line in ranked_by(merits, tallies, dict(enumerate(totals)), self.players)
        ]
