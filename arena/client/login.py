"""The arena and the token that `arena login` has remembered."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from arena.common.errors import Invalid
from arena.system.data_folder import DataFolder, read_secret, write_secret
from fishbot.channel import Target


@dataclass(frozen=True, slots=True)
class Login:
    """An arena, how to reach it, and the token for it, if there is one."""

    address: str
    tls: bool
    tls_ca: str | None
    arena_id: str
    bot: str
    """Whose token it is. It is empty for the staff's, and if there is none."""
    token: str | None = field(repr=False)

    @staticmethod
    def file(folder: DataFolder) -> Path:
        """Return the path of the file that holds a data folder's login."""
        return folder.path / "login.json"

    @staticmethod
    def load(folder: DataFolder) -> "Login | None":
        """Return the folder's login, or None if it has none. Raises Invalid if it is damaged."""
        if not (text := read_secret(file := Login.file(folder))):
            return None
        try:
            return Login(**json.loads(text))
        except (ValueError, TypeError):
            raise Invalid(f"{file} is damaged. Run `arena logout`, and log in again.") from None

    def save(self, folder: DataFolder) -> None:
        """Make this the folder's login, in a file that only this user can read."""
        write_secret(Login.file(folder), json.dumps(asdict(self)))

    def with_token(self, token: str | None) -> "Login":
        """Return the same login with its owner's new token, or with none."""
        return replace(self, token=token, bot=self.bot if token else "")

    def covers(self, target: Target) -> bool:
        """Return whether all of the target's servers are among those that were logged in to."""
        own = {server.address for server in Target(self.address).servers}
        return all(server.address in own for server in target.servers)
