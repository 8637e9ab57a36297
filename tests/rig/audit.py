"""An audit that recomputes an arena's standings and ratings from its games, independently."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import isclose

from arena.common.records import record_of
from arena.rules.board import deal
from arena.rules.record import verify
from arena.v1.game_pb2 import ENDING_FINISHED, ENDING_NO_SHOW
from arena.v1.games_pb2 import Game
from tests.rig.arena import Arena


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

    `ids` should be all the arena's tournaments, finished, with bots that each have one version.
    """
    games = [game for game in arena.games() if not game.HasField("void_reason")]
    lost, twice, wrong = 0, 0, []
    for id in ids:
        tournament = arena.tournament(id)
        theirs = [game for game in games if game.tournament_id == id]
        numbers = {game.number for game in theirs}
        lost += len(set(range(tournament.games_total)) - numbers)
        twice += len(theirs) - len(numbers)
        for game in theirs:
            if not game.walkover:
                verify(record := record_of(game))
                board = deal(tournament.seed, game.board_number)
                if tournament.HasField("seed") and record.board != board:
                    wrong.append(f"the board of game {game.id}")
        points: Counter[str] = Counter()
        for game in theirs:
            for bot, mine in zip(game.bots, game.results, strict=True):
                points[bot] += sum(_halves(mine.rank, other.rank) for other in game.results) - 1
        for line in tournament.standings:
            played = sum(line.bot in game.bots for game in theirs)
            due = points[line.bot] / (2 * (tournament.players - 1))
            if line.games != played or not isclose(line.points, due):
                wrong.append(f"{line.bot}'s standing in tournament {id}")
    for players in (2, 3, 4):
        elos, counts = _running_elo([game for game in games if len(game.bots) == players])
        stored = arena.ratings(players)
        wrong += [
            f"{bot}'s rating at tables of {players}"
            for bot in elos
            if stored[bot].games != counts[bot] or not isclose(stored[bot].running_elo, elos[bot])
        ]
    forfeits = [
        f"{game.id} {bot}: {result.explanation}"
        for game in games
        for bot, result in zip(game.bots, game.results, strict=True)
        if result.ending != ENDING_FINISHED
    ]
    return Audit(len(games), lost, twice, forfeits, wrong)


def _halves(rank: int, other: int) -> int:
    return 2 if rank < other else 1 if rank == other else 0


def _running_elo(games: Sequence[Game]) -> tuple[dict[str, float], Counter[str]]:
    elos: dict[str, float] = {}
    counts: Counter[str] = Counter()
    for game in games:
        seats = zip(game.bots, game.results, strict=True)
        came = [(b, r.rank, elos.get(b, 1500.0)) for b, r in seats if r.ending != ENDING_NO_SHOW]
        for bot, rank, elo in came if len(came) > 1 else ():
            surprise = sum(
                _halves(rank, theirs) / 2 - 1 / (1 + 10 ** ((other_elo - elo) / 400))
                for other, theirs, other_elo in came
                if other != bot
            )
            elos[bot] = elo + 32 * surprise / (len(game.bots) - 1)
            counts[bot] += 1
    return elos, counts
