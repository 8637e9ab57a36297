"""A game's Turn messages, written straight in protobuf's wire format.

Little changes from one turn to the next, so joining ready-made pieces costs a third of what
building a message does. The tests hold the result equal to the library's.
"""

from collections.abc import Callable
from functools import lru_cache

from arena.common.records import FORFEIT
from arena.rules.python_position import Player, Position, rendered_actions
from arena.rules.slides import Slides
from arena.v1.referee_pb2 import PlayResponse, Turn


def _varint(number: int) -> bytes:
    encoded = bytearray()
    while number > 127:
        encoded.append(number & 127 | 128)
        number >>= 7
    return bytes([*encoded, number])


def _starts(field: int, lengths: range) -> list[bytes]:
    """Return the bytes that open a message or packed-list field, for each of its lengths."""
    return [bytes([field << 3 | 2]) + _varint(length) for length in lengths]


_action: Callable[[int], bytes] = [_varint(action) for action in range(6000)].__getitem__
_SLIDES = Slides(lambda actions: b"".join(map(_action, actions)))
_TURN = _starts(PlayResponse.TURNS_FIELD_NUMBER, range(1024))
_LEGAL_ACTIONS = _starts(Turn.LEGAL_ACTIONS_FIELD_NUMBER, range(256))
_RECENT_ACTIONS = _starts(Turn.RECENT_ACTIONS_FIELD_NUMBER, range(256))
# By the length of its players, up to where its 60 floes begin.
_POSITION = [start + b"\x0a\x3c" for start in _starts(Turn.POSITION_FIELD_NUMBER, range(62, 160))]


class Turns:
    """A writer of one game's Turn messages."""

    def __init__(self, game_id: str, position: Position) -> None:
        self._players = [_player(player) for player in position.players]
        seats = range(len(self._players))
        self._heads = [Turn(game_id=game_id, seat=seat).SerializeToString() for seat in seats]
        self._played, self._seen = b"", [0 for _ in seats]

    def update(self, position: Position, seat: int, action: int) -> None:
        """Take in that seat's action or forfeit, which has led to `position`."""
        self._players[seat] = _player(position.players[seat])
        if action != FORFEIT:
            self._played += _action(action)
        self._seen[seat] = len(self._played)

    def write(self, id: int, position: Position, left_ms: int, bank_ms: int, last_ms: int) -> bytes:
        """Return a serialised PlayResponse with the turn of the seat that is to move."""
        players = b"".join(self._players)
        legal = b"".join(rendered_actions(position, _SLIDES))
        played = self._played[self._seen[position.seat] :]
        pieces = (
            self._heads[position.seat],
            _POSITION[len(players)],
            position.floes,
            players,
            _LEGAL_ACTIONS[len(legal)],
            legal,
            _RECENT_ACTIONS[len(played)],
            played,
            _times(left_ms, bank_ms, last_ms),
        )
        return _framed(id, b"".join(pieces))


def _framed(turn_id: int, turn: bytes) -> bytes:
    """Return a written turn with its id, serialised as an entry of PlayResponse.turns."""
    low, high = turn_id & 127 | 128, _high_bits(turn_id >> 7)
    return b"%b\x08%c%b%b" % (_TURN[2 + len(high) + len(turn)], low, high, turn)


_high_bits = lru_cache(4)(_varint)


@lru_cache(4096)
def _times(left_ms: int, bank_ms: int, last_ms: int) -> bytes:
    return Turn(time_left_ms=left_ms, bank_ms=bank_ms, last_turn_ms=last_ms).SerializeToString()


def _player(player: Player) -> bytes:
    """Return an entry of Position.players. Each of its numbers is below 128, and so one byte."""
    penguins, unplaced, fish, floes, forfeited = player
    count = len(penguins)
    tagged = b"\x12%c\x0a%c%b\x10%c\x18%c\x20%c\x28%c"
    return tagged % (10 + count, count, bytes(penguins), unplaced, fish, floes, forfeited)
