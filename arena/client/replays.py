"""Replaying a game, finished or running, to get its positions."""

from arena.common.records import FORFEIT
from arena.rules.notation import Action
from arena.rules.position import Position
from arena.v1.games_pb2 import Game


def positions(game: Game) -> list[Position]:
    """Return the starting position, and then the position after each ply of the game's replay."""
    text = game.replay.start_position
    found = [Position.parse(text) if text else Position.start(game.replay.floes, len(game.bots))]
    for action in game.replay.actions:
        found.append(found[-1].forfeit() if action == FORFEIT else found[-1].play(action))
    return found


def action_name(action: int) -> str:
    """Return an action of a replay in the game's notation, or "forfeit"."""
    return "forfeit" if action == FORFEIT else str(Action(action))
