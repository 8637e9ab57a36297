"""Importing a roster's bots, and reading the rows that are kept of it."""

import asyncio
import logging
from collections.abc import Mapping, Sequence

from arena.accounts.registry import Registry
from arena.common.entrant_names import bot_of
from arena.common.errors import Invalid, OverLimit, Unauthenticated, WrongState
from arena.common.person_names import words
from arena.common.profiles import checked_bot
from arena.common.roster_limits import MOST_BOT_BYTES, MOST_HEADING_BYTES, MOST_MEMBERS
from arena.common.text import checked_length, checked_name
from arena.scheduler.players import Players
from arena.store import game_logs, rosters, tournaments
from arena.store.database import Command, Database
from arena.store.erasure.hashes import ErasedNames
from arena.tournament.spec import MOST_ENTRANTS
from arena.usecases import paging
from arena.usecases.paging import ListPage
from arena.usecases.roster_skips import drop_erased_members, skip_reason
from arena.v1 import bots_pb2 as pb

log = logging.getLogger(__name__)

BOTS_A_PAGE = 50  # even the largest rows then fit in the 4 MiB that a client takes
_MOST_NAMED = 10  # in one message, since gRPC limits its length


class Rosters:
    """What the admin can do with rosters."""

    def __init__(self, db: Database, registry: Registry, players: Players) -> None:
        self._db, self._registry, self._players = db, registry, players
        self._lock = asyncio.Lock()

    async def import_bots(self, request: pb.ImportBotsRequest) -> list[pb.ImportedBot]:
        """Register, update or hand over all the bots of a roster in one step, and return them.

        A bot that is left out is returned with only its name and the reason.
        """
        entries, erased = _checked(request), await ErasedNames.load(self._db)
        names = [entry.bot.name for entry in entries]
        reasons = {name: skip_reason(name, self._registry.bots, erased) for name in names}
        wanted = [entry for entry in entries if not reasons[entry.bot.name]]
        skipped_rows = {entry.bot.name: drop_erased_members(entry, erased) for entry in wanted}
        done = {each.bot.name: each for each in await self._import(wanted, request)}
        for name, places in skipped_rows.items():
            done[name].skipped_rows.extend(places)
        return [
            done.get(name) or pb.ImportedBot(bot=pb.Bot(name=name), skip_reason=reasons[name])
            for name in names
        ]

    async def page(self, request: pb.ListRosterRowsRequest) -> ListPage[pb.RosterRows]:
        """Return a page of the rows of one bot, of the bots with a tag, or of all bots, by name."""
        bots = [self._registry.get(request.bot)] if request.bot else self._registry.bots.values()
        tag = request.tag and checked_name(request.tag, "tag")
        wanted = sorted(bot.name for bot in bots if not tag or tag in bot.tags)
        request.page_size = min(paging.size(request), BOTS_A_PAGE)
        page = paging.page_of_names(request, wanted)
        found = await rosters.get_many(self._db, page.items)
        return ListPage([each for each in found if each.rows], page.next_token)

    async def _import(
        self, entries: Sequence[pb.ImportedBot], request: pb.ImportBotsRequest
    ) -> list[pb.ImportedBot]:
        names = [entry.bot.name for entry in entries]
        async with self._lock:
            earlier = {rows.bot: rows for rows in await rosters.get_many(self._db, names)}
            leaving = self._leaving_authors(entries, earlier)
            if leaving and not request.update:
                raise WrongState(_refusal(entries, leaving))
            if request.validate_only:
                return self._registry.preview_import(entries, leaving)
            await self._check_not_playing(leaving)
            writes = await self._credit_old_tournaments(entries)
            for entry in entries:
                name = entry.bot.name
                kept = None if name in leaving else earlier.get(name)
                writes += rosters.save_commands(_rows(entry, request.headings, kept))
            for name in leaving:
                writes += game_logs.delete_commands(name)
            async with self._players.versions.handing_over(leaving) as marks:
                done = await self._registry.import_bots(entries, leaving, [*writes, *marks])
        for name in leaving:
            why = Unauthenticated("The organiser has given this bot's name to other authors.")
            self._players.lobby.disconnect(name, why)
            log.info("Bot handed over", extra={"bot": name})
        return done

    def _leaving_authors(
        self, entries: Sequence[pb.ImportedBot], earlier: Mapping[str, pb.RosterRows]
    ) -> dict[str, str]:
        """Return the present author of each known bot that gets both another one and a new tag.

        An owner can edit a bot's author, so the author in the last roster counts if there is one.
        """
        leaving = {}
        for new in (entry.bot for entry in entries):
            if old := self._registry.bots.get(new.name):
                author = earlier.get(new.name, old).author or old.author
                is_another = author and new.author and words(author) != words(new.author)
                if is_another and set(new.tags) - set(old.tags):
                    leaving[new.name] = author
        return leaving

    async def _check_not_playing(self, bots: Mapping[str, str]) -> None:
        """Raise WrongState if the new authors would play on in a tournament of the old ones."""
        for tournament in await tournaments.running(self._db) if bots else ():
            playing = set(map(bot_of, {*tournament.bots} - {*tournament.withdrawn_bots}))
            if both := sorted(playing.intersection(bots)):
                raise WrongState(
                    f"Nothing was imported: {both[0]} is in tournament {tournament.id}, which has "
                    "not ended. Let it end, cancel it, or withdraw the bot."
                )

    async def _credit_old_tournaments(self, entries: Sequence[pb.ImportedBot]) -> list[Command]:
        """Return the writes that record today's authors in the tournaments that have none.

        Version 0.1 recorded none, so its tournaments get theirs before an import replaces one.
        """
        bots = self._registry.bots
        if all(
            each.bot.author in ("", bots.get(each.bot.name, each.bot).author) for each in entries
        ):
            return []
        return [
            write
            for tournament in await tournaments.without_authors(self._db)
            for write in tournaments.authors_commands(
                tournament.id, self._registry.authors(tournament.bots)
            )
        ]


def _checked(request: pb.ImportBotsRequest) -> list[pb.ImportedBot]:
    """Return the request's bots with only what a roster may give them. Raises an ArenaError."""
    if len(request.bots) > MOST_ENTRANTS:
        raise OverLimit(f"One import can have {MOST_ENTRANTS} bots. Split the list.")
    heading_bytes = pb.RosterRows(headings=request.headings).ByteSize()
    if heading_bytes > MOST_HEADING_BYTES:
        raise OverLimit(f"A roster's headings can take {MOST_HEADING_BYTES:,} bytes.")
    entries = [
        pb.ImportedBot(bot=checked_bot(entry.bot), token=entry.token, rows=entry.rows)
        for entry in request.bots
    ]
    if len({entry.bot.name for entry in entries}) < len(entries):
        raise Invalid("A name is in the list twice.")
    for entry in entries:
        size = heading_bytes + pb.RosterRows(rows=entry.rows).ByteSize()
        if len(entry.rows) > MOST_MEMBERS or size > MOST_BOT_BYTES:
            raise OverLimit(
                f"{entry.bot.name} has too many or too long rows. A bot can have {MOST_MEMBERS}, "
                f"which take {MOST_BOT_BYTES:,} bytes with the headings."
            )
        for row in entry.rows:
            checked_length(row.author, "author")
            if len(row.cells) != len(request.headings):
                raise Invalid(f"A row of {entry.bot.name} does not have one cell for each heading.")
    return entries


def _rows(
    entry: pb.ImportedBot, headings: Sequence[str], earlier: pb.RosterRows | None
) -> pb.RosterRows:
    """Return what to store for a bot. What the entry leaves out stays as it was."""
    rows = earlier = earlier or pb.RosterRows()
    if entry.rows:
        rows = pb.RosterRows(headings=headings, rows=entry.rows)
    rows.bot, rows.author = entry.bot.name, entry.bot.author or earlier.author
    return rows


def _refusal(entries: Sequence[pb.ImportedBot], leaving: Mapping[str, str]) -> str:
    changes = [
        f"{bot.name} is by {leaving[bot.name][:30]!r}, and would be by {bot.author[:30]!r}."
        for bot in (entry.bot for entry in entries)
        if bot.name in leaving
    ]
    more = len(changes) - _MOST_NAMED
    return "\n".join(
        [
            "Nothing was imported: the roster gives known bots both another author and a new tag.",
            *changes[:_MOST_NAMED],
            *([f"So it is with {more} more."] if more > 0 else []),
            "For new people, choose other names, or add --update, which takes those bots' tokens "
            "and code from their present authors. For the same people, import once without the "
            "new tag.",
        ]
    )
