"""Write a bot for Fish Arena: a function from a `Turn` to one of its legal actions.

The names here and `fishbot.environment.env` are the whole public interface. The modules behind
them may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from arena.rules.board import cell_name, neighbours
from arena.rules.drawing import draw
from arena.rules.forecast import forecast
from arena.rules.notation import Action
from arena.rules.position import IllegalAction, Player, Position
from arena.rules.regions import Region, Territory, regions, territory
from arena.rules.solver import Solution, solve
from fishbot.options import option
from fishbot.running import play, run
from fishbot.streams import Refused
from fishbot.submitting import Verdict, submit
from fishbot.turn import Turn

# A bot that only plays needs none of these, so each is imported when it is first used.
_LAZY = {
    **dict.fromkeys(["BadRecord", "Ply", "Record", "positions"], "arena.rules.record"),
    **dict.fromkeys(["observe"], "fishbot.observation"),
    **dict.fromkeys(["read_records", "write_records"], "fishbot.records"),
    **dict.fromkeys(["deal", "play_game"], "fishbot.self_play"),
}
if TYPE_CHECKING:
    from arena.rules.record import BadRecord, Ply, Record, positions
    from fishbot.observation import observe
    from fishbot.records import read_records, write_records
    from fishbot.self_play import deal, play_game
else:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = found = getattr(import_module(_LAZY[name]), name)
        return found

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY})


__all__ = [
    "Action",
    "BadRecord",
    "IllegalAction",
    "Player",
    "Ply",
    "Position",
    "Record",
    "Refused",
    "Region",
    "Solution",
    "Territory",
    "Turn",
    "Verdict",
    "cell_name",
    "deal",
    "draw",
    "forecast",
    "neighbours",
    "observe",
    "option",
    "play",
    "play_game",
    "positions",
    "read_records",
    "regions",
    "run",
    "solve",
    "submit",
    "territory",
    "write_records",
]
