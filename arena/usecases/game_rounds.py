"""Finding the round that a game was played in, which is not stored with the game."""

from collections.abc import Iterable

from arena.common.errors import NotFound
from arena.store import tournaments
from arena.store.database import Database
from arena.tournament.rounds import has_rounds, rounds_of
from arena.v1.games_pb2 import Game, GameFilter, Round

_KEPT = 1000  # tournaments

StageRounds = list[tuple[range, Round | None]]


class GameRounds:
    """The rounds of the tournaments that were last asked about. A stage never changes."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._known: dict[str, StageRounds] = {}

    async def fill_in(self, games: Iterable[Game]) -> None:
        """Set the `round` of those of the games that have one."""
        for game in games:
            if id := game.tournament_id:
                stages = self._known.get(id)
                if not stages or game.number >= stages[-1][0].stop:
                    stages = await self.stages(id)
                for numbers, round_ in stages:
                    if round_ and game.number in numbers:
                        game.round.CopyFrom(round_)

    async def numbers(self, id: str, wanted: GameFilter) -> range:
        """Return the numbers of a tournament's games in the filter's round and stage.

        Raises NotFound if the tournament does not have that round so far.
        """
        stages = [(games, round_ or Round()) for games, round_ in await self.stages(id)]
        if wanted.round > stages[-1][1].number:
            raise NotFound(f"Tournament {id} has no round {wanted.round} so far.")
        found = [
            games
            for games, round_ in stages
            if wanted.round in (0, round_.number)
            and (not wanted.HasField("knockout") or wanted.knockout == bool(round_.knockout_round))
        ]
        return range(found[0].start, found[-1].stop) if found else range(0)

    async def stages(self, id: str) -> StageRounds:
        """Return the numbers of the games in each of a tournament's stages, with its round."""
        tournament = await tournaments.get(self._db, id)
        found: StageRounds = [(range(2**32), None)]
        if has_rounds(tournament):
            stages = await tournaments.stages(self._db, tournament)
            numbers = (range(each.first_game, each.first_game + each.games) for each in stages)
            found = list(zip(numbers, rounds_of(tournament, stages), strict=True))
        if len(self._known) >= _KEPT:
            del self._known[next(iter(self._known))]
        self._known[id] = found
        return found
