"""`arena front-page show` and `edit`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from arena.cli.options import Json, UsageError, expand
from arena.cli.output import print_json, say, warn
from arena.client.connection import Connection
from arena.client.messages import flat_json
from arena.common.front_page import read_about
from arena.v1 import arena_pb2 as pb


@expand
def show(connection: Connection, json: Json = False) -> None:
    """Print the front page's Markdown text, and the arena's name on standard error."""
    with connection.reader() as client:
        page = client.call(client.arena.GetFrontPage, pb.GetFrontPageRequest()).front_page
    if json:
        print_json(flat_json(page))
        return
    warn(f"Name: {page.name}" if page.name else "The arena has no name of its own.")
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    sys.stdout.write(page.about and f"{page.about}\n")


@expand
def edit(
    connection: Connection,
    name: Annotated[
        str | None, typer.Option(metavar="TEXT", help='The arena\'s name. "" removes it.')
    ] = None,
    about: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Markdown, or - for standard input. It can be empty."),
    ] = None,
    json: Json = False,
) -> None:
    """Change the arena's name, or the text on its front page, while it runs."""
    if name is None and about is None:
        raise UsageError("Say what to change, with --name or --about.")
    request = pb.UpdateFrontPageRequest(name=name, about=read_about(about) if about else None)
    with connection.client() as client:
        page = client.call(client.arena.UpdateFrontPage, request).front_page
    if json:
        print_json(flat_json(page))
    else:
        named = f"the name {page.name}" if page.name else "no name"
        text = f"{len(page.about):,} characters of text" if page.about else "no text"
        say(f"The front page now has {named} and {text}.")
