"""Computing whether a new version is stronger than the one before it, from their games."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from arena.competition import sprt
from arena.competition.elo import half_points
from arena.store import games as stored_games
from arena.store import ladders
from arena.store.database import Command, Database
from arena.v1.games_pb2 import Game
from arena.v1.ladder_pb2 import Comparison, Conclusion

MARGIN = 50  # Elo
MOST_PAIRS = 100

_RISK = 0.05


async def recount(
    db: Database, games: Sequence[Game], cursor_results: int, disqualified: Collection[str]
) -> list[Command]:
    """Return the writes that bring the comparisons up to date which these games belong to.

    Each is counted afresh from the arena's first `cursor_results` games, so voids need no care.
    A disqualified bot's comparisons have no games.
    """
    writes = []
    for bot, version in {(g.bots[0], g.compared_version) for g in games if g.compared_version}:
        theirs = await stored_games.of_comparison(db, bot, version, cursor_results)
        comparison = Comparison() if bot in disqualified else compare(theirs)
        writes += ladders.comparison_commands(bot, version, comparison)
    return writes


def compare(games: Sequence[Game]) -> Comparison:
    """Return what one comparison's games say, taken in the order in which they were stored.

    Only a board that was played in both seat orders counts, and none after the conclusion.
    """
    test, taken = sprt.Comparison(MARGIN, _RISK), defaultdict[int, list[int]](list)
    found = Comparison()
    for game in games:
        new = list(game.versions).index(game.compared_version)
        found.previous_version = game.versions[1 - new]
        if game.HasField("void_reason"):
            continue
        pair = taken[game.ladder_seed]
        pair.append(half_points(game.results[new].rank, game.results[1 - new].rank))
        if len(pair) == 2:
            test.add(sum(pair))
            found.games += 2
            if test.conclusion is not sprt.Conclusion.UNDECIDED or found.games == 2 * MOST_PAIRS:
                found.finished = True
                break
    found.conclusion = Conclusion.Value(f"CONCLUSION_{test.conclusion.name}")
    found.elo, found.error = test.estimate()
    return found
