"""Adding up a tournament's results. The results worker and `arena verify` both use this."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from arena.common.entrant_names import entrants_of
from arena.common.records import forfeit_name
from arena.competition.forecast import planned_games
from arena.competition.formats import KnockoutMatch, StageResults
from arena.competition.standings import Standing, count, places, points
from arena.tournament.formats import setup_of, unable
from arena.v1 import tournaments_pb2 as pb
from arena.v1.game_pb2 import ENDING_FINISHED, ENDING_NO_SHOW
from arena.v1.games_pb2 import Game


class Scoreboard:
    """The score of one tournament, from the games that have been added so far."""

    def __init__(self, tournament: pb.Tournament, played: list[StageResults]) -> None:
        self.played = played
        self.withdrawn: Sequence[str] = tournament.withdrawn_bots
        self.changed: set[tuple[int, int]] = set()
        """The (stage, entrant) of the tallies that have changed."""
        self._format, self._bots = setup_of(tournament).build(), list(tournament.bots)
        self._entrant = {bot: number for number, bot in enumerate(self._bots)}
        self._disqualified = dict(tournament.disqualified_bots)
        self._struck = {each.stage: set(each.bots) for each in tournament.struck_games}
        self._is_swiss = tournament.HasField("swiss")
        self._unable, self._rules = unable(tournament), tournament.scoring_rules

    def stage_of(self, number: int) -> int:
        """Return the index of the stage that holds the game with that number."""
        return max(n for n, each in enumerate(self.played) if each.stage.first_game <= number)

    def add(self, game: Game) -> None:
        """Count a game, and draw up the next stage if that completes one."""
        self._count(game, 1)
        if self.is_finished and (
            following := self._format.next_stage(self.played, self._withdrawn_entrants())
        ):
            self.played.append(StageResults(following.after(self.played[-1].stage)))
            self._struck[len(self.played) - 1] = self._struck.get(len(self.played) - 2, set())

    def remove(self, game: Game) -> None:
        """Take out a game of the latest stage, as if it had never been added."""
        self._count(game, -1)

    def disqualify(self, reasons: Mapping[str, str], games: Sequence[Game]) -> None:
        """Make these the disqualified entrants, and `strike` their games if that can still be done.

        A round of a knockout stands once it is over.
        """
        self._disqualified = dict(reasons)
        if not (self.played[-1].stage.seeds and self.is_finished):
            self.strike(reasons, games)

    def strike(self, entrants: Collection[str], games: Sequence[Game]) -> None:
        """Strike the games of these entrants, and of no others, from the latest stage.

        `games` must hold all that have been added of each entrant for which this changes something.
        """
        for game in games:
            self._count(game, -1)
        self._struck[len(self.played) - 1] = set(entrants)
        for game in games:
            self._count(game, 1)

    def disqualifications(self) -> pb.Tournament:
        """Return a Tournament with only the disqualified entrants and the struck games."""
        struck = sorted((stage, sorted(bots)) for stage, bots in self._struck.items() if bots)
        return pb.Tournament(
            disqualified_bots=self._disqualified,
            struck_games=[pb.StruckGames(stage=stage, bots=bots) for stage, bots in struck],
        )

    @property
    def is_finished(self) -> bool:
        """Whether every game of every stage has been counted."""
        return all(each.is_complete for each in self.played)

    def progress(self) -> pb.Tournament:
        """Return a Tournament with only the counts of games, and the state if it has finished."""
        done = sum(each.done for each in self.played)
        if self.is_finished:
            return pb.Tournament(
                games_done=done, games_total=done, state=pb.TOURNAMENT_STATE_FINISHED
            )
        total = planned_games(self._format, self.played, self._withdrawn_entrants())
        return pb.Tournament(games_done=done, games_total=total)

    def outcome(self) -> pb.Tournament:
        """Return a Tournament with only the standings, groups, rounds and knockout matches."""
        outcome = self._format.outcome(self.played)
        group_stages = outcome.rounds or self.played[:1]
        return pb.Tournament(
            standings=self._standings(outcome.standings, self.played),
            groups=[
                pb.Group(standings=self._standings(group, group_stages)) for group in outcome.groups
            ],
            matches=map(self._match, outcome.matches),
            rounds=map(_round, outcome.rounds),
        )

    def _count(self, game: Game, times: int) -> None:
        stage = self.stage_of(game.number)
        current, names = self.played[stage], entrants_of(game)
        seats = [self._entrant[e] for e in names]
        current.done += times
        away = [e for e, r in zip(seats, game.results, strict=True) if r.ending == ENDING_NO_SHOW]
        ranks = [result.rank for result in game.results]
        if any(self._struck.values()) and (struck := self._struck_from(stage).intersection(names)):
            if not (self._is_swiss or current.stage.seeds):
                return
            # Here sums of points decide, so its opponents must not end up with fewer games.
            last = len(names) + 1
            ranks = [last if e in struck else rank for e, rank in zip(names, ranks, strict=True)]
        count(current.tallies, seats, ranks, times, away if self._rules else ())
        for entrant, version, result in zip(seats, game.versions, game.results, strict=True):
            self.changed.add((stage, entrant))
            tally = current.tallies[entrant]
            if cause := forfeit_name(result):
                tally.causes[cause] = tally.causes.get(cause, 0) + times
            if result.ending == ENDING_NO_SHOW:
                tally.no_shows += times
            else:
                tally.forfeits += times * (result.ending != ENDING_FINISHED)
                tally.version = version if times > 0 else tally.version
            if tally.games == tally.no_shows:
                tally.version = ""

    def _withdrawn_entrants(self) -> set[int]:
        return {self._entrant[bot] for bot in self.withdrawn} | self._unable

    def _struck_from(self, stage: int) -> set[str]:
        """Return whose games are struck from a stage. The latest Swiss round decides for all."""
        if not self.played[stage].stage.seeds:
            stage = sum(not each.stage.seeds for each in self.played) - 1
        return self._struck.get(stage, set())

    def _standings(
        self, lines: Sequence[Standing], played: Sequence[StageResults]
    ) -> list[pb.Standing]:
        """Return the lines with the disqualified entrants last, and the others moved up."""
        if out := {self._entrant[bot] for bot in self._disqualified}:
            by_entrant = {line.entrant: line for line in lines}
            merits = {e: -math.inf if e in out else -line.place for e, line in by_entrant.items()}
            lines = [replace(by_entrant[e], place=place) for e, place in places(merits).items()]
        return [self._standing(line, played) for line in lines]

    def _standing(self, standing: Standing, played: Sequence[StageResults]) -> pb.Standing:
        line = pb.Standing(
            bot=self._bots[standing.entrant],
            place=standing.place,
            points_among_tied=standing.points_among_tied,
            sonneborn_berger=standing.sonneborn_berger,
            buchholz=standing.buchholz,
            byes=standing.byes,
            points=standing.byes * played[0].stage.games_a_table,
        )
        for each in played:
            if tally := each.tallies.get(standing.entrant):
                line.version = line.version or tally.version
                line.points += points(tally, each.stage.players)
                line.games += tally.games
                line.forfeits += tally.forfeits
                line.no_shows += tally.no_shows
        return line

    def _match(self, match: KnockoutMatch) -> pb.Match:
        return pb.Match(
            round=match.round,
            bots=[self._bots[entrant] for entrant in match.entrants],
            points=match.points,
            advancing_bot="" if match.winner is None else self._bots[match.winner],
            by_group_result=match.by_seed,
        )


def _round(played: StageResults) -> pb.SwissRound:
    stage, tallies = played.stage, played.tallies
    scored = [points(tallies[e], stage.players) if e in tallies else 0 for e in stage.seated]
    return pb.SwissRound(seated=stage.seated, points=scored, byes=stage.byes)
