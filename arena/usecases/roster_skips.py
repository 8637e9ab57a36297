"""What an import leaves out: disqualified bots, and the bots and members that were erased."""

from collections.abc import Mapping

from arena.common import person_names
from arena.common.profiles import why_barred
from arena.store.erasure.hashes import ErasedNames
from arena.v1.bots_pb2 import Bot, ImportedBot


def skip_reason(name: str, bots: Mapping[str, Bot], erased: ErasedNames) -> str:
    """Return why the import leaves this bot out, or "". A name can be registered again by hand."""
    if name in bots:
        return why_barred(bots[name])
    return f"{name} was erased on request." if erased.has_bot(name) else ""


def drop_erased_members(entry: ImportedBot, erased: ErasedNames) -> list[int]:
    """Take the team's erased members out of the entry, and return the places of their rows."""
    bot = entry.bot
    if not erased.has_team(bot.name):
        return []

    def erased_in(text: str) -> list[str]:
        return [span for span in person_names.spans(text) if erased.has_member(bot.name, span)]

    names, places = erased_in(bot.author) + erased_in(bot.title), list[int]()
    for place, row in reversed(list(enumerate(entry.rows))):
        cells = [cell for cell in row.cells if erased.has_member(bot.name, cell)]
        if (own := erased_in(row.author)) or (cells and not row.author):
            names += own + cells
            places.insert(0, place)
            del entry.rows[place]
    # The names are known again now, so they can go from what the others' rows say as well.
    mention = person_names.pattern(names)
    for row in entry.rows:
        row.cells[:] = [mention.sub(person_names.GONE, cell) for cell in row.cells]
    bot.author = person_names.without(names, bot.author)
    bot.title = mention.sub(person_names.GONE, bot.title)
    return places
