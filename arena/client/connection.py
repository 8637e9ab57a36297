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
    """The flags that say which arena to call and as whom. Its methods make clients."""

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
        """The data folder, with a leading ~ expanded."""
        return DataFolder(self.data.expanduser())

    def target(self) -> Target:
        """Return the address to call: --addr, else the data folder's server, else the default.

        Among several servers, this takes a moment to find the active one.
        """
        endpoint = self.folder.endpoint()
        if not self.addr and endpoint and _answers(endpoint.socket):
            return Target(f"unix:{endpoint.socket}")
        try:
            return active_first(Target.of(self.addr, self.tls, self.tls_ca))
        except ValueError as error:
            raise Invalid(str(error)) from None

    def is_own(self, target: Target) -> bool:
        """Return whether `target` is the data folder's server.

        No other server may ever see that folder's admin token.
        """
        endpoint = self.folder.endpoint()
        if target.has_standby or not (endpoint and _answers(endpoint.socket)):
            return False
        here = target.is_local or target.host == endpoint.host.strip("[]")
        same_port = target.address.endswith(f":{endpoint.port}")
        return target.address == f"unix:{endpoint.socket}" or (here and same_port)

    def client(self) -> Client:
        """Return a client with the given token, or else the admin's if the server is our own."""
        target = self.target()
        own = self.folder.admin_token() if self.is_own(target) else None
        return Client(target, self.token or own)

    def reader(self) -> Client:
        """Return a client for reading.

        In a private arena it falls back on the newest saved token of a bot.
        """
        client = self.client()
        if (
            client.metadata
            or not client.call(client.arena.GetArena, GetArenaRequest()).arena.private
        ):
            return client
        with client:
            return Client(client.target, self.keyring(client).newest())

    def acting_for(self, bot: str) -> Client:
        """Return a client with the given token or the admin's, or else the bot's saved one."""
        client = self.client()
        if client.metadata or not bot:
            return client
        with client:
            return Client(client.target, self.keyring(client).get(bot))

    def keyring(self, client: Client) -> "Keyring":
        """Return this user's saved tokens for the arena that the client calls."""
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
        """The first host's folder, which messages name as the place of the tokens."""
        return self.folders[0]

    def get(self, bot: str) -> str | None:
        """Return the token that was last saved for this bot, or None."""
        return _newest(folder / bot for folder in self.folders)

    def newest(self) -> str | None:
        """Return the token that was last saved for any bot, or None."""
        return _newest(file for folder in self.folders for file in folder.glob("[!.]*"))

    def save(self, bot: str, token: str) -> None:
        """Save a bot's token for each host, in files that only this user can read."""
        for folder in self.folders:
            write_secret(folder / bot, token)

    def forget(self, bot: str) -> None:
        """Delete a bot's saved token for each host, if there is one."""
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
