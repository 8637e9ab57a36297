"""The rounds into which a tournament's stages fall, and their names."""

from collections.abc import Sequence

from arena.competition.stage import Stage
from arena.v1.games_pb2 import Round
from arena.v1.tournaments_pb2 import Tournament


def has_rounds(tournament: Tournament) -> bool:
    """Return whether the tournament's format plays in rounds."""
    return tournament.HasField("bracket") or tournament.HasField("swiss")


def rounds_of(tournament: Tournament, stages: Sequence[Stage]) -> list[Round]:
    """Return the round of each stage of a tournament that `has_rounds`."""
    rounds, number, knockout = [], 0, 0
    for stage in stages:
        number += not stage.extra
        knockout += bool(stage.seeds) and not stage.extra
        if knockout:
            name = round_name(knockout, (len(stage.seeds) - 1).bit_length())
        else:
            name = f"Swiss round {number}" if tournament.HasField("swiss") else "Group stage"
        rounds.append(
            Round(number=number, name=name, knockout_round=knockout, extra_board=stage.extra)
        )
    return rounds


def round_name(number: int, rounds: int) -> str:
    """Return the name of a knockout round, counted from 1, such as "Semi-final" or "Round 2"."""
    return {0: "Final", 1: "Semi-final", 2: "Quarter-final"}.get(rounds - number, f"Round {number}")
