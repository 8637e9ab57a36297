"""`arena verify`."""

from pathlib import Path
from typing import Annotated

import typer

from arena.cli.options import Json
from arena.cli.output import print_json, progress_bar, say
from arena.common.errors import Invalid
from arena.common.text_files import json_values, read_text
from arena.rules import record
from arena.tournament.verify import TournamentVerifier

app = typer.Typer()


@app.command()
def verify(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="Game records, or - for standard input.")
    ],
    json: Json = False,
) -> None:
    """Replay game records. Of a full export, it checks the boards and standings too."""
    checker = _Checker()
    try:
        checker.read(file)
    except Invalid as error:
        if json:
            print_json({"ok": False, "games": checker.games, "error": str(error)})
        raise
    if json:
        proved = [
            {"id": p.tournament.id, "seed_hash": p.tournament.seed_hash} for p in checker.proofs
        ]
        print_json({"ok": True, "games": checker.games, "error": None, "tournaments": proved})
        return
    say("The game holds." if checker.games == 1 else f"All {checker.games:,} games hold.")
    for proof in checker.proofs:
        say(f"Tournament {proof.tournament.id}'s seats, boards and standings follow from its seed.")
        say(f"Compare with the hash published at its start: {proof.tournament.seed_hash}")
        if unplayed := ", ".join(f"{n} {kind}" for kind, n in proof.unplayed.items() if n):
            say(f"Taken as stated, having no record to replay: {unplayed}.")


class _Checker:
    def __init__(self) -> None:
        self.games = 0
        self.proofs: list[TournamentVerifier] = []
        self._open: TournamentVerifier | None = None

    def read(self, file: Path) -> None:
        text = read_text(file)
        total = text.count("\n")
        with progress_bar() as show:
            for line, value in json_values(text):
                show(line, total, "")
                try:
                    self._check(value)
                except record.BadRecord as error:
                    raise Invalid(f"{self._name(value, line)}: {error}.") from None
        if self._open:
            raise Invalid(f"{file} stops before the tournament's standings.")
        if not (self.games or self.proofs):
            raise Invalid(f"{file} holds no game records. `arena tournament export` writes them.")

    def _check(self, value: object) -> None:
        if not (isinstance(value, dict) and "kind" in value):
            record.verify(played := record.from_json(value))
            if self._open and isinstance(value, dict):
                self._open.add_record(value, played)
            self.games += 1
        elif value["kind"] == "tournament" and "seed_hash" in value:
            if self._open:
                raise record.BadRecord("the tournament before it has no standings")
            self._open = TournamentVerifier(value)
        elif self._open and value["kind"] == "standings":
            self._open.close(value)
            self.proofs.append(self._open)
            self._open = None
        elif self._open and value["kind"] in list(self._open.unplayed):
            self._open.add_unplayed(value)

    def _name(self, value: object, line: int) -> str:
        keys = value if isinstance(value, dict) else {}
        what = f"The {keys['kind']!s:.20} line" if "kind" in keys else f"Game {self.games + 1}"
        id = f"id {keys['id']!s:.40}, " if keys.get("id") else ""
        return f"{what} ({id}line {line})"
