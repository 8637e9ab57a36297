"""Stored web sessions. Backups leave them out, so that a restore revives none that has ended."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from arena.store import keys
from arena.store.database import Database, pairs


class WebSession(NamedTuple):
    """One signed-in browser. It is stored as a JSON list, so its fields keep their order."""

    secret: str
    """The hash of the secret that the browser holds."""
    token: str
    """The hash of the token that signed in."""
    expiry: int
    """In seconds since 1970."""


async def load(db: Database) -> dict[str, list[WebSession]]:
    """Return each owner's sessions, oldest first."""
    found = pairs(await db.read("HGETALL", keys.WEB_SESSIONS))
    return {who: [WebSession(*row) for row in json.loads(data)] for who, data in found.items()}


async def save(db: Database, owner: str, sessions: Sequence[WebSession]) -> None:
    """Replace all of one owner's sessions."""
    await db.write_all([("HSET", keys.WEB_SESSIONS, owner, json.dumps(sessions))])
