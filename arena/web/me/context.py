"""The types that the authors' page functions work with."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

from google.protobuf.message import Message

from arena.v1.arena_pb2 import Arena
from arena.web.channel import SharedChannel
from arena.web.page import Address
from arena.web.reviews import Reviews
from arena.web.visitor import Visitor

R = TypeVar("R", bound=Message)


@dataclass(frozen=True, slots=True)
class AuthorContext(Address):
    """What one visitor's page is built from. Such a page is never cached."""

    arena: Arena
    bot: str
    """The name of the bot that is signed in. It is empty only on /join."""
    form: Mapping[str, str]
    """The fields that were posted."""
    problem: str
    """Why the posted form was refused, for the page that shows it again."""
    visitor: Visitor
    channel: SharedChannel
    reviews: Reviews

    async def call(self, request: Message, response: type[R]) -> R:
        """Make the unary call that takes this request, with the visitor's session."""
        return await self.channel.call(self.visitor, request, response)


@dataclass(frozen=True, slots=True)
class NewToken:
    """The answer of a form that has made a token. The visitor sees it once, and is signed in."""

    bot: str
    token: str
    is_rotated: bool
