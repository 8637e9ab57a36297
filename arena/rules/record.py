"""Game records, their JSON form, and the replay that checks them against the rules."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from arena.rules.board import FISH, ROW_LENGTHS, rows
from arena.rules.notation import Action
from arena.rules.position import PENGUINS, IllegalAction, Position

FORFEITS = ("timeout", "illegal", "disconnect", "no_show")


class BadRecord(ValueError):
    """A record is malformed, or the rules contradict it. Messages number the plies from 1."""


@dataclass(frozen=True, slots=True)
class Ply:
    """One seat's action, or else its forfeit."""

    seat: int
    action: Action | None = None
    forfeit: str | None = None
    ms: int = 0
    note: str = ""


@dataclass(frozen=True, slots=True)
class Record:
    """A played game. Its tuples other than `plies` are in seat order."""

    board: bytes
    plies: tuple[Ply, ...]
    fish: tuple[int, ...]
    floes: tuple[int, ...]
    ranks: tuple[int, ...]
    id: str = ""
    bots: tuple[str, ...] = ()
    versions: tuple[str, ...] = ()
    runner: str = ""
    """The name of the runner that played the hosted seats, if there were any."""
    start_position: str = ""
    """The position before the first ply, as text, if that was not the empty `board`."""

    @property
    def players(self) -> int:
        """Return the number of seats at the table."""
        return len(self.ranks)


def parse_start(text: str, players: int) -> Position:
    """Return the position in a line. Raises ValueError unless such a game can start from it."""
    position = Position.parse(text)
    seats = position.players
    if len(seats) != players:
        raise ValueError(f"the position is for {len(seats)} players, and the games for {players}")
    if position.is_over or any(seat.forfeited for seat in seats):
        raise ValueError("the game is over, or a seat has forfeited")
    if any(not 0 < len(seat.penguins) + seat.unplaced <= PENGUINS[players] for seat in seats):
        raise ValueError(f"each of {players} players has 1 to {PENGUINS[players]} penguins")
    fish = sum(position.floes) + sum(seat.fish for seat in seats)
    floes = sum(map(bool, position.floes)) + sum(seat.floes for seat in seats)
    if fish > sum(FISH) or floes > len(FISH):
        raise ValueError(
            f"it has {fish} fish and {floes} floes with those that were taken, "
            f"and a game has at most {sum(FISH)} and {len(FISH)}"
        )
    return position


def positions(record: Record) -> Iterator[Position]:
    """Yield the starting position, and then the position after each ply. Raises BadRecord."""
    text = record.start_position
    position = Position.parse(text) if text else Position.start(record.board, record.players)
    yield position
    for number, ply in enumerate(record.plies, 1):
        if position.is_over:
            raise BadRecord(f"ply {number}: the game was already over")
        if ply.seat != position.seat:
            raise BadRecord(f"ply {number}: it is seat {position.seat}'s turn, not {ply.seat}'s")
        try:
            position = position.forfeit() if ply.action is None else position.play(ply.action)
        except IllegalAction as error:
            raise BadRecord(f"ply {number}: {ply.action} is illegal: {error}") from None
        yield position


def verify(record: Record) -> None:
    """Raise BadRecord unless the plies are legal and lead to the recorded result."""
    *_, end = positions(record)
    where = f"after ply {len(record.plies)}"
    if not end.is_over:
        raise BadRecord(f"{where}: the record stops, but seat {end.seat} can still act")
    for name, recorded, replayed in (
        ("fish", record.fish, tuple(player.fish for player in end.players)),
        ("floes", record.floes, tuple(player.floes for player in end.players)),
        ("ranks", record.ranks, end.ranks()),
    ):
        if recorded != replayed:
            raise BadRecord(f"{where}: {name} should be {list(replayed)}, not {list(recorded)}")


def to_json(record: Record) -> dict[str, Any]:
    """Return the record as a JSON object, in the form that `from_json` reads."""

    def ply_json(ply: Ply) -> dict[str, Any]:
        what = {"forfeit": ply.forfeit} if ply.action is None else {"action": str(ply.action)}
        return {"seat": ply.seat, **what, "ms": ply.ms, **({"note": ply.note} if ply.note else {})}

    return {
        "id": record.id,
        "players": record.players,
        "bots": list(record.bots),
        "versions": list(record.versions),
        **({"runner": record.runner} if record.runner else {}),
        "board": rows(record.board),
        **({"start_position": record.start_position} if record.start_position else {}),
        "plies": [ply_json(ply) for ply in record.plies],
        "fish": list(record.fish),
        "floes": list(record.floes),
        "ranks": list(record.ranks),
    }


def is_record(value: object) -> bool:
    """Return False for the JSON objects that a full export has besides its games."""
    return not (isinstance(value, dict) and "kind" in value)


def from_json(value: object) -> Record:
    """Return the record in a parsed JSON object, without replaying it.

    Raises BadRecord if a field that the rules need is missing or malformed. The other fields (id,
    bots, versions, runner, times and notes) are left empty if they are malformed.
    """
    if not isinstance(value, dict):
        raise BadRecord("a record must be a JSON object")
    for key in ("players", "board", "plies", "fish", "floes", "ranks"):
        if key not in value:
            raise BadRecord(f'"{key}" is missing')
    players = value["players"]
    if type(players) is not int or players not in PENGUINS:
        raise BadRecord(f'"players" must be 2, 3 or 4, not {players!r:.20}')
    if not isinstance(value["plies"], list):
        raise BadRecord('"plies" must be a list')
    board, start = _board(value["board"]), value.get("start_position")
    if start:
        _check_start(start, board, players)
    elif sorted(board) != list(FISH):
        raise BadRecord("the board must have 30 floes of one fish, 20 of two and 10 of three")
    return Record(
        board=bytes(board),
        start_position=start or "",
        plies=tuple(_ply(ply, number) for number, ply in enumerate(value["plies"], 1)),
        fish=_numbers(value["fish"], players, '"fish"'),
        floes=_numbers(value["floes"], players, '"floes"'),
        ranks=_numbers(value["ranks"], players, '"ranks"'),
        id=_text(value.get("id")),
        bots=_names(value.get("bots"), players),
        versions=_names(value.get("versions"), players),
        runner=_text(value.get("runner")),
    )


def _text(value: object) -> str:
    return str(value).encode(errors="replace").decode() if isinstance(value, str | int) else ""


def _names(value: object, count: int) -> tuple[str, ...]:
    return tuple(map(_text, value)) if isinstance(value, list) and len(value) == count else ()


def _numbers(value: object, count: int, name: str) -> tuple[int, ...]:
    if not isinstance(value, list) or [type(item) for item in value] != [int] * count:
        raise BadRecord(f"{name} must be a list of {count} whole numbers, not {value!r:.60}")
    return tuple(value)


def _board(value: object) -> list[int]:
    if not isinstance(value, list) or len(value) != len(ROW_LENGTHS):
        raise BadRecord('"board" must be a list of eight rows')
    return [
        fish
        for row, length in enumerate(ROW_LENGTHS)
        for fish in _numbers(value[row], length, f"row {row + 1} of the board")
    ]


def _check_start(text: object, board: list[int], players: int) -> None:
    if not isinstance(text, str):
        raise BadRecord('"start_position" must be text')
    try:
        position = parse_start(text, players)
    except ValueError as error:
        raise BadRecord(f'"start_position": {error}') from None
    if list(position.floes) != board:
        raise BadRecord('"start_position" and "board" have different floes')


def _ply(value: object, number: int) -> Ply:
    if not isinstance(value, dict) or type(value.get("seat")) is not int:
        raise BadRecord(f'ply {number}: it must be an object with a whole number for "seat"')
    action, forfeit = value.get("action"), value.get("forfeit")
    ms = value["ms"] if type(value.get("ms")) is int and 0 <= value["ms"] < 2**32 else 0
    note = _text(value["note"]) if "note" in value else ""
    if action is None and forfeit in FORFEITS:
        return Ply(value["seat"], forfeit=forfeit, ms=ms, note=note)
    if not isinstance(action, str) or forfeit is not None:
        kinds = ", ".join(FORFEITS)
        raise BadRecord(f'ply {number}: it needs either "action" as text or "forfeit" ({kinds})')
    try:
        return Ply(value["seat"], Action.parse(action), ms=ms, note=note)
    except ValueError as error:
        raise BadRecord(f"ply {number}: {error}") from None
