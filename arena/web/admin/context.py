"""The context of the console's pages, and how they ask before they act."""

import asyncio
import hashlib
import json
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from arena.client.calls import Client
from arena.web.page import Page
from arena.web.personal import VisitorContext

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class StaffContext(VisitorContext):
    """What a page of the console is built from."""

    who: str
    """The visitor's name in the audit log."""
    problems: list[str]
    """What keeps the server from doing its work now."""

    @property
    def nonce(self) -> str:
        """A random text for a form's field `nonce`, which stays the same through its previews."""
        return self.form.get("nonce") or uuid.uuid4().hex

    @property
    def fingerprint(self) -> str:
        """A hash of the posted fields, which the button that confirms them posts as `confirm`.

        With a `nonce` among them, it also serves as the `request_id` that makes a repeat harmless.
        """
        fields = sorted((name, text) for name, text in self.form.items() if name != "confirm")
        return hashlib.sha256(json.dumps([self.path, fields]).encode()).hexdigest()[:32]

    @property
    def is_confirmed(self) -> bool:
        """Whether the visitor has seen a preview of, or a question about, these very fields."""
        return self.form.get("confirm") == self.fingerprint

    async def with_client(self, work: Callable[[Client], T]) -> T:
        """Run blocking work in a thread, with a client that has the visitor's session."""

        def run() -> T:
            with self.channel.client(self.visitor.token, self.visitor) as client:
                return work(client)

        return await asyncio.to_thread(run)


def question(heading: str, consequence: str, button: str, back: str) -> Page:
    """Return the page that asks before a form is carried out. `back` is where No leads."""
    values = {"heading": heading, "consequence": consequence, "button": button, "back": back}
    return Page("admin/question", values, 0)
