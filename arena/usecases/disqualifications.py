"""Disqualifying bots and reinstating them. The results worker then recounts their games."""

import asyncio
import logging

from arena.accounts.registry import Registry
from arena.common.errors import Denied, Invalid, Unauthenticated
from arena.common.profiles import why_barred
from arena.common.text import checked_length
from arena.referee.lobby import Lobby
from arena.results.progress import wait_for_results
from arena.scheduler.live_games import LiveGames
from arena.store.bots import ruling_commands
from arena.store.database import Database
from arena.usecases.tournaments import Tournaments
from arena.v1.bots_pb2 import Bot

log = logging.getLogger(__name__)


class Disqualifications:
    """What the staff can do about cheaters."""

    def __init__(
        self,
        db: Database,
        registry: Registry,
        lobby: Lobby,
        live_games: LiveGames,
        tournaments: Tournaments,
    ) -> None:
        self._db, self._registry, self._tournaments = db, registry, tournaments
        self._lobby, self._live_games = lobby, live_games

    async def disqualify(self, name: str, reason: str) -> None:
        """End a bot's play and access, and return once its games have left the results."""
        if not (reason := checked_length(reason, "reason", 200).strip()):
            raise Invalid("Say why the bot is disqualified. Everyone will see the reason.")
        if (bot := self._registry.get(name)).house:
            raise Denied("A house bot cannot be disqualified.")
        name, ruling = bot.name, Bot(disqualification=reason)
        async with self._tournaments.withdrawing(name) as withdrawals:
            writes = [*withdrawals, *ruling_commands(name, reason)]
            await self._registry.update(name, lambda bot: bot.MergeFrom(ruling), writes)
        log.info("Bot disqualified", extra={"bot": name, "reason": reason})
        # The games end before the streams do, or a reinstated bot would have lost them.
        playing = [live for live in self._live_games.games.values() if name in live.game.bots]
        for live in playing:
            live.interrupt()
        if playing:
            await asyncio.wait([live.task for live in playing], timeout=1)
        self._lobby.disconnect(name, Unauthenticated(why_barred(self._registry.bots[name])))
        await wait_for_results(self._db)

    async def reinstate(self, name: str) -> None:
        """End a bot's disqualification, if it has one, and return once its games count again."""
        if (bot := self._registry.get(name)).disqualification:
            await self._registry.update(
                bot.name,
                lambda bot: bot.ClearField("disqualification"),
                ruling_commands(bot.name, ""),
            )
            log.info("Bot reinstated", extra={"bot": bot.name})
        await wait_for_results(self._db)
