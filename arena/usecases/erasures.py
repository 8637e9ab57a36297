"""Erasing a bot's owner, or one member of its team. `store/erasure` does the rest."""

import asyncio
import logging
import re
import secrets
from collections.abc import Callable, Sequence

from arena.accounts.registry import Registry
from arena.common import person_names
from arena.common.errors import Denied, Invalid, NotFound, WrongState
from arena.common.person_names import words
from arena.common.text import checked_length
from arena.store import bots, rosters, tournaments
from arena.store.database import Command, Database
from arena.store.erasure import request
from arena.store.erasure.hashes import ErasedNames
from arena.store.erasure.request import Erasure
from arena.usecases.status import ServerStatus
from arena.usecases.tournaments import Tournaments
from arena.v1.bots_pb2 import Bot, RosterRow, RosterRows

log = logging.getLogger(__name__)

_POLL = 0.1  # seconds


class Erasures:
    """What the admin can do for someone who asks to be forgotten."""

    def __init__(
        self, db: Database, registry: Registry, tournaments: Tournaments, status: ServerStatus
    ) -> None:
        self._db, self._registry = db, registry
        self._tournaments, self._status = tournaments, status

    async def erase(self, name: str, member: str) -> Bot:
        """Erase the bot, or only that member of its team, and return the bot as it is left."""
        if (bot := self._registry.get(name)).house:
            raise Denied("A house bot cannot be erased.")
        rows = next(iter(await rosters.get_many(self._db, [bot.name])), RosterRows(bot=bot.name))
        if member:
            erasure = await self._ask_for_member(bot, rows, checked_length(member, "member"))
        else:
            erasure = await self._ask_for_bot(bot, rows)
        self._status.stop_requested.set()
        while erasure in await request.pending(self._db):  # noqa: ASYNC110
            await asyncio.sleep(_POLL)
        return await bots.get(self._db, erasure.pseudonym)

    async def make_way(self) -> None:
        """Have the server start afresh if an erasure waits, as after a reply that Redis lost."""
        if await request.pending(self._db):
            self._status.stop_requested.set()

    async def _ask_for_bot(self, bot: Bot, rows: RosterRows) -> Erasure:
        # "Lovelace, Ada" is one name, and "Ada Lovelace, Alan Turing" are two.
        authors = [each for each in re.split(r"[,;&/]| and ", bot.author) if len(words(each)) > 1]
        people = [bot.author, *authors, *(name for row in rows.rows for name in _names(row))]
        erasure = Erasure(bot.name, self._pseudonym(), people, secrets.token_hex(16))
        writes = (await ErasedNames.load(self._db)).bot_commands(bot.name)
        async with self._tournaments.withdrawing(bot.name) as withdrawals:
            await self._ask(erasure, lambda bot: setattr(bot, "erased", True), writes + withdrawals)
        return erasure

    async def _ask_for_member(self, bot: Bot, rows: RosterRows, member: str) -> Erasure:
        theirs = _rows_of(member, rows.rows)
        if len(theirs) > 1:
            raise Invalid(
                f"{len(theirs)} of {bot.name}'s rows in the roster have that text. "
                "Give the whole name, or an e-mail address."
            )
        if not (theirs or await self._has_had_author(bot, member)):
            raise NotFound(
                f"{bot.name} has no such member. See its author in `arena bot show {bot.name}`."
            )
        people = [member]
        for row in theirs:
            rows.rows.remove(row)
            if rows.rows or not _is_shared(row.author, member):
                people += _names(row)
        erasure = Erasure(bot.name, bot.name, people, secrets.token_hex(16))
        rows.author = person_names.without(people, rows.author)
        for row in rows.rows:  # a form may ask each member who the others are
            row.cells[:] = [erasure.text(cell) for cell in row.cells]

        def change(bot: Bot) -> None:
            bot.author, bot.title = (
                person_names.without(people, bot.author),
                erasure.text(bot.title),
            )

        writes = (await ErasedNames.load(self._db)).member_commands(bot.name, people)
        await self._ask(erasure, change, writes + rosters.save_commands(rows))
        return erasure

    async def _ask(
        self, erasure: Erasure, change: Callable[[Bot], None], writes: list[Command]
    ) -> None:
        if self._registry.bots[erasure.bot].erased:
            raise WrongState(f"{erasure.bot} has been erased already.")
        await self._registry.update(erasure.bot, change, writes + request.add_commands(erasure))
        log.info("Erasing, for which the server starts afresh")

    async def _has_had_author(self, bot: Bot, member: str) -> bool:
        """Return whether the member is among the bot's authors, or was in any tournament."""
        name = person_names.pattern([member])
        if name.search(bot.author):
            return True
        async for each in tournaments.every(self._db):
            if bot.name in each.bots:
                authors = (await tournaments.get(self._db, each.id, outcome=True)).authors
                if name.search(authors.get(bot.name, "")):
                    return True
        return False

    def _pseudonym(self) -> str:
        while (name := f"erased-{secrets.token_hex(4)}") in self._registry.bots:
            pass
        return name


def _rows_of(member: str, rows: Sequence[RosterRow]) -> list[RosterRow]:
    """Return the rows with that name in their author, or else those with that text as a cell."""
    name = person_names.pattern([member])
    by_name = [row for row in rows if name.search(row.author)]
    return by_name or [row for row in rows if any(map(name.fullmatch, row.cells))]


def _is_shared(author: str, member: str) -> bool:
    """Return whether a team's only row names others beside the member, whose names must stay."""
    return person_names.without([member], author) not in ("", author)


def _names(row: RosterRow) -> list[str]:
    """Return what stands for the row's person in free text: their name and e-mail addresses."""
    addresses = [cell for cell in row.cells if re.fullmatch(r"\S{1,64}@\S{1,100}", cell)]
    return [name for name in (row.author, *addresses) if words(name)]
