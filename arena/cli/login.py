"""`arena login` and `arena logout`, which remember and forget an arena and a token."""

import getpass
import os
import sys
from dataclasses import replace
from typing import Annotated

import typer

from arena.cli.options import Json, expand
from arena.cli.output import print_json, say, warn
from arena.client.calls import Client
from arena.client.connection import Connection
from arena.client.login import Login
from arena.common.errors import Invalid
from arena.v1.arena_pb2 import GetArenaRequest

_LONGEST_TOKEN = 1000


@expand
def login(
    connection: Connection,
    address: Annotated[
        str,
        typer.Argument(
            metavar="[ADDRESS]",
            help="Its https:// address, or HOST:PORT. Default: the arena that commands use now.",
            show_default=False,
        ),
    ] = "",
    json: Json = False,
) -> None:
    """Remember an arena and a token, so that later commands need no flags.

    The token is asked for, or read from standard input. With none, only the arena is remembered.
    """
    target = replace(connection, addr=address or connection.addr).logged_in().target()
    with Client(target, None) as client:  # so that nobody types a token for a wrong address
        client.call(client.arena.GetArena, GetArenaRequest())
    if not (target.tls or target.is_local):
        warn(f"{target.address} has no TLS, so a token crosses the network in the clear.")
    token = (connection.token or _ask_for_token()).strip() or None
    with Client(target, token) as client:
        answer = client.call(client.arena.GetArena, GetArenaRequest())
    authority = str(target.tls_ca.resolve()) if target.tls_ca else None
    made = Login(target.address, target.tls, authority, answer.arena.id, answer.caller_bot, token)
    made.save(connection.folder)
    admin = answer.caller_staff == "admin"
    if json:
        print_json(
            {"address": made.address, "tls": made.tls, "bot": made.bot or None, "admin": admin}
        )
    else:
        staff = "the admin" if admin else f"{answer.caller_staff} of the staff"
        who = f"as {made.bot or staff}" if token else "with no token"
        say(f"Commands now go to {made.address}, {who}. Undo that with `arena logout`.")
    for variable in ("ARENA_ADDR", "ARENA_TOKEN"):
        if os.environ.get(variable):
            warn(f"{variable} is set, and goes before the login for as long as it is.")


@expand
def logout(connection: Connection, json: Json = False) -> None:
    """Forget the arena and the token that `arena login` remembered. The token stays valid."""
    file = Login.file(connection.folder)
    existed = file.exists()
    file.unlink(missing_ok=True)
    if json:
        print_json({"logged_out": existed})
    else:
        say("Logged out." if existed else "You were not logged in.")


def _ask_for_token() -> str:
    if sys.stdin.isatty():
        try:
            return getpass.getpass("Token (not shown; just Enter for none): ")
        except EOFError:
            raise Invalid("No token was typed, so nothing was remembered.") from None
    return sys.stdin.buffer.readline(_LONGEST_TOKEN).decode("utf-8-sig", errors="replace")
