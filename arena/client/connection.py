"""Which arena to call and as whom, from flags, the environment and the data folder."""

import hashlib
import socket
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from arena.client.calls import Client
from arena.errors import Invalid
from arena.host.folder import DataFolder, read_secret, write_secret
from arena.settings import DEFAULT_DATA, setting
from arena.v1.arena_pb2 import GetArenaRequest
from fishbot.channel import Target


@dataclass(frozen=True, slots=True)
class Connection:
    addr: str | None = setting(
        None, "The arena's host:port. Default: the data folder's, else localhost:50051."
    )
    token: str | None = setting(
        None, "A token. On the server's machine the admin's is found by itself."
    )
    tls: bool = setting(False, "Use TLS, trusting the usual authorities.")
    tls_ca: Path | None = setting(None, "Use TLS, trusting this PEM file.")
    data: Path = setting(DEFAULT_DATA, "The folder with the saved tokens.", show_default=False)

    @property
    def folder(self) -> DataFolder:
        return DataFolder(self.data.expanduser())

    def target(self) -> Target:
        endpoint = self.folder.endpoint()
        if not self.addr and endpoint and _answers(endpoint.socket):
            return Target(f"unix:{endpoint.socket}")
        try:
            return Target.of(self.addr, self.tls, self.tls_ca)
        except ValueError as error:
            raise Invalid(str(error)) from None

    def is_own(self, target: Target) -> bool:
        """Whether that is the data folder's server. No other ever sees its admin token."""
        endpoint = self.folder.endpoint()
        if not (endpoint and _answers(endpoint.socket)):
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
        host = "local" if client.target.is_local else client.target.host
        name = hashlib.sha256(f"{host} {arena.id}".encode()).hexdigest()[:16]
        return Keyring(self.folder.path / "tokens" / name)


@dataclass(frozen=True, slots=True)
class Keyring:
    """This user's saved tokens for one arena: a file for each bot."""

    folder: Path

    def get(self, bot: str) -> str | None:
        return read_secret(self.folder / bot)

    def newest(self) -> str | None:
        files = sorted(self.folder.glob("[!.]*"), key=lambda file: file.stat().st_mtime)
        return read_secret(files[-1]) if files else None

    def save(self, bot: str, token: str) -> None:
        write_secret(self.folder / bot, token)

    def forget(self, bot: str) -> None:
        (self.folder / bot).unlink(missing_ok=True)


def _answers(path: str) -> bool:
    with suppress(OSError), socket.socket(socket.AF_UNIX) as probe:
        probe.connect(path)
        return True
    return False
