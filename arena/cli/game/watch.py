"""`arena game watch`, which shows a game on the terminal while it is played."""

import sys
from typing import Annotated

import typer

from arena.cli import options
from arena.cli.game.browse import print_result
from arena.cli.options import expand
from arena.cli.output import print_json, say
from arena.client.connection import Connection
from arena.client.games import game_json, origin, running_games
from arena.client.replays import action_name, positions
from arena.common.errors import NotFound
from arena.rules.drawing import SEAT_LETTERS, draw
from arena.v1.games_pb2 import (
    Game,
    ListGamesRequest,
    WatchGameRequest,
)


@expand
def watch(
    connection: Connection,
    id: Annotated[
        str, typer.Argument(metavar="[ID]", help="Default: the one that has run longest.")
    ] = "",
    tournament: Annotated[str, typer.Option(help="One of this tournament.", metavar="ID")] = "",
    bot: Annotated[str, typer.Option(help="One of this bot's.", metavar="NAME")] = "",
    json: Annotated[
        bool, typer.Option("--json", help="Print only its end, as `show` does.")
    ] = False,
) -> None:
    """Follow a game as it is played."""
    if id and (tournament or bot):
        raise options.UsageError("Name a game, or choose one with --tournament or --bot.")
    with connection.reader() as client:
        wanted = ListGamesRequest(tournament_id=tournament, bot=bot)
        if not (id := id or next(running_games(client, wanted), Game()).id):
            raise NotFound("No such game is being played. `arena game list` has finished ones.")
        screen = _Screen()
        with client.translating():
            for update in client.games.WatchGame(WatchGameRequest(id=id), metadata=client.metadata):
                if not json:
                    screen.show(update.game)
    if json:
        print_json(game_json(update.game))
    else:
        say()
        print_result(update.game)


class _Screen:
    """A view that prints a line for each ply and, on a terminal, redraws the board below them."""

    def __init__(self) -> None:
        self._plies: int | None = None
        self._board_lines = 0

    def show(self, game: Game) -> None:
        """Print the plies that are new since the last call, and then the board."""
        if self._board_lines:
            print(f"\x1b[{self._board_lines}F\x1b[J", end="")
        if self._plies is None:
            seats = (f"[{mark}] {bot}" for mark, bot in zip(SEAT_LETTERS, game.bots, strict=False))
            say(f"Game {game.id} of {origin(game)}: {', '.join(seats)}")
        replay, width = game.replay, max(map(len, game.bots))
        for ply in range(self._plies or 0, len(replay.actions)):
            bot, action = game.bots[replay.seats[ply]], action_name(replay.actions[ply])
            say(f"{ply + 1:3}  {bot:{width}}  {action:7} {replay.times_ms[ply]:6} ms")
        self._plies = len(replay.actions)
        if game.HasField("replay") and (sys.stdout.isatty() or game.results):
            board = "\n" + draw(positions(game)[-1])
            print(board, flush=True)
            self._board_lines = board.count("\n") + 1
