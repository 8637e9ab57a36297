"""The sessions of signed-in browsers.

A session refers to the token that started it, and is worth only what that token is worth now. So
rotating or revoking a token ends its sessions with no further write.
"""

import asyncio
import secrets
import time
from collections.abc import Callable

from arena.accounts.tokens import hash_secret
from arena.store import web_sessions as stored
from arena.store.database import Database
from arena.store.web_sessions import WebSession

LIFETIME = 30 * 86_400  # seconds
MOST_SESSIONS = 10  # for one owner; the oldest makes way


class WebSessions:
    """A copy in memory of the stored sessions. Every change to them goes through it."""

    def __init__(self, db: Database, clock: Callable[[], float] = time.time) -> None:
        self._db, self._clock = db, clock
        self._by_owner: dict[str, list[WebSession]] = {}
        self._by_secret: dict[str, WebSession] = {}
        self._lock = asyncio.Lock()

    async def load(self) -> None:
        """Replace the copy with what Redis holds."""
        async with self._lock:
            self._by_owner = await stored.load(self._db)
            self._by_secret = {s.secret: s for theirs in self._by_owner.values() for s in theirs}

    def token_hash(self, secret: str) -> str:
        """Return the hash of the token behind a session, or "" if it is unknown or has expired."""
        session = self._by_secret.get(hash_secret(secret))
        return session.token if session and session.expiry > self._clock() else ""

    async def start(self, owner: str, token: str) -> tuple[str, int]:
        """Start a session for the owner of this token, and return its secret and its expiry."""
        secret, expiry = "fishweb_" + secrets.token_hex(24), int(self._clock()) + LIFETIME
        new = WebSession(hash_secret(secret), hash_secret(token), expiry)
        async with self._lock:
            await self._save(owner, [*self._by_owner.get(owner, ()), new][-MOST_SESSIONS:])
        return secret, expiry

    async def end(self, owner: str, secret: str) -> None:
        """End the owner's session that has this secret."""
        digest = hash_secret(secret)
        async with self._lock:
            theirs = self._by_owner.get(owner, ())
            await self._save(owner, [session for session in theirs if session.secret != digest])

    async def end_all(self, owner: str) -> None:
        """End all of the owner's sessions."""
        async with self._lock:
            await self._save(owner, [])

    async def _save(self, owner: str, sessions: list[WebSession]) -> None:
        await stored.save(self._db, owner, sessions)
        for old in self._by_owner.get(owner, ()):
            del self._by_secret[old.secret]
        self._by_owner[owner] = sessions
        self._by_secret.update((session.secret, session) for session in sessions)
