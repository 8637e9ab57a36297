"""Signing a browser in and out."""

from arena.accounts.caller import Caller
from arena.accounts.web_sessions import WebSessions


class SignIns:
    """What the owner of a token can do with web sessions."""

    def __init__(self, sessions: WebSessions) -> None:
        self._sessions = sessions

    async def sign_in(self, caller: Caller) -> tuple[str, int]:
        """Start a session for the caller's token, and return its secret and its expiry."""
        caller.require_token("start another")
        return await self._sessions.start(caller.name, caller.token or "")

    async def sign_out(self, caller: Caller) -> None:
        """End the session that is calling, or all of the caller's if it has sent a token."""
        if caller.is_web_session:
            await self._sessions.end(caller.name, caller.token or "")
        else:
            await self._sessions.end_all(caller.name)
