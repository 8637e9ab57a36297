"""The `turn` line of the stdio protocol, which gives a bot the clock, position and actions.

A `moves` line goes before it if others have played. `_turn_line.pyx` is this module's twin.
"""

from itertools import accumulate, pairwise

from arena.rules.board import NAMES, ROW_LENGTHS
from arena.rules.notation import ACTIONS
from arena.v1.game_pb2 import Player
from arena.v1.referee_pb2 import PlayResponse

_WORDS = {number: str(action) for number, action in ACTIONS.items()}

_DIGITS = bytes.maketrans(bytes(range(4)), b"0123")
_ROWS = [slice(*ends) for ends in pairwise([0, *accumulate(ROW_LENGTHS)])]


def turn_line(id: int, frame: bytes) -> bytes:
    """Return the lines, with their ends, for a serialised PlayResponse that holds one turn."""
    message = PlayResponse.FromString(frame).turns[0]
    digits = bytes(message.position.floes[:]).translate(_DIGITS).decode()
    floes = "/".join([digits[row] for row in _ROWS])
    players = "/".join(map(_player, message.position.players))
    clock = f"{message.time_left_ms} {message.bank_ms}"
    actions = " ".join([_WORDS[action] for action in message.legal_actions[:]])
    recent = " ".join([_WORDS[action] for action in message.recent_actions[:]])
    moves = recent and f"moves {recent}\n"
    return f"{moves}turn {id} {message.seat} {clock} {floes} {players} {actions}\n".encode()


def _player(player: Player) -> str:
    penguins = ",".join([NAMES[cell] for cell in player.penguins[:]]) or "-"
    return f"{penguins}:{player.fish}:{player.floes}:{player.unplaced}" + ":out" * player.forfeited
