"""Which games were interrupted, and which were started in their places."""

from collections.abc import Iterable
from itertools import islice

from arena.store import interruptions
from arena.store.database import Database
from arena.store.interruptions import Interruption
from arena.v1.games_pb2 import Game

KEPT = 1000  # interrupted games, and as many running ones in the store

Slot = tuple[str, int, int]  # a game's place in its tournament, or at its ladder table


class Interruptions:
    """The latest interrupted games. The running ones are stored too, in case the server crashes."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._by_id: dict[str, Interruption] = {}
        """Oldest first."""
        self._unreplaced: dict[Slot, str] = {}
        self._stored: list[Interruption] = []

    def find(self, id: str) -> Interruption | None:
        """Return what is known of a game that is neither running nor stored."""
        return self._by_id.get(id)

    def game_interrupted(self, game: Game) -> None:
        """Note a game that has ended and does not count."""
        self._add(_interruption(game))

    def game_started(self, game: Game) -> None:
        """Note a game that has started, which may replace an interrupted one."""
        if self._unreplaced and (id := self._unreplaced.pop(_slot(game), None)):
            self._by_id[id] = self._by_id[id]._replace(replacement_id=game.id)

    async def load(self) -> None:
        """Read what the last server stored. Call this before any game starts."""
        self._stored = await interruptions.load(self._db)
        for each in self._stored:
            self._add(each)

    async def store(self, running: Iterable[Game]) -> None:
        """Store the interrupted games and the oldest running ones, if anything has changed."""
        games = [*self._by_id.values(), *map(_interruption, islice(running, KEPT))]
        if games != self._stored:
            await interruptions.save(self._db, games)
            self._stored = games

    def _add(self, game: Interruption) -> None:
        self._by_id[game.id] = game
        if not game.replacement_id:
            self._unreplaced[_slot(game)] = game.id
        if len(self._by_id) > KEPT:
            oldest = self._by_id.pop(next(iter(self._by_id)))
            if self._unreplaced.get(_slot(oldest)) == oldest.id:
                del self._unreplaced[_slot(oldest)]


def _interruption(game: Game) -> Interruption:
    return Interruption(game.id, *_slot(game))


def _slot(game: Game | Interruption) -> Slot:
    return game.tournament_id, game.ladder_seed, game.number
