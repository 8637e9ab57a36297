"""The data folder: its lock, and the small private files that the server and the CLI share."""

import hashlib
import json
import os
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO

from arena.common.errors import ArenaError

_LONGEST_SOCKET_FOLDER = 80  # a Unix socket's path holds about 100 bytes


@dataclass(frozen=True, slots=True)
class Endpoint:
    """The addresses on which the server that last ran in a folder listens."""

    socket: str
    """A Unix socket for its own user, which needs no TLS."""
    host: str
    port: int
    other_ports: Sequence[int] = ()
    """Those of its metrics and its pages."""


@dataclass(frozen=True, slots=True)
class DataFolder:
    """The folder that `--data` names, through which a local CLI finds its server and its token."""

    path: Path

    @property
    def admin_token_file(self) -> Path:
        """Return the path of the file that holds the admin token, which may not exist."""
        return self.path / "admin-token"

    def admin_token(self) -> str | None:
        """Return the saved admin token, or None if this user can read none."""
        return read_secret(self.admin_token_file)

    def endpoint(self) -> Endpoint | None:
        """Return where the last server here listened, or None if that cannot be read."""
        try:
            saved = json.loads((self.path / "server.json").read_bytes())
            return Endpoint(
                saved["socket"], saved["host"], saved["port"], saved.get("other_ports", ())
            )
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def announce(self, endpoint: Endpoint) -> None:
        """Save where this server listens, for `endpoint` to read."""
        write_secret(self.path / "server.json", json.dumps(asdict(endpoint)))

    def sockets(self) -> Path:
        """Make and return a private folder for Unix sockets, which is the same after a restart."""
        folder = self.path / "run"
        if len(bytes(folder)) > _LONGEST_SOCKET_FOLDER:
            folder = Path("/tmp", f"fish-arena-{hashlib.sha256(bytes(folder)).hexdigest()[:16]}")
        folder.mkdir(mode=0o700, exist_ok=True)
        if folder.lstat().st_uid != os.getuid() or folder.is_symlink():
            raise ArenaError(f"{folder} belongs to another user. Remove it, or use another --data.")
        folder.chmod(0o700)
        return folder

    def claim(self) -> IO[bytes]:
        """Keep other servers out for as long as the returned file is open."""
        lock = try_lock(self.path / "lock")
        if not lock:
            raise ArenaError(
                f"Another arena is running in the data folder {self.path}. "
                "Stop it, or give this one another folder with --data."
            )
        return lock


def try_lock(path: Path) -> IO[bytes] | None:
    """Return an open file that holds the lock until it is closed, or None if the lock is taken."""
    import fcntl  # not on Windows, where the clients still need this module

    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    file = path.open("ab")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


def read_secret(path: Path) -> str | None:
    """Return a file's stripped text, or None if it is missing, empty or closed to this user."""
    try:
        return path.read_text("utf-8-sig", errors="replace").strip() or None
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return None


def write_secret(path: Path, text: str) -> None:
    """Replace a file in one step with one that only this user can read."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=".")
    try:
        with os.fdopen(handle, "w", encoding="utf-8") as file:
            file.write(text + "\n")
            file.flush()
            os.fsync(handle)
        Path(name).replace(path)
    except OSError as error:
        Path(name).unlink()
        raise OSError(error.errno, error.strerror, str(path)) from None
