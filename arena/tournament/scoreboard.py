"""Adding up a tournament's results. The results worker and `arena verify` both use this."""

from collections.abc import Sequence

from arena.common.entrant_names import entrants_of
from arena.common.records import forfeit_name
from arena.competition.forecast import planned_games
from arena.competition.formats import KnockoutMatch, StageResults
from arena.competition.standings import Standing, count, points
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

    def remove(self, game: Game) -> None:
        """Take out a game of the latest stage, as if it had never been added."""
        self._count(game, -1)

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
            standings=[self._standing(line, self.played) for line in outcome.standings],
            groups=[
                pb.Group(standings=[self._standing(line, group_stages) for line in group])
                for group in outcome.groups
            ],
            matches=map(self._match, outcome.matches),
            rounds=map(_round, outcome.rounds),
        )

    def _count(self, game: Game, times: int) -> None:
        stage = self.stage_of(game.number)
        current, seats = self.played[stage], [self._entrant[e] for e in entrants_of(game)]
        current.done += times
        away = [e for e, r in zip(seats, game.results, strict=True) if r.ending == ENDING_NO_SHOW]
        ranks = [result.rank for result in game.results]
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
