"""The salted hashes by which an import knows who has been erased."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from arena.common.person_names import words
from arena.store import keys
from arena.store.database import Command, Database
from arena.store.lease import arena_id


@dataclass(frozen=True, slots=True)
class ErasedNames:
    """All erased bots and members of teams. A member counts only within their own team."""

    salt: str
    hashes: set[bytes]

    @staticmethod
    async def load(db: Database) -> "ErasedNames":
        """Return what is stored. The salt is the arena's random id, which backups preserve."""
        return ErasedNames(await arena_id(db), set(await db.read("SMEMBERS", keys.ERASED)))

    def has_bot(self, bot: str) -> bool:
        """Return whether a bot of that name was erased."""
        return self._hash("bot", bot) in self.hashes

    def has_team(self, bot: str) -> bool:
        """Return whether any member of the bot's team was erased."""
        return self._hash("team", bot) in self.hashes

    def has_member(self, bot: str, name: str) -> bool:
        """Return whether this name or cell is that of an erased member of the bot's team."""
        return self._hash("member", bot, *words(name)) in self.hashes

    def bot_commands(self, bot: str) -> list[Command]:
        """Return the writes that add a bot."""
        return add_commands([self._hash("bot", bot)])

    def member_commands(self, bot: str, names: Iterable[str]) -> list[Command]:
        """Return the writes that add one member of the bot's team, who goes by these names."""
        theirs = [self._hash("member", bot, *words(name)) for name in names]
        return add_commands([self._hash("team", bot), *theirs])

    def _hash(self, *parts: str) -> bytes:
        return hashlib.sha256(" ".join([self.salt, *parts]).encode()).digest()


def add_commands(hashes: Iterable[bytes]) -> list[Command]:
    """Return the writes that add these hashes."""
    return [("SADD", keys.ERASED, each) for each in hashes]
