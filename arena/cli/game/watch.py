"""A game on the terminal while it is played."""

import sys

from arena.cli.output import say
from arena.client.replays import action_name, positions
from arena.rules.drawing import SEAT_LETTERS, draw
from arena.v1.games_pb2 import Game


class Screen:
    """Prints a line for each ply. On a terminal the board stays below them, and is drawn anew."""

    def __init__(self) -> None:
        self._plies: int | None = None
        self._board_lines = 0

    def show(self, game: Game) -> None:
        if self._board_lines:
            print(f"\x1b[{self._board_lines}F\x1b[J", end="")
        if self._plies is None:
            seats = (f"[{mark}] {bot}" for mark, bot in zip(SEAT_LETTERS, game.bots, strict=False))
            say(f"Game {game.id} of tournament {game.tournament_id}: {', '.join(seats)}")
        replay, width = game.replay, max(map(len, game.bots))
        for ply in range(self._plies or 0, len(replay.actions)):
            bot, action = game.bots[replay.seats[ply]], action_name(replay.actions[ply])
            say(f"{ply + 1:3}  {bot:{width}}  {action:7} {replay.times_ms[ply]:6} ms")
        self._plies = len(replay.actions)
        if game.HasField("replay") and (sys.stdout.isatty() or game.results):
            board = "\n" + draw(positions(game)[-1])
            print(board, flush=True)
            self._board_lines = board.count("\n") + 1
