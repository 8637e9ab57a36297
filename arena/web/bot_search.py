"""Finding bots by the words that a visitor types."""

from collections.abc import Callable

from arena.common.text import checked_length
from arena.v1.bots_pb2 import Bot


def matching(text: str) -> Callable[[Bot], bool]:
    """Return a test of whether a bot's name, author, title and tags hold all words of the text.

    Raises Invalid if the text has more than 100 characters.
    """
    words = checked_length(text, "search").casefold().split()

    def matches(bot: Bot) -> bool:
        known = " ".join([bot.name, bot.author, bot.title, *bot.tags]).casefold()
        return all(word in known for word in words)

    return matches
