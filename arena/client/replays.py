"""The positions of a game, whether it has ended or not."""

from arena.common.records import FORFEIT
from arena.rules.notation import Action
from arena.rules.position import Position
from arena.v1.games_pb2 import Game


def positions(game: Game) -> list[Position]:
    """The start, and then the position after each ply of its replay."""
    found = [Position.start(game.replay.floes, len(game.bots))]
    for action in game.replay.actions:
        found.append(found[-1].forfeit() if action == FORFEIT else found[-1].play(action))
    return found


def action_name(action: int) -> str:
    return "forfeit" if action == FORFEIT else str(Action(action))
