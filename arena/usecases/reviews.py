"""Giving out reviews, but never of a board on which a bot could still use one."""

from arena.accounts.caller import Caller
from arena.common.records import record_of
from arena.ladder.ladder_games import LadderGames
from arena.review.queue import ReviewQueue
from arena.rules.board import deal
from arena.store import tournaments
from arena.store.database import Database
from arena.usecases.games import Games
from arena.v1.games_pb2 import REVIEW_STATE_WITHHELD, ReviewGameResponse


class Reviews:
    """What callers can learn from the review of a finished game."""

    def __init__(
        self, db: Database, games: Games, ladder_games: LadderGames, queue: ReviewQueue
    ) -> None:
        self._db, self._games, self._ladder_games, self._queue = db, games, ladder_games, queue

    async def get(self, caller: Caller, id: str) -> ReviewGameResponse:
        """Return a game's review, or why there is none yet. Raises NotFound and OverLimit.

        Every call looks whether the board is in use, since it can come back into use.
        """
        game = await self._games.get(caller, id, allow_running=False)
        record = record_of(game)
        if user := await self._who_may_play_on(record.board, game.board_number):
            reason = f"The review is withheld while {user} may still play on this board."
            return ReviewGameResponse(state=REVIEW_STATE_WITHHELD, reason=reason)
        return self._queue.ask(record, caller.key)

    async def _who_may_play_on(self, board: bytes, number: int) -> str:
        """Return who may still play on a board with this number, in words, or "" for nobody.

        A tournament has finished with the boards before its latest stage: later stages have new
        boards, and only games of the latest can be voided. It is not named, as it may be hidden.
        """
        if any(deal(table.seed, 0) == board for table in self._ladder_games.tables):
            return "a ladder"
        for tournament in await tournaments.running(self._db):
            if deal(tournament.seed, number) == board:
                latest = (await tournaments.stages(self._db, tournament))[-1]
                if number >= latest.first_board:
                    return "a tournament"
        return ""
