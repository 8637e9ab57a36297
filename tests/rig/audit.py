"""An audit that recomputes an arena's standings and ratings from its games, independently."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial
from itertools import permutations
from math import isclose, log

from arena.common.records import record_of
from arena.rules.board import deal
from arena.rules.record import verify
from arena.v1.game_pb2 import ENDING_FINISHED, ENDING_NO_SHOW
from arena.v1.games_pb2 import Game
from arena.v1.ratings_pb2 import Rating
from arena.v1.tournaments_pb2 import Standing, Tournament
from tests.rig.arena import Arena

Version = tuple[str, str]
"""A bot's name and the label of one of its versions."""


@dataclass(frozen=True)
class Audit:
    """The findings of an audit: games lost or counted twice, forfeits, and wrong figures.

    `mismatches` names each standing, rating or board that differs from what it should be.
    """

    games: int
    lost: int
    counted_twice: int
    forfeits: list[str]
    mismatches: list[str]

    @property
    def is_clean(self) -> bool:
        """Return whether the audit found no fault and no forfeit."""
        return not (self.lost or self.counted_twice or self.forfeits or self.mismatches)


def audit(arena: Arena, ids: Sequence[str]) -> Audit:
    """Replay the games, check the standings and ratings against them, and return the findings.

    `ids` should be all the arena's tournaments, finished. Void games count for nothing.
    """
    stored = arena.games()
    games = [game for game in stored if not game.HasField("void_reason")]
    by_tournament = defaultdict(list)
    for game in games:
        by_tournament[game.tournament_id].append(game)
    lost, twice, wrong = 0, 0, list[str]()
    by_table = defaultdict(list)
    for game in (game for game in stored if game.HasField("ladder_seed")):
        by_table[game.ladder_seed].append(game)
    for seed, theirs in by_table.items():  # a table may stop early, but never skips a game
        numbers = {game.number for game in theirs}
        lost, twice = lost + max(numbers) + 1 - len(numbers), twice + len(theirs) - len(numbers)
        wrong += _wrong_boards(Tournament(seed=seed), theirs)
    for id in ids:
        tournament, theirs = arena.tournament(id), by_tournament[id]
        numbers = {game.number for game in theirs}
        lost += len(set(range(tournament.games_total)) - numbers)
        twice += len(theirs) - len(numbers)
        wrong += [*_wrong_boards(tournament, theirs), *_wrong_standings(tournament, theirs)]
    cheaters = {bot.name for bot in arena.bots() if bot.disqualification}
    games_of_others = [game for game in games if cheaters.isdisjoint(game.bots)]
    for players in (2, 3, 4):
        rated = [game for game in games_of_others if len(game.bots) == players and not game.unrated]
        wrong += _wrong_ratings(arena.version_ratings(players), rated, players)
    forfeits = [
        f"{game.id} {bot}: {result.explanation}"
        for game in games
        for bot, result in zip(game.bots, game.results, strict=True)
        if result.ending != ENDING_FINISHED
    ]
    return Audit(len(games), lost, twice, forfeits, wrong)


def _wrong_boards(tournament: Tournament, games: Sequence[Game]) -> Iterator[str]:
    """Replay each game by the rules, and name those that were not on the board of their number."""
    board = cache(partial(deal, tournament.seed))
    for game in games:
        if not game.walkover:
            verify(record := record_of(game))
            if tournament.HasField("seed") and record.board != board(game.board_number):
                yield f"the board of game {game.id}"


def _wrong_standings(tournament: Tournament, games: Sequence[Game]) -> Iterator[str]:
    """Name the entrants whose lines in the standings do not follow from the games."""
    halves: Counter[str] = Counter()
    endings: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for game in games:
        came = [result for result in game.results if result.ending != ENDING_NO_SHOW]
        for bot, mine in zip(game.bots, game.results, strict=True):
            if not tournament.scoring_rules:
                halves[bot] += sum(_halves(mine.rank, other.rank) for other in game.results) - 1
            elif mine.ending != ENDING_NO_SHOW:
                halves[bot] += sum(_halves(mine.rank, other.rank) for other in came) - 1
                halves[bot] += 2 * (len(game.results) - len(came))
            endings[bot][mine.ending] += 1
    rates = {bot: Fraction(halves[bot], theirs.total()) for bot, theirs in endings.items()}
    lines = {line.bot: line for line in tournament.standings}
    for bot in sorted({*lines, *endings}):
        line, theirs, rate = lines.get(bot, Standing()), endings[bot], rates.get(bot, 0)
        forfeits = theirs.total() - theirs[ENDING_FINISHED] - theirs[ENDING_NO_SHOW]
        due = theirs.total(), forfeits, theirs[ENDING_NO_SHOW]
        behind = [lines[other] for other in lines if rates.get(other, 0) < rate]
        if (
            (line.games, line.forfeits, line.no_shows) != due
            or not isclose(line.points, halves[bot] / (2 * (tournament.players - 1)))
            or (not tournament.HasField("bracket") and any(b.place <= line.place for b in behind))
        ):
            yield f"{bot}'s standing in tournament {tournament.id}"


def _wrong_ratings(
    stored: Mapping[Version, Rating], games: Sequence[Game], players: int
) -> Iterator[str]:
    """Name the versions whose number of games, running Elo or fitted Elo is wrong.

    The fit is right where each version's results exceed those expected by just the prior's pull.
    """
    ratings = defaultdict(Rating, stored)
    running: defaultdict[Version, float] = defaultdict(lambda: 1500)
    excess: defaultdict[Version, float] = defaultdict(float)
    counts: Counter[Version] = Counter()
    for game in games:
        seats = zip(game.bots, game.versions, game.results, strict=True)
        ranks = {(bot, label): r.rank for bot, label, r in seats if r.ending != ENDING_NO_SHOW}
        before = {version: running[version] for version in ranks}
        for one, other in permutations(ranks, 2):
            score = _halves(ranks[one], ranks[other]) / 2
            running[one] += 32 * (score - _expected(before[one], before[other])) / (players - 1)
            excess[one] += (score - _expected(ratings[one].elo, ratings[other].elo)) / (players - 1)
        counts.update(list(ranks) if len(ranks) > 1 else [])
    for version, rating in ratings.items():
        pull = (rating.elo - 1500) / (400 * log(10))
        if (
            rating.games != counts[version]
            or not isclose(rating.running_elo, running[version])
            or not isclose(excess[version], pull, abs_tol=1e-3)
        ):
            yield f"the rating of {' '.join(version)} at tables of {players}"


def _halves(rank: int, other: int) -> int:
    return 2 if rank < other else 1 if rank == other else 0


def _expected(elo: float, other: float) -> float:
    return 1 / (1 + 10 ** ((other - elo) / 400))
