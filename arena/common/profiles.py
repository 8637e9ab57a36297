"""Checks on a bot's name, title, author and tags, shared by the server and the roster import."""

from collections.abc import Iterable

from arena.common.errors import Invalid
from arena.common.text import checked_length, checked_name
from arena.v1.bots_pb2 import Bot

SUBMITTED = "sub-"  # how the label of a submitted version starts, and no other

_MOST_TAGS = 16


def is_house(name: str) -> bool:
    """Return whether the name has the prefix that is reserved for the arena's own bots."""
    return name.startswith("house-")


def why_barred(bot: Bot) -> str:
    """Return a sentence that says why the bot has no access to the arena, or "" if it has."""
    if bot.erased:
        return f"{bot.name} has been erased."
    return bot.disqualification and f"{bot.name} is disqualified: {bot.disqualification}"


def checked_bot(requested: Bot) -> Bot:
    """Return a bot with only the fields that an owner may choose, checked. Raises Invalid."""
    name = checked_name(requested.name)
    if is_house(name):
        raise Invalid("Names that start with house- are the arena's own. Choose another.")
    title, author = (
        checked_length(requested.title, "title"),
        checked_length(requested.author, "author"),
    )
    return Bot(name=name, title=title, author=author, tags=tags(requested.tags))


def tags(words: Iterable[str]) -> list[str]:
    """Return the words as sorted, distinct, lower-case tags. Raises Invalid if bad or too many."""
    distinct = sorted({checked_name(word, "tag") for word in words})
    if len(distinct) > _MOST_TAGS:
        raise Invalid(f"A bot can have {_MOST_TAGS} tags.")
    return distinct
