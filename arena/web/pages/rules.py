"""The page /rules, which explains the game and offers the starter bots."""

from functools import cache

from arena.rules.board import deal
from arena.rules.position import Position
from arena.v1.games_pb2 import Game, Replay
from arena.web.board import Frame, snapshot
from arena.web.page import Page, PageContext
from arena.workshop.starters import Language

_PLACED, _MIDGAME = 8, 15  # plies of a game of two
_SPELLINGS = {Language.TYPESCRIPT: "TypeScript"}


def rules(context: PageContext) -> Page:
    """Return the rules with two pictures of one game, and a link to each starter."""
    starters = {each: _SPELLINGS.get(each, each.capitalize()) for each in Language}
    values = {"placed": _picture(_PLACED), "midgame": midgame_picture(), "starters": starters}
    return Page("rules", values, 0)


def midgame_picture() -> Frame:
    """Return a position in which the penguins have begun to slide."""
    return _picture(_MIDGAME)


@cache
def _picture(plies: int) -> Frame:
    """Return the position after that many plies of a game between two greedy players."""
    board = deal(seed=1, number=0)
    game, position = Game(bots=["A", "B"], replay=Replay(floes=board)), Position.start(board, 2)
    for ply in range(plies):
        legal = position.legal_actions
        spread = legal[ply * 11 % len(legal)]
        richest = max(legal, key=lambda action: position.floes[action.target])
        action = spread if ply < _PLACED else richest
        game.replay.seats.append(position.seat)
        game.replay.actions.append(action)
        position = position.play(action)
    frame = snapshot(game)
    if plies == _PLACED:
        frame["move"] = None
    return frame
