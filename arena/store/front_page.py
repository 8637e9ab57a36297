"""The stored name and text of the front page."""

from dataclasses import dataclass, field

from arena.store import keys
from arena.store.database import Command, Database
from arena.v1.arena_pb2 import FrontPage


@dataclass(frozen=True, slots=True)
class StoredFrontPage:
    """What the front page shows, and what a server's flags last gave it.

    A field in which the two differ has been edited since.
    """

    shown: FrontPage = field(default_factory=FrontPage)
    from_flags: FrontPage = field(default_factory=FrontPage)

    @staticmethod
    def decode(shown: bytes, from_flags: bytes) -> "StoredFrontPage":
        """Return the front page that `encode` gave these parts."""
        return StoredFrontPage(FrontPage.FromString(shown), FrontPage.FromString(from_flags))

    def encode(self) -> tuple[bytes, bytes]:
        """Return the two stored parts. Both are empty if nothing was ever set."""
        return self.shown.SerializeToString(), self.from_flags.SerializeToString()


async def load(db: Database) -> StoredFrontPage:
    """Return the stored front page, which is empty until something is set."""
    shown, from_flags = await db.read("HMGET", keys.FRONT_PAGE, "shown", "from_flags")
    return StoredFrontPage.decode(shown or b"", from_flags or b"")


def save_commands(page: StoredFrontPage) -> list[Command]:
    """Return the writes that replace the stored front page."""
    shown, from_flags = page.encode()
    return [("HSET", keys.FRONT_PAGE, "shown", shown, "from_flags", from_flags)]
