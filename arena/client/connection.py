"""The choice of a server and a token, from flags, the environment and the data folder."""

import hashlib
import socket
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from arena.client.calls import Client
from arena.common.errors import Invalid
from arena.common.settings import DEFAULT_DATA, setting
from arena.system.data_folder import DataFolder, read_secret, write_secret
from arena.v1.arena_pb2 import GetArenaRequest
from fishbot.channel import Target
from fishbot.discovery import active_first


@dataclass(frozen=True, slots=True)
class Connection:
    addr: str | None = setting(
        None,
        "The arena's host:port, or its servers' with commas between. "
        "Default: the data folder's, else localhost:50051.",
        metavar="HOST:PORT",
        show_envvar=True,
    )
    token: str | None = setting(
        None,
        "The token to act with. Default: a fitting one from the data folder, if any.",
        metavar="TOKEN",
        show_envvar=True,
    )
    tls: bool = setting(False, "Use TLS, trusting the usual authorities.", show_envvar=True)
    tls_ca: Path | None = setting(
        None, "Use TLS, trusting this PEM file.", metavar="FILE", show_envvar=True
    )
    data: Path = setting(
        DEFAULT_DATA,
        "The data folder, with saved tokens and a local server's address.",
        metavar="DIR",
        show_envvar=True,
    )

    @property
    def folder(self) -> DataFolder:
        return DataFolder(self.data.expanduser())

    def target(self) -> Target:
        """Among several servers, this takes a moment to find the active one."""
        endpoint = self.folder.endpoint()
        if not self.addr and endpoint and _answers(endpoint.socket):
            return Target(f"unix:{endpoint.socket}")
        try:
            return active_first(Target.of(self.addr, self.tls, self.tls_ca))
        except ValueError as error:
            raise Invalid(str(error)) from None

    def is_own(self, target: Target) -> bool:
        """Whether that is the data folder's server. No other ever sees its admin token."""
        endpoint = self.folder.endpoint()
        if target.has_standby or not (endpoint and _answers(endpoint.socket)):
            return False
        here = target.is_local or target.host == endpoint.host.strip("[]")
        same_port = target.address.endswith(f":{endpoint.port}")
        return target.address == f"unix:{endpoint.socket}" or (here and same_port)

    def client(self) -> Client:
        target = self.target()
        own = self.folder.admin_token() if self.is_own(target) else None
        return Client(target, self.token or own)

    def reader(self) -> Client:
        """A client for reading, which in a private arena falls back on a saved bot's token."""
        client = self.client()
        if (
            client.metadata
            or not client.call(client.arena.GetArena, GetArenaRequest()).arena.private
        ):
            return client
        with client:
            return Client(client.target, self.keyring(client).newest())

    def acting_for(self, bot: str) -> Client:
        """A client with the token that was given or the admin's, or else the bot's saved one."""
        client = self.client()
        if client.metadata or not bot:
            return client
        with client:
            return Client(client.target, self.keyring(client).get(bot))

    def keyring(self, client: Client) -> "Keyring":
        # The host is part of the name, so that no server gets tokens by claiming another's id.
        arena = client.call(client.arena.GetArena, GetArenaRequest()).arena
        hosts = {"local" if each.is_local else each.host for each in client.target.servers}
        names = (hashlib.sha256(f"{h} {arena.id}".encode()).hexdigest()[:16] for h in sorted(hosts))
        return Keyring([self.folder.path / "tokens" / name for name in names])


@dataclass(frozen=True, slots=True)
class Keyring:
    """This user's saved tokens for one arena: a folder for each host, and a file for each bot."""

    folders: list[Path]

    @property
    def folder(self) -> Path:
        return self.folders[0]

    def get(self, bot: str) -> str | None:
        return _newest(folder / bot for folder in self.folders)

    def newest(self) -> str | None:
        return _newest(file for folder in self.folders for file in folder.glob("[!.]*"))

    def save(self, bot: str, token: str) -> None:
        for folder in self.folders:
            write_secret(folder / bot, token)

    def forget(self, bot: str) -> None:
        for folder in self.folders:
            (folder / bot).unlink(missing_ok=True)


def _newest(files: Iterable[Path]) -> str | None:
    saved = [(file.stat().st_mtime, token) for file in files if (token := read_secret(file))]
    return max(saved)[1] if saved else None


def _answers(path: str) -> bool:
    with suppress(OSError), socket.socket(socket.AF_UNIX) as probe:
        probe.connect(path)
        return True
    return False
