"""The page /join, on which a visitor registers a bot or signs in with a token."""

from arena.v1.arena_pb2 import REGISTRATION_CLOSED, REGISTRATION_INVITATION
from arena.v1.bots_pb2 import RegisterBotRequest, RegisterBotResponse
from arena.web.me.context import AuthorContext, NewToken
from arena.web.page import Page


async def join(context: AuthorContext) -> Page:
    """Return the page, with the fields that the arena's registration setting calls for."""
    registration = context.arena.registration
    values = {
        "closed": registration == REGISTRATION_CLOSED,
        "needs_code": registration == REGISTRATION_INVITATION,
    }
    return Page("me/join", values, 0)


async def register(context: AuthorContext) -> NewToken:
    """Register the posted bot, and return its token."""
    # With a request_id, whoever came to the browser next could post again and get a token too.
    request = RegisterBotRequest(
        name=context.form.get("name", ""),
        author=context.form.get("author", ""),
        invitation_code=context.form.get("invitation_code", ""),
    )
    made = await context.call(request, RegisterBotResponse)
    return NewToken(made.bot.name, made.token, is_rotated=False)
