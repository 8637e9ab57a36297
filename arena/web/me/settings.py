"""The page /me/settings, on which an author edits the bot's title and rotates its token."""

from dataclasses import replace

from arena.common.errors import Denied, Unauthenticated
from arena.v1 import bots_pb2 as pb
from arena.web.me.context import AuthorContext, NewToken
from arena.web.page import Page, Redirect


async def settings(context: AuthorContext) -> Page:
    """Return the page."""
    found = await context.call(pb.GetBotRequest(name=context.bot), pb.GetBotResponse)
    return Page("me/settings", {"bot": found.bot, "saved": "saved" in context.query}, 0)


async def edit_profile(context: AuthorContext) -> Redirect:
    """Store the posted title and author."""
    title, author = context.form.get("title", ""), context.form.get("author", "")
    request = pb.UpdateBotRequest(bot=pb.Bot(name=context.bot, title=title, author=author))
    request.update_mask.paths.extend(["title", "author"])
    await context.call(request, pb.UpdateBotResponse)
    return Redirect("/me/settings?saved=1")


async def rotate_token(context: AuthorContext) -> NewToken:
    """Replace the bot's token. That takes the present one, so that no session can get a token."""
    visitor = replace(context.visitor, token=context.form.get("token"))
    request = pb.RotateBotTokenRequest(name=context.bot)
    try:
        rotated = await context.channel.call(visitor, request, pb.RotateBotTokenResponse)
    except (Unauthenticated, Denied):
        raise Denied(
            f"That is not {context.bot}'s token. If it is lost, ask the organiser for a new one."
        ) from None
    return NewToken(context.bot, rotated.token, is_rotated=True)
