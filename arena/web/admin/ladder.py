"""The page /admin/ladder, and the forms that start and stop a ladder."""

from arena.client.ladders import LadderOptions
from arena.common.settings import Millis
from arena.v1 import ladder_pb2 as pb
from arena.web.admin.context import StaffContext
from arena.web.admin.fields import as_typed, read_options
from arena.web.page import Page, Redirect


async def ladder(context: StaffContext) -> Page:
    """Return the ladders, and the form with the options of the one that the address names."""
    found = (await context.call(pb.ListLaddersRequest(), pb.ListLaddersResponse)).ladders
    chosen = next((each for each in found if each.players == context.number("players")), None)
    typed = context.form or (as_typed(_options(chosen)) if chosen else {})
    values = {"ladders": found, "typed": typed, "is_change": bool(chosen)}
    return Page("admin/ladder", values, 3)


async def start(context: StaffContext) -> Redirect:
    """Start the posted ladder, or give the one of that table size the posted options."""
    await context.call(read_options(LadderOptions, context.form).request(), pb.StartLadderResponse)
    return Redirect("/admin/ladder")


async def stop(context: StaffContext) -> Redirect:
    """Stop the ladder of the posted table size."""
    players = read_options(LadderOptions, context.form).players
    await context.call(pb.StopLadderRequest(players=players), pb.StopLadderResponse)
    return Redirect("/admin/ladder")


def _options(ladder: pb.Ladder) -> LadderOptions:
    move_time, bank = Millis(ladder.time_control.move_time_ms), Millis(ladder.time_control.bank_ms)
    return LadderOptions(ladder.players, move_time, bank, ladder.tag or None, ladder.precision)
