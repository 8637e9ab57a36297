"""The `start` and `end` lines of the stdio protocol."""

from functools import lru_cache
from urllib.parse import quote

from arena.v1.game_pb2 import ENDING_FINISHED
from arena.v1.referee_pb2 import GameEnd, GameStart

_LONGEST_NAME = 64  # characters, so that the line fits any buffer that holds a `turn` line


def start_line(start: GameStart) -> bytes:
    """Return the line, with its end, that gives a bot its game, seat, clock and opponents."""
    clock = f"{start.time_control.move_time_ms} {start.time_control.bank_ms}"
    names = "/".join(map(_word, start.bots))
    return f"start {_word(start.game_id)} {start.seat} {clock} {names}\n".encode()


def end_line(end: GameEnd) -> bytes:
    """Return the line, with its end, that gives a bot each seat's result."""
    if end.aborted:
        return b"end aborted\n"
    results = [
        f"{result.rank}:{result.fish}:{result.floes}" + ":out" * (result.ending != ENDING_FINISHED)
        for result in end.results
    ]
    return f"end {'/'.join(results)}\n".encode()


@lru_cache(256)
def _word(name: str) -> str:
    """Return a name as ASCII with no space or slash. A local bot's name can be any command."""
    while len(word := quote(name := name[:_LONGEST_NAME], safe="@#:=,")) > _LONGEST_NAME:
        name = name[:-1]
    return word
