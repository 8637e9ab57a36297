"""Adding, listing and revoking the members of the staff."""

import asyncio

from arena.accounts.registry import Registry
from arena.common.errors import AlreadyExists, Invalid, NotFound, OverLimit
from arena.common.text import checked_name
from arena.store.bots import STAFF

_MOST_MEMBERS = 100


class Staff:
    """What the admin can do with the staff. A member is nothing but a name with a token."""

    def __init__(self, registry: Registry) -> None:
        self._registry, self._lock = registry, asyncio.Lock()

    def names(self) -> list[str]:
        """Return the members' names, sorted."""
        holders = self._registry.token_holders()
        return sorted(owner.removeprefix(STAFF) for owner in holders if owner.startswith(STAFF))

    async def add(self, requested: str) -> tuple[str, str]:
        """Add a member, and return the name as it is stored and the member's token."""
        if (name := checked_name(requested)) == "admin":
            raise Invalid("The audit log calls the admin that. Choose another name.")
        async with self._lock:
            if name in self.names():
                raise AlreadyExists(
                    f"{name} is on the staff already. For a new token, first run "
                    f"`arena staff revoke {name}`."
                )
            if len(self.names()) >= _MOST_MEMBERS:
                raise OverLimit(f"The staff can have {_MOST_MEMBERS} members.")
            return name, await self._registry.rotate(STAFF + name)

    async def revoke(self, requested: str) -> None:
        """End a member's token."""
        if (name := checked_name(requested)) not in self.names():
            raise NotFound(f"{name} is not on the staff. See `arena staff list`.")
        await self._registry.revoke(STAFF + name)
