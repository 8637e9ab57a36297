"""The file to which a local series writes its records, and from which it can be carried on.

The first record also holds the series' settings, under `series`. Games are written in order, so the
file always holds the series' first games, and perhaps a part of a line that a kill has cut off.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from arena.common.errors import Invalid
from arena.rules import record
from arena.workshop.series import Outcome, Played, Series, game_id, outcome_of_record

_LONGEST_LINE = 2**20  # bytes
_AFRESH = "Leave out --resume to start afresh."


def saved_settings(path: Path) -> Mapping[str, Any]:
    """Return the settings of the series in the file, or none if it has no game. Raises Invalid."""
    if not path.exists():
        return {}
    if not path.is_file():
        raise Invalid(f"--resume needs an ordinary file, which {path} is not.")
    with path.open("rb") as file:
        line = file.readline(_LONGEST_LINE)
    if _is_cut_off(line):
        return {}
    try:
        match json.loads(line):
            case {"series": {"seed": int(seed), "boards": int(boards)} as settings}:
                if 0 <= seed < 2**64 and boards > 0:
                    return dict(settings)
    except (ValueError, RecursionError):
        pass
    raise Invalid(f"{path} does not start as `arena play --export` wrote it. {_AFRESH}")


class ExportFile:
    """A series' open file, for the length of a `with` block.

    What it held stays until there are new games to write, since a bot may fail to start.
    """

    def __init__(self, path: Path, series: Series) -> None:
        self.versions: dict[str, str] = {}
        """The bots' versions in the games that were read back."""
        self._path, self._series = path, series
        self._kept: int | None = 0
        """How many bytes to keep, until the rest has been cut off."""

    def __enter__(self) -> Self:
        import fcntl  # not on Windows, where the command is refused with advice

        self._file = self._path.open("ab")
        try:
            if self._path.is_file():
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._file.close()
            raise Invalid(f"Another command is writing its games to {self._path}.") from None
        except OSError:  # some network folders have no locks
            pass
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def read_back(self) -> Iterator[list[Outcome]]:
        """Yield and keep the games so far, a table's on one board at a time. Raises Invalid."""
        if not (saved := saved_settings(self._path)):
            return
        for name, value in _settings(self._series).items():
            if name != "boards" and saved.get(name) != value:
                then = json.dumps(saved.get(name), ensure_ascii=False)
                raise Invalid(
                    f"The games in {self._path} were played with other "
                    f"{_WORDS[name].format(then[:300])}. {_AFRESH}"
                )
        outcomes, number = list[Outcome](), 0
        with self._path.open("rb") as file:
            while not _is_cut_off(line := file.readline(_LONGEST_LINE)):
                if line.strip():
                    outcomes.append(self._outcome(line, number))
                    number += 1
                if len(outcomes) == self._series.games_a_board:
                    self._kept = file.tell()
                    yield outcomes
                    outcomes = []

    def write(self, games: Sequence[Played]) -> None:
        """Add the next games."""
        lines = [played.record for played in games]
        if self._kept is not None:
            if self._path.is_file():
                self._file.truncate(self._kept)
            if not self._kept:
                first = json.loads(lines[0]) | {"series": _settings(self._series)}
                lines[0] = f"{json.dumps(first)}\n"
            self._kept = None
        self._file.write("".join(lines).encode())
        self._file.flush()

    def _outcome(self, line: bytes, number: int) -> Outcome:
        series, bots = self._series, self._series.seats(number)
        names = tuple(series.specs[bot].name for bot in bots)
        if number >= series.stage.games:
            raise Invalid(f"{self._path} holds more than the {number:,} games that you ask for.")
        try:
            record.verify(played := record.from_json(json.loads(line)))
            if (played.id, played.bots) != (game_id(number), names) or not played.versions:
                raise record.BadRecord(f"{game_id(number)} of {', '.join(names)} should be next")
        except (ValueError, RecursionError) as error:
            where = f"Game {number + 1} of {self._path}"
            raise Invalid(f"{where} is not as it was written: {error}. {_AFRESH}") from None
        self.versions.update(zip(names, played.versions, strict=True))
        return outcome_of_record(bots, played)


_WORDS = {
    "bots": "bots: {}",
    "players": "tables: of {} players",
    "seed": "boards, from the seed {}",
    "move_time_ms": "move times: {} ms",
    "bank_ms": "banks: {} ms",
    "tables": "tables, as with or without --gauntlet",
    "positions": "--positions",
    "sandbox_mb": "limits, as with or without --sandbox",
}


def _settings(series: Series) -> dict[str, Any]:
    """Return all that decides which games are played, but for the bots' code."""
    sandbox = series.specs[0].sandbox
    return {
        "bots": [spec.name for spec in series.specs],
        "players": series.stage.players,
        "tables": series.tables,
        "boards": series.stage.boards,
        "seed": series.seed,
        "move_time_ms": [series.move_time_of(bot) for bot in range(len(series.specs))],
        "bank_ms": series.bank_ms,
        "positions": _digest(series.positions) if series.positions else None,
        "sandbox_mb": sandbox.settings.bot_memory_mb if sandbox else None,
    }


def _digest(lines: Sequence[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16]


def _is_cut_off(line: bytes) -> bool:
    """Return whether a line is the file's end, or the start of a record that was being written."""
    start = b'{"id": "local-'
    return not line.endswith(b"\n") and len(line) < _LONGEST_LINE and start.startswith(line[:14])
