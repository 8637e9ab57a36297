"""The registered bots and everyone's tokens.

They are held in memory as well, so that a bot can reconnect while Redis is away.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from arena.accounts.caller import Caller
from arena.accounts.tokens import hash_secret, new_token
from arena.accounts.web_sessions import WebSessions
from arena.common.entrant_names import bot_of
from arena.common.errors import (
    AlreadyExists,
    Denied,
    NotFound,
    NotReady,
    OverLimit,
    Unauthenticated,
)
from arena.common.profiles import checked_bot, is_house, tags, why_barred
from arena.common.text import checked_name
from arena.store import bots as stored
from arena.store.bots import ADMIN, Credentials
from arena.store.database import Command, Database
from arena.v1.bots_pb2 import Bot, ImportedBot

log = logging.getLogger(__name__)

_RETRY_SECONDS = 600
_MOST_TOKENS = 16  # for one owner; the oldest makes way


class Registry:
    """A copy in memory of the bots and token hashes. Every change to them goes through it."""

    def __init__(self, db: Database, own_tokens: Mapping[str, str], max_bots: int) -> None:
        """`own_tokens` maps the server's own tokens to their owners. Those are never stored."""
        self.bots: dict[str, Bot] = {}
        self.on_change: Callable[[str], None] = lambda bot: None
        """Called with a bot's name when its profile has changed."""
        self.sessions = WebSessions(db)
        self._own = {hash_secret(token): owner for token, owner in own_tokens.items()}
        self._house = set(filter(is_house, own_tokens.values()))
        self._db, self._max_bots, self._next_refresh = db, max_bots, 0.0
        self._credentials: dict[str, Credentials] = {}
        self._owners: dict[str, str] = {}
        self._unsaved: set[str] = set()
        self._lock = asyncio.Lock()

    async def load(self) -> set[str]:
        """Replace the copy with what Redis holds, and register any house bot that is new.

        Return the owners of the tokens that the copy had, and that are not valid now.
        """
        await self.sessions.load()
        async with self._lock:
            bots, self._credentials = await stored.load(self._db)
            self.bots = bots | {name: self.bots[name] for name in self._unsaved}
            before = self._owners
            self._owners = {t: who for who, c in self._credentials.items() for t in c.tokens}
            for name in self._house - set(self.bots):
                await self._save(name, Credentials(), _created(Bot(name=name, house=True)))
            return {owner for digest, owner in before.items() if not self._owner_of(digest)}

    def owner(self, token: str) -> str | None:
        """Return whose token this is, as a `Caller`'s name. None if it is not valid now."""
        return self._owner_of(hash_secret(token))

    def token_holders(self) -> set[str]:
        """Return the owners that have a stored token."""
        return set(self._owners.values())

    def caller(self, token: str | None, address: str) -> Caller:
        """Return who has sent this token or web session. One that is not valid gives no name."""
        if owner := self.owner(token or ""):
            return Caller(owner, address, token)
        owner = self._owner_of(self.sessions.token_hash(token or ""))
        return Caller(owner or "", address, token, is_web_session=bool(owner))

    def check_token(self, caller: Caller) -> None:
        """Raise Unauthenticated if the caller has sent a token that is not valid now."""
        if caller.token is not None and not self.caller(caller.token, caller.address).name:
            if bot := self.bots.get(self._owners.get(hash_secret(caller.token), "")):
                raise Unauthenticated(why_barred(bot))
            raise Unauthenticated(
                "This arena does not know that token. It may have been rotated or revoked; "
                "the organiser can make a new one with `arena bot rotate-token`."
            )

    def get(self, name: str) -> Bot:
        """Return the bot with that name, in any letter case. Raises NotFound."""
        name = checked_name(name)
        if name not in self.bots:
            raise NotFound(f"There is no bot named {name}. See `arena bot list`.")
        return self.bots[name]

    def owned(self, caller: Caller, name: str) -> Bot:
        """Return the bot with that name. Raises Denied unless the caller is its owner or staff."""
        bot = self.get(name)
        if not (caller.is_staff or caller.name == bot.name):
            raise Denied(f"{caller.name}'s token cannot act for {bot.name}.")
        return bot

    def can_enter(self, name: str) -> bool:
        """Return whether the bot may enter tournaments.

        A retired or barred bot may not, and nor may a house bot that this server does not run.
        """
        bot = self.bots[name]
        return not (bot.retired or why_barred(bot)) and (not bot.house or name in self._house)

    async def register(self, name: str, title: str, author: str, request_id: str) -> str:
        """Add a bot and return its token. A retry with the same `request_id` gets another."""
        bot = _created(checked_bot(Bot(name=name, title=title, author=author)))
        request = request_id and hash_secret(request_id)
        async with self._lock:
            if bot.name in self.bots:
                if not self._is_retry(bot.name, request):
                    raise AlreadyExists(
                        f"The name {bot.name} is taken. Choose another, or use that bot's token."
                    )
                return await self._add_token(bot.name)
            self._check_room(1)
            token = new_token()
            await self._save(bot.name, Credentials((hash_secret(token),), request), bot)
        log.info("Bot registered", extra={"bot": bot.name})
        return token

    def authors(self, entrants: Iterable[str]) -> dict[str, str]:
        """Return the author of each of these entrants' bots, by the bot's name."""
        return {bot: self.bots[bot].author for bot in map(bot_of, entrants)}

    def preview_import(
        self, entries: Sequence[ImportedBot], handed_over: Collection[str]
    ) -> list[ImportedBot]:
        """Return a roster's checked bots as an import would leave them, without tokens."""
        self._check_room(sum(entry.bot.name not in self.bots for entry in entries))
        done = []
        for new in (entry.bot for entry in entries):
            old, passes = self.bots.get(new.name), new.name in handed_over
            if old and why_barred(old):  # a handover would lift the bar
                raise NotReady(f"The bots have just changed, so try again. {why_barred(old)}")
            bot = _copy(old) if old and not passes else _created(_copy(new))
            bot.tags[:] = tags([*bot.tags, *new.tags])
            if self._credentials.get(new.name, Credentials(imported=True)).imported:
                bot.title, bot.author = new.title or bot.title, new.author or bot.author
            done.append(ImportedBot(bot=bot, created=not old, handed_over=passes))
        return done

    async def import_bots(
        self,
        entries: Sequence[ImportedBot],
        handed_over: Collection[str],
        extra_writes: Sequence[Command],
    ) -> list[ImportedBot]:
        """Store a roster's checked bots in one step with `extra_writes`, and return them all.

        An imported bot that has never connected gets a new token unless its entry has a valid one.
        A bot that is handed over starts afresh, and loses all its tokens.
        """
        async with self._lock:
            done, credentials = self.preview_import(entries, handed_over), {}
            for result, entry in zip(done, entries, strict=True):
                name, old = result.bot.name, Credentials(imported=True)
                if not result.handed_over:
                    old = self._credentials.get(name, old)
                    result.token = entry.token if self.owner(entry.token) == name else ""
                if old.imported and not (result.token or result.bot.HasField("last_seen_time")):
                    result.token = new_token()
                    credentials[name] = _with_token(old, result.token)
            await self._save_all([_copy(each.bot) for each in done], credentials, extra_writes)
        return done

    async def update(
        self, name: str, change: Callable[[Bot], None], extra_writes: Sequence[Command] = ()
    ) -> None:
        """Store the bot as `change` leaves a copy of it, in one step with `extra_writes`."""
        async with self._lock:
            change(bot := _copy(self.bots[name]))
            await self._save_all([bot], {}, extra_writes)

    async def add_admin_token(self) -> str:
        """Return a new admin token. The earlier ones stay valid."""
        async with self._lock:
            return await self._add_token(ADMIN)

    async def rotate(self, owner: str) -> str:
        """Return a new token that replaces all of the owner's stored ones."""
        token = new_token()
        async with self._lock:
            await self._save(owner, Credentials((hash_secret(token),)))
        log.info("Token rotated", extra={"owner": owner})
        return token

    async def revoke(self, owner: str) -> None:
        """Remove all of the owner's stored tokens."""
        async with self._lock:
            await self._save(owner, Credentials())
        log.info("Token revoked", extra={"owner": owner})

    def note_seen(self, name: str, version: str | None = None) -> None:
        """Note that a bot's stream opened, or closed if no version is given.

        The note is stored by the next `flush`.
        """
        bot = self.bots[name]
        bot.last_seen_time.GetCurrentTime()
        if version is not None:
            bot.version = version
        self._unsaved.add(name)

    def refresh_last_seen(self, online: Iterable[str]) -> None:
        """Note the online bots as seen once an hour, so that a crash loses little of that."""
        if time.monotonic() < self._next_refresh:  # a look at 10,000 bots takes 10 ms
            return
        stale, self._next_refresh = time.time() - 3600, time.monotonic() + 60
        for name in online:
            if self.bots[name].last_seen_time.seconds < stale:
                self.note_seen(name)

    async def flush(self) -> None:
        """Store what `note_seen` has noted."""
        async with self._lock:
            names, self._unsaved = self._unsaved, set()
            try:
                if names:
                    await stored.save(self._db, [self.bots[name] for name in names], {})
            except BaseException:
                self._unsaved |= names
                raise

    def _owner_of(self, digest: str) -> str | None:
        """Return a token's owner. A disqualified bot keeps its tokens, but they open nothing."""
        owner = self._owners.get(digest) or self._own.get(digest)
        return None if owner in self.bots and why_barred(self.bots[owner]) else owner

    def _is_retry(self, name: str, request: str) -> bool:
        bot = self.bots[name]
        return (
            bool(request)
            and not why_barred(bot)
            and request == self._credentials[name].request
            and not bot.HasField("last_seen_time")
            and time.time() - bot.create_time.seconds < _RETRY_SECONDS
        )

    def _check_room(self, more: int) -> None:
        if more and len(self.bots) + more > self._max_bots:
            raise OverLimit(f"The arena can have {self._max_bots} bots (--max-bots).")

    async def _add_token(self, owner: str) -> str:
        token = new_token()
        await self._save(owner, _with_token(self._credentials.get(owner, Credentials()), token))
        return token

    async def _save(self, owner: str, credentials: Credentials, bot: Bot | None = None) -> None:
        await self._save_all([bot] if bot else [], {owner: credentials})

    async def _save_all(
        self,
        bots: Sequence[Bot],
        credentials: Mapping[str, Credentials],
        extra_writes: Sequence[Command] = (),
    ) -> None:
        await stored.save(self._db, bots, credentials, extra_writes)
        for bot in bots:
            if bot.name in self._unsaved:  # it came or went meanwhile
                bot.version = self.bots[bot.name].version
                bot.last_seen_time.CopyFrom(self.bots[bot.name].last_seen_time)
            self.bots[bot.name] = bot
            self.on_change(bot.name)
        for owner, new in credentials.items():
            for digest in self._credentials.get(owner, Credentials()).tokens:
                del self._owners[digest]
            self._credentials[owner] = new
            self._owners.update(dict.fromkeys(new.tokens, owner))


def _with_token(old: Credentials, token: str) -> Credentials:
    return replace(old, tokens=(*old.tokens, hash_secret(token))[-_MOST_TOKENS:])


def _created(bot: Bot) -> Bot:
    bot.create_time.GetCurrentTime()
    return bot


def _copy(bot: Bot) -> Bot:
    return Bot.FromString(bot.SerializeToString())
