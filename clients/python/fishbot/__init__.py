"""Write a bot for Fish Arena: a function from a `Turn` to one of its legal actions.

The names here are the whole public interface. The modules behind them may change.
"""

from arena.rules.board import cell_name, neighbours
from arena.rules.drawing import draw
from arena.rules.notation import Action
from arena.rules.position import IllegalAction, Player, Position
from arena.rules.regions import Region, Territory, regions, territory
from arena.rules.solver import Solution, solve
from fishbot.running import play, run
from fishbot.streams import Refused
from fishbot.submitting import Verdict, submit
from fishbot.turn import Turn

__all__ = [
    "Action",
    "IllegalAction",
    "Player",
    "Position",
    "Refused",
    "Region",
    "Solution",
    "Territory",
    "Turn",
    "Verdict",
    "cell_name",
    "draw",
    "neighbours",
    "play",
    "regions",
    "run",
    "solve",
    "submit",
    "territory",
]
