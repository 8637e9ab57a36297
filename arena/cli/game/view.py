"""`arena game view`, which shows the games of a file in the browser."""

import asyncio
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from arena.cli.browser import loopback_listener, open_page
from arena.cli.game.past_game import GameInFile
from arena.workshop.record_file import RecordFile


def view(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A file of records, or - for input.")
    ],
    pick: GameInFile = None,
) -> None:
    """Open a file's games in the browser, with replays and reviews. It needs no server."""
    from arena.web.play.local_site import serve_file  # `arena game --help` needs no web server

    games, path = RecordFile(file), ""
    if pick is not None or len(games) == 1:
        games.record(place := 1 if pick is None else games.place_of(pick))
        path = f"games/{place}"
    with loopback_listener() as listener:
        asyncio.run(serve_file(games, listener, partial(open_page, listener, path)))
