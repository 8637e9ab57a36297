"""The choice of a server and a token, from flags, variables, the login and the data folder."""

import hashlib
import socket
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from arena.client.calls import Client
from arena.client.login import Login
from arena.common.errors import Invalid, Unauthenticated, WrongState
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
        "The arena's https:// address or host:port, or its servers' with commas between. "
        "Default: that of `arena login`, else the data folder's, else localhost:50051.",
        metavar="HOST:PORT",
        show_envvar=True,
    )
    token: str | None = setting(
        None,
        "The token to act with. Default: the login's, or a fitting one from the data folder.",
        metavar="TOKEN",
        show_envvar=True,
    )
    tls: bool = setting(False, "Use TLS, trusting the usual authorities.", show_envvar=True)
    tls_ca: Path | None = setting(
        None, "Use TLS, trusting this PEM file.", metavar="FILE", show_envvar=True
    )
    data: Path = setting(
        DEFAULT_DATA,
        "The data folder, with the login, saved tokens and a local server's address.",
        metavar="DIR",
        show_envvar=True,
    )

    @property
    def folder(self) -> DataFolder:
        """The data folder, with a leading ~ expanded."""
        return DataFolder(self.data.expanduser())

    def target(self) -> Target:
        """Return the address to call: --addr, else the data folder's server, else the default.

        Among several servers, this takes a moment to find the active one. The login plays no part,
        so that it cannot redirect a runner or a web process.
        """
        endpoint = self.folder.endpoint()
        if not self.addr and endpoint and _answers(endpoint.socket):
            return Target(f"unix:{endpoint.socket}")
        return active_first(self._named_target())

    def login(self) -> Login | None:
        """Return the remembered login, unless there is none or --addr names another arena."""
        login = Login.load(self.folder)
        return login if login and (not self.addr or login.covers(self._named_target())) else None

    def logged_in(self) -> "Connection":
        """Return these flags, with the address and TLS of the login if that applies."""
        if not (login := self.login()):
            return self
        authority = self.tls_ca or (Path(login.tls_ca) if login.tls_ca else None)
        return replace(
            self, addr=self.addr or login.address, tls=self.tls or login.tls, tls_ca=authority
        )

    def update_login(self, bot: str, token: str | None) -> None:
        """Note a bot's new token, or the admin's for "", if the login is theirs."""
        if (login := self.login()) and login.token and login.bot == bot:
            login.with_token(token).save(self.folder)

    def _named_target(self) -> Target:
        try:
            return Target.of(self.addr, self.tls, self.tls_ca)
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
        """Return a client with the given token, else the login's, else our own server's admin's."""
        target = self.logged_in().target()
        if not self.token and (login := self.login()) and login.token:
            _check_login(login, target)
            return Client(target, login.token)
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
        """Return a client with a token that may act for the bot, if one is given or saved."""
        client, login = self.client(), None if self.token else self.login()
        as_another_bot = login is not None and login.bot not in ("", bot)
        if not bot or (client.metadata and not as_another_bot):
            return client
        with client:
            return Client(client.target, self.keyring(client).get(bot) or client.token)

    def keyring(self, client: Client) -> "Keyring":
        """Return this user's saved tokens for the arena that the client calls."""
        # The host is part of the name, so that no server gets tokens by claiming another's id.
        arena = client.call(client.arena.GetArena, GetArenaRequest()).arena
        hosts = {"local" if each.is_local else each.host for each in client.target.servers}
        names = (hashlib.sha256(f"{h} {arena.id}".encode()).hexdigest()[:16] for h in sorted(hosts))
        return Keyring([self.folder.path / "tokens" / name for name in names])


class OwnConnection(Connection):
    """A connection to the data folder's own arena, whatever arena its user has logged in to."""

    def login(self) -> None:
        """Return no login."""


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


def _check_login(login: Login, target: Target) -> None:
    """Raise an error that says what to do, unless the login's arena answers and knows its token."""
    again = "Run `arena login` again, or `arena logout`."
    with Client(target, None) as client:
        if client.call(client.arena.GetArena, GetArenaRequest()).arena.id != login.arena_id:
            raise WrongState(f"{target.address} is not the arena that you logged in to. {again}")
    with Client(target, login.token) as client:
        try:
            client.call(client.arena.GetArena, GetArenaRequest())
        except Unauthenticated:
            raise Unauthenticated(f"Your login's token was rotated or revoked. {again}") from None


def _newest(files: Iterable[Path]) -> str | None:
    saved = [(file.stat().st_mtime, token) for file in files if (token := read_secret(file))]
    return max(saved)[1] if saved else None


def _answers(path: str) -> bool:
    with suppress(OSError), socket.socket(socket.AF_UNIX) as probe:
        probe.connect(path)
        return True
    return False
