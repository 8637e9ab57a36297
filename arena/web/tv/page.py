"""The page function of /tv, which picks the channel."""

from arena.web.page import Page, PageContext
from arena.web.tv.any_games import any_games
from arena.web.tv.knockout import knockout


def tv(context: PageContext) -> Page:
    """Return a scene of the knockout if the address asks for that, or else of any games."""
    return knockout(context) if context.number("knockout") else any_games(context)
