"""The stored request to erase someone, and what it makes of names and text."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from arena.common import person_names
from arena.common.entrant_names import bot_of
from arena.common.profiles import SUBMITTED
from arena.store import keys
from arena.store.database import Command, Database
from arena.v1.ratings_pb2 import Rating
from arena.v1.tournaments_pb2 import Standing

_SHORTEST_IN_TEXT = 3  # a shorter name of a bot is likelier to be an ordinary word or a number
_FREE_TEXT = {"title", "reason", "skip_reason"}
# Any other text that equals the bot's name is taken for it, so that no new field can be missed.
_NO_BOTS = {"id", "name", "tournament_id", "schedule", "tag", "version"}


@dataclass(frozen=True)
class Erasure:
    """Whom to erase. The field names are stored as JSON."""

    bot: str
    pseudonym: str
    """The bot's name from now on. It is `bot` if only one member of its team is erased."""
    people: list[str]
    """The names and addresses to take out of free text."""
    secret: str
    """A random text, which identifies the erasure and salts the new labels of versions."""

    @property
    def is_whole_bot(self) -> bool:
        """Whether the bot itself is erased, and not only one member of its team."""
        return self.pseudonym != self.bot

    def entrant(self, name: str) -> str:
        """Return the new name of any bot, or of any BOT@VERSION."""
        bot, at, version = name.partition("@")
        return self.pseudonym + at + version if bot == self.bot else name

    def label(self, version: str) -> str:
        """Return the new label of one of the bot's versions. One that its author chose must go."""
        if not (version and self.is_whole_bot) or version.startswith(SUBMITTED):
            return version
        return hashlib.sha256(f"{self.secret} {version}".encode()).hexdigest()[:10]

    def text(self, text: str) -> str:
        """Return free text without the people's names and the bot's."""
        text = self._people.sub(person_names.GONE, text)
        return self._bot.sub(self.pseudonym, text) if self._bot else text

    def apply(self, message: Message) -> None:
        """Erase from a tournament, a rating or a schedule's run, at any depth."""
        if isinstance(message, Standing | Rating) and bot_of(message.bot) == self.bot:
            message.version = self.label(message.version)
        for field, value in message.ListFields():
            if isinstance(value, Message):
                self.apply(value)
            elif isinstance(value, str):
                change = self.text if field.name in _FREE_TEXT else self.entrant
                setattr(message, field.name, value if field.name in _NO_BOTS else change(value))
            elif field.type == FieldDescriptor.TYPE_STRING:
                value[:] = map(self.entrant, list(value))
            elif field.message_type and field.message_type.GetOptions().map_entry:
                self._rename_keys(value)
            elif field.message_type:
                for item in value:
                    self.apply(item)

    def _rename_keys(self, by_bot: Any) -> None:
        for old in [key for key in by_bot if self.entrant(str(key)) != str(key)]:
            if isinstance(by_bot[old], Message):
                by_bot[self.entrant(old)].CopyFrom(by_bot[old])
            else:
                by_bot[self.entrant(old)] = by_bot[old]
            del by_bot[old]

    @cached_property
    def _people(self) -> re.Pattern[str]:
        return person_names.pattern(self.people)

    @cached_property
    def _bot(self) -> re.Pattern[str] | None:
        if not self.is_whole_bot or len(self.bot) < _SHORTEST_IN_TEXT:
            return None
        return re.compile(rf"(?<![\w-]){re.escape(self.bot)}(?![\w-])", re.IGNORECASE)


def add_commands(erasure: Erasure) -> list[Command]:
    """Return the writes that store an erasure, for the next active server to carry out."""
    return [
        ("HSET", keys.ERASURES, erasure.secret, json.dumps(asdict(erasure))),
        ("HINCRBY", keys.META, "erasures", 1),
    ]


async def pending(db: Database) -> list[Erasure]:
    """Return the erasures that have not been finished, those of single members first."""
    found = [Erasure(**json.loads(data)) for data in await db.read("HVALS", keys.ERASURES)]
    return sorted(found, key=lambda erasure: erasure.is_whole_bot)
