"""A file of game records, from which games are picked one by one."""

from dataclasses import replace
from pathlib import Path

from arena.common.errors import Invalid, NotFound
from arena.common.text_files import json_values, read_text
from arena.rules import record
from arena.rules.record import Record


class RecordFile:
    """The games of a file, or of standard input for "-". A game is checked when it is asked for."""

    def __init__(self, path: Path) -> None:
        """Read the file. Raises Invalid if it is not JSON or holds no games."""
        self.path = path
        self._games = [(line, v) for line, v in json_values(read_text(path)) if record.is_record(v)]
        if not self._games:
            raise Invalid(f"{path} holds no game records. `arena play --export FILE` writes them.")

    def __len__(self) -> int:
        return len(self._games)

    def place_of(self, pick: str) -> int:
        """Return the place, from 1, of the game with that id or place. Raises NotFound."""
        numbered = list(enumerate((value for _, value in self._games), 1))
        by_place = {str(place): place for place, _ in numbered}
        by_id = {str(v["id"]): place for place, v in numbered if isinstance(v, dict) and "id" in v}
        if not (place := (by_place | by_id).get(pick)):
            raise NotFound(
                f"{self.path} has no game {pick}. Give an id, or a place from 1 to {len(self)}."
            )
        return place

    def record(self, place: int) -> Record:
        """Return the game at that place, with a name for every seat. Raises Invalid."""
        line, value = self._games[place - 1]
        try:
            record.verify(played := record.from_json(value))
        except record.BadRecord as error:
            raise Invalid(
                f"The game on line {line} of {self.path} is not valid: {error}."
            ) from None
        seats = tuple(f"seat {seat}" for seat in range(played.players))
        return replace(played, bots=played.bots or seats)
