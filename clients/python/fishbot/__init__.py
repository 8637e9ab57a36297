"""Write a bot for Fish Arena: a function from a `Turn` to one of its legal actions.

The names here are the whole public interface. The modules behind them may change.
"""

from arena.rules.board import cell_name, neighbours
from arena.rules.drawing import draw
from arena.rules.notation import Action
from arena.rules.position import IllegalAction, Player, Position
from fishbot.running import play, run
from fishbot.streams import Refused
from fishbot.turn import Turn

__all__ = [
    "Action",
    "IllegalAction",
    "Player",
    "Position",
    "Refused",
    "Turn",
    "cell_name",
    "draw",
    "neighbours",
    "play",
    "run",
]
