"""The filters of a list of games, as the command line and the pages' addresses spell them."""

from collections.abc import Mapping
from typing import TypeVar

from arena.common.errors import Invalid
from arena.v1 import game_pb2
from arena.v1 import games_pb2 as pb

T = TypeVar("T")

_OUTCOMES = {"won": pb.OUTCOME_WON, "drawn": pb.OUTCOME_DRAWN, "lost": pb.OUTCOME_LOST}
_CAUSES = {
    "timeout": game_pb2.ENDING_TIMEOUT,
    "illegal": game_pb2.ENDING_ILLEGAL,
    "disconnect": game_pb2.ENDING_DISCONNECT,
    "no-show": game_pb2.ENDING_NO_SHOW,
}
_FORFEITS = {name: [ending] for name, ending in _CAUSES.items()} | {"any": [*_CAUSES.values()]}
_KINDS = {
    "rated": pb.GameFilter(counted_in=pb.COUNTED_IN_RATINGS),
    "standings": pb.GameFilter(counted_in=pb.COUNTED_IN_STANDINGS),
    "void": pb.GameFilter(voided=True),
    "valid": pb.GameFilter(voided=False),
}
_STAGES = {"opening": False, "knockout": True}


def game_filter(
    outcome: str = "", forfeit: str = "", only: str = "", stage: str = ""
) -> pb.GameFilter:
    """Return the filter that these words stand for, or raise Invalid.

    `forfeit` can name several causes, with commas between.
    """
    wanted = pb.GameFilter()
    if outcome:
        wanted.outcome = _meaning(outcome, _OUTCOMES, "outcome")
    if forfeit:
        causes = forfeit.replace("_", "-").split(",")
        endings = {each for cause in causes for each in _meaning(cause, _FORFEITS, "forfeit")}
        wanted.endings.extend(sorted(endings))
    if only:
        wanted.MergeFrom(_meaning(only, _KINDS, "only"))
    if stage:
        wanted.knockout = _meaning(stage, _STAGES, "stage")
    return wanted


def running_request(request: pb.ListGamesRequest) -> pb.ListRunningGamesRequest:
    """Return the request for the running games that meet the same filters."""
    return pb.ListRunningGamesRequest(
        tournament_id=request.tournament_id,
        bot=request.bot,
        ladder=request.ladder,
        filter=request.filter,
    )


def _meaning(word: str, meanings: Mapping[str, T], name: str) -> T:
    if (key := word.strip().lower()) not in meanings:
        *others, last = meanings
        raise Invalid(
            f"The filter `{name}` takes {', '.join(others)} or {last}, not {word[:40]!r}."
        )
    return meanings[key]
