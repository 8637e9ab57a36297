"""The names of a tournament's entrants: a bot's name, or BOT@VERSION for one submitted version."""

from arena.common.errors import Invalid
from arena.common.text import checked_length, checked_name
from arena.v1.games_pb2 import Game


def checked_entrant(text: str) -> str:
    """Return an entrant's name in lower case, or raise Invalid."""
    name, at, version = text.partition("@")
    bot = checked_name(name)
    if at and not version:
        raise Invalid(f"Name a version after {bot}@. `arena bot versions {bot}` lists them.")
    return bot + at + checked_length(version, "version", 64).lower()


def bot_of(entrant: str) -> str:
    """Return the name of the registered bot that plays for an entrant."""
    return entrant.partition("@")[0]


def version_of(entrant: str) -> str:
    """Return the version that an entrant's name holds, or "" if it holds none."""
    return entrant.partition("@")[2]


def entrants_of(game: Game) -> list[str]:
    """Return the entrant in each seat of a game."""
    return list(game.entrants or game.bots)
