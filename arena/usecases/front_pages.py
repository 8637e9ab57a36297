"""The arena's name and the organiser's text, as flags give them and the admin edits them."""

import asyncio
import logging
from collections.abc import Mapping

from arena.common.front_page import checked_about, checked_arena_name
from arena.store import front_page as stored
from arena.store.database import Database
from arena.v1.arena_pb2 import FrontPage

log = logging.getLogger(__name__)


class FrontPages:
    """A copy in memory of the stored front page. Every change to it goes through here."""

    def __init__(self, db: Database, flags: Mapping[str, str]) -> None:
        """`flags` has the checked value of each field of FrontPage that the server was given."""
        self.shown = FrontPage()
        self._db, self._flags = db, flags
        self._lock = asyncio.Lock()

    async def load(self) -> None:
        """Read the front page, and apply each flag that has changed, unless that loses an edit."""
        async with self._lock:
            page = await stored.load(self._db)
            before = page.encode()
            for field, given in self._flags.items():
                earlier = getattr(page.from_flags, field)
                if getattr(page.shown, field) in (earlier, given):
                    setattr(page.shown, field, given)
                    setattr(page.from_flags, field, given)
                elif given != earlier:
                    log.warning(
                        f"--{field} is not used, because it would replace an edit of the front "
                        f"page. To replace that, run `arena front-page edit` with this --{field}."
                    )
            if page.encode() != before:
                await self._db.write_all(stored.save_commands(page))
            self.shown = page.shown

    async def update(self, name: str | None, about: str | None) -> FrontPage:
        """Replace the name, the text or both, and return the front page. None changes nothing."""
        async with self._lock:
            page = await stored.load(self._db)
            if name is not None:
                page.shown.name = checked_arena_name(name)
            if about is not None:
                page.shown.about = checked_about(about)
            await self._db.write_all(stored.save_commands(page))
            self.shown = page.shown
        log.info("Front page changed")
        return page.shown
