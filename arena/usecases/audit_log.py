"""Recording what the admin and the staff change, and showing that record."""

import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

from google.protobuf.message import Message

from arena.accounts.caller import Caller
from arena.common import changes
from arena.common.errors import ArenaError, Unavailable
from arena.store import audit
from arena.store.database import Database
from arena.usecases import paging
from arena.usecases.paging import ListPage
from arena.v1.bots_pb2 import ImportBotsRequest, ImportBotsResponse
from arena.v1.staff_pb2 import AuditEntry, ListAuditEntriesRequest

M = TypeVar("M", bound=Message)

# Only these fields are recorded, so that no secret and no person's details ever are.
_RECORDED = {
    *("id", "name", "bot", "bots", "version", "tag", "tags", "players", "precision"),
    *("reason", "runner", "force", "retired", "paths", "cron", "hidden", "update"),
}
_MOST_ITEMS = 100


class AuditLog:
    """The record of changes. Every changing call goes through `record`, so no RPC can be missed."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._latest = 0  # microseconds; no two entries have the same time, since it orders them

    async def record(
        self, caller: Caller, action: str, request: Message | None, call: Callable[[], Awaitable[M]]
    ) -> M:
        """Make the call and return its response. If the staff make it, its first write logs it.

        So no crash can leave a change unrecorded, and a call that writes nothing leaves no entry.
        """
        if not caller.is_staff:
            return await call()
        entry = AuditEntry(who=caller.staff_name, action=action, details=_details(request))
        self._latest = max(self._latest + 1, time.time_ns() // 1000)
        entry.create_time.FromMicroseconds(self._latest)
        changes.log_with_first_write(self._latest, stored := audit.encode(entry))
        try:
            response = await call()
        except ArenaError as error:
            if not isinstance(error, Unavailable):  # after an outage, the change may have landed
                await self._correct(stored, [])
            raise
        if missing := _identity(response).items() - entry.details.items():
            entry.details.update(dict(missing))
            await self._correct(stored, [entry])
        return response

    async def page(self, request: ListAuditEntriesRequest) -> ListPage[AuditEntry]:
        """Return a page of entries, newest first."""
        size, who = paging.size(request), request.who.lower()
        found = await audit.before(self._db, paging.number_in_token(request), size + 1)
        token = str(found[size - 1].create_time.ToMicroseconds()) if found[size:] else ""
        return ListPage([entry for entry in found[:size] if who in ("", entry.who)], token)

    async def _correct(self, stored: bytes, new: list[AuditEntry]) -> None:
        if changes.has_begun_change():
            with suppress(Unavailable):
                await audit.replace(self._db, stored, new)


def _details(request: Message | None) -> dict[str, str]:
    values = defaultdict(list)
    for name, value in _fields(request) if request else ():
        if name in _RECORDED:
            values[name].append(str(value).lower() if isinstance(value, bool) else str(value))
    if isinstance(request, ImportBotsRequest):  # an old roster still names those who were erased
        values.pop("name", None)
    return {name: _joined(some) for name, some in values.items()}


def _joined(values: Iterable[str]) -> str:
    return ",".join(dict.fromkeys(values))[: audit.LONGEST_VALUE]


def _identity(response: Message) -> dict[str, str]:
    """Return what only the response can say: which tournament, submission or bots it has made."""
    if isinstance(response, ImportBotsResponse):
        return {"name": _joined(each.bot.name for each in response.bots if not each.skip_reason)}
    if tournament := getattr(response, "tournament", None):
        return {"id": tournament.id} if tournament.id else {}
    made = getattr(response, "submission", None)
    return {"bot": made.bot, "version": made.version} if made else {}


def _fields(message: Message) -> Iterator[tuple[str, Any]]:
    """Yield the name and value of each plain field that is set, at any depth."""
    for field, value in message.ListFields():
        is_one = isinstance(value, Message | str | bytes | int | float)
        for item in [value] if is_one else list(value)[:_MOST_ITEMS]:
            yield from _fields(item) if isinstance(item, Message) else [(field.name, item)]
