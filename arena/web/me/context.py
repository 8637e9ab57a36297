"""The types that the authors' page functions work with."""

from dataclasses import dataclass

from arena.web.personal import VisitorContext


@dataclass(frozen=True, slots=True)
class AuthorContext(VisitorContext):
    """What an author's page is built from."""

    bot: str
    """The name of the bot that is signed in. It is empty only on /join."""


@dataclass(frozen=True, slots=True)
class NewToken:
    """The answer of a form that has made a token. The visitor sees it once, and is signed in."""

    bot: str
    token: str
    is_rotated: bool
