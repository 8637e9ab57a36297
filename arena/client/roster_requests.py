"""Making the one request that imports a roster, within the limits on its size."""

from collections.abc import Mapping, Sequence

from arena.client.rosters import Roster
from arena.common.roster_limits import MOST_BOT_BYTES, MOST_HEADING_BYTES
from arena.v1 import bots_pb2 as pb

_MOST_BYTES = 2**20 - 1000  # a server takes messages of 1 MiB


def import_request(
    roster: Roster, tokens: Mapping[str, str]
) -> tuple[pb.ImportBotsRequest, list[str]]:
    """Return the request, and all the notes to show. `tokens` are those of an earlier import.

    If the rows are too large, the last columns are left out, and a note names them. Those are the
    marks in a gradebook, whose first columns say who the student is.
    """
    width = len(roster.headings) if roster.has_people else 0
    request = _request(roster, tokens, width)
    if _fits(request):
        return request, roster.notes
    fitting, too_wide = 0, width
    while too_wide - fitting > 1:
        middle = (fitting + too_wide) // 2
        if _fits(_request(roster, tokens, middle)):
            fitting = middle
        else:
            too_wide = middle
    note = (
        f"The roster is too large to keep whole, so the columns from {roster.headings[fitting]!r} "
        "on are left out. To keep them, remove others or import it in parts."
    )
    return _request(roster, tokens, fitting), [*roster.notes, note]


def skip_notes(roster: Roster, done: Sequence[pb.ImportedBot]) -> list[str]:
    """Return a note for each bot and each member's row that the arena has left out."""
    notes = []
    for asked, result in zip(roster.bots, done, strict=True):
        name = asked.bot.name
        notes += [f"Skipped {name}. {result.skip_reason}"] if result.skip_reason else []
        for row in (asked.rows[place] for place in result.skipped_rows):
            whose = f"the row of {row.author}" if row.author else "a row"
            notes.append(f"Skipped {whose} in the team {name}, which was erased on request.")
    return notes


def _request(roster: Roster, tokens: Mapping[str, str], width: int) -> pb.ImportBotsRequest:
    def cut(rows: Sequence[pb.RosterRow]) -> list[pb.RosterRow]:
        return [pb.RosterRow(cells=row.cells[:width], author=row.author) for row in rows if width]

    bots = [
        pb.ImportedBot(bot=each.bot, token=tokens.get(each.bot.name, ""), rows=cut(each.rows))
        for each in roster.bots
    ]
    return pb.ImportBotsRequest(bots=bots, headings=roster.headings[:width])


def _fits(request: pb.ImportBotsRequest) -> bool:
    headings = pb.RosterRows(headings=request.headings).ByteSize()
    largest = max(pb.RosterRows(rows=each.rows).ByteSize() for each in request.bots)
    return (
        headings <= MOST_HEADING_BYTES
        and headings + largest <= MOST_BOT_BYTES
        and request.ByteSize() <= _MOST_BYTES
    )
