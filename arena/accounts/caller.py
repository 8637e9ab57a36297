"""Who is making a call."""

from dataclasses import dataclass, field

from arena.common.addresses import ALL_VISITORS
from arena.common.errors import Denied
from arena.store.bots import ADMIN, RUNNER, STAFF


@dataclass(frozen=True, slots=True)
class Caller:
    """The admin, a member of the staff, a runner, a bot's owner, or a visitor with no token."""

    name: str
    """A bot's name, ADMIN, RUNNER, or STAFF and a member's name. It is empty for a visitor."""
    address: str = ""
    """Where the call came from, without the port. It is "unix" for the private socket."""
    token: str | None = field(default=None, repr=False)
    is_web_session: bool = False
    """Whether `token` is only the secret of a web session, which has fewer rights."""
    is_remote: bool = False
    """Whether a web process calls for someone who is not known to be on its own machine."""
    is_for_shared_page: bool = False
    """Whether a web process will show the answer to its other visitors too."""

    @staticmethod
    def runner(address: str, token: str | None) -> "Caller":
        """Return a runner that calls with that token."""
        return Caller(RUNNER, address, token)

    @property
    def is_admin(self) -> bool:
        """Whether the caller has the admin token."""
        return self.name == ADMIN

    @property
    def is_staff(self) -> bool:
        """Whether the caller has the rights of the staff, as the admin has too."""
        return bool(self.staff_name)

    @property
    def sees_hidden(self) -> bool:
        """Whether the answer may tell of hidden tournaments."""
        return self.is_staff and not self.is_for_shared_page

    @property
    def staff_name(self) -> str:
        """The caller's name in the audit log: "admin", a member's, or empty for anyone else."""
        member = self.name.removeprefix(STAFF) if self.name.startswith(STAFF) else ""
        return "admin" if self.is_admin else member

    @property
    def is_runner(self) -> bool:
        """Whether the caller has the runners' token, or the token of a hosted seat."""
        return self.name == RUNNER

    @property
    def is_all_visitors(self) -> bool:
        """Whether a trusted web process calls for something that all its visitors share."""
        return self.address == ALL_VISITORS

    @property
    def key(self) -> str:
        """What the caller's limits are counted under: the name, or a visitor's address."""
        return self.name or self.address

    def require_token(self, action: str) -> None:
        """Raise Denied if the caller is a web session. `action` says what it has tried to do."""
        if self.is_web_session:
            raise Denied(f"A web session cannot {action}. That takes the token itself.")
