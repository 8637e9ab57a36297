"""Stored answers to requests, by request_id, so that a retry does nothing twice."""

import hashlib

from arena.store import keys
from arena.store.database import Command, Database


def _key(kind: str, request_id: str) -> str:
    return keys.request(hashlib.sha256(f"{kind} {request_id}".encode()).hexdigest())


async def answer(db: Database, kind: str, request_id: str) -> bytes | None:
    """Return the stored answer to this request, or None if it is new or has no request_id."""
    found: bytes | None = await db.read("GET", _key(kind, request_id)) if request_id else None
    return found


def remember_commands(kind: str, request_id: str, answer: bytes) -> list[Command]:
    """Return the writes that keep a request's answer for a day, or none if it has no request_id."""
    return [("SET", _key(kind, request_id), answer, "EX", 86_400)] if request_id else []
