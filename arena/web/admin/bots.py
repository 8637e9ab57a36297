"""The pages /admin/bots and /admin/bots/NAME, and the forms that act on one bot."""

from arena.client.calls import Client
from arena.v1 import bots_pb2 as pb
from arena.web.admin.context import StaffContext, question
from arena.web.bot_search import matching
from arena.web.page import Page, Redirect

_ROWS = 50


async def bots(context: StaffContext) -> Page:
    """Return the bots whose name, author, title or tags have all the words that are looked for."""
    matches = matching(context.query.get("find", ""))
    found = [
        bot for bot in await context.with_client(Client.all_bots) if matches(bot) and not bot.house
    ]
    return Page("admin/bots", {"rows": context.slice(found, _ROWS), "total": len(found)}, 0)


async def bot(context: StaffContext) -> Page:
    """Return a bot's page, with its rows of the roster."""
    request = pb.ListRosterRowsRequest(bot=context.id)
    rosters = (await context.call(request, pb.ListRosterRowsResponse)).bots
    return Page("admin/bot", {"bot": await _get(context), "rosters": rosters}, 0)


async def reset_token(context: StaffContext) -> Page:
    """Replace the bot's token, after asking, and show the new one."""
    name = (await _get(context)).name
    if not context.is_confirmed:
        consequence = (
            "The old one stops working, the bot is disconnected, and its author is signed out."
        )
        heading, back = f"Reset the token of {name}?", f"/admin/bots/{name}"
        return question(heading, consequence, "Reset the token", back)
    made = await context.call(pb.RotateBotTokenRequest(name=name), pb.RotateBotTokenResponse)
    return Page("admin/token", {"bot": name, "token": made.token}, 0)


async def disqualify(context: StaffContext) -> Page | Redirect:
    """Disqualify the bot for the posted reason, after asking."""
    name, reason = (await _get(context)).name, context.form.get("reason", "")
    if reason and not context.is_confirmed:
        consequence = (
            f"Everyone sees the reason: “{reason}”. Reinstating the bot brings its games back, but "
            "not its places in the tournaments that are running now."
        )
        return question(f"Disqualify {name}?", consequence, "Disqualify", f"/admin/bots/{name}")
    await context.call(pb.DisqualifyBotRequest(name=name, reason=reason), pb.DisqualifyBotResponse)
    return Redirect(f"/admin/bots/{name}")


async def reinstate(context: StaffContext) -> Redirect:
    """End the bot's disqualification."""
    done = await context.call(pb.ReinstateBotRequest(name=context.id), pb.ReinstateBotResponse)
    return Redirect(f"/admin/bots/{done.bot.name}")


async def _get(context: StaffContext) -> pb.Bot:
    return (await context.call(pb.GetBotRequest(name=context.id), pb.GetBotResponse)).bot
