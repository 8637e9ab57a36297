"""`arena game repro`, which gives a local bot the turns of a past game."""

import logging
import os
import sys
from bdb import BdbQuit
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer

from arena.cli.game.past_game import GameArgument, GameInFile, fetch
from arena.cli.local_bots import BotArgument, build
from arena.cli.options import Json, expand, flag
from arena.cli.output import print_json, print_table, say, warn
from arena.client.connection import Connection
from arena.common.errors import Invalid
from arena.common.profiles import is_house
from arena.common.settings import Millis
from arena.programs import python
from arena.programs.bot_argument import named_bot
from arena.programs.stdio import Decision
from arena.rules.drawing import draw
from arena.rules.notation import Action
from arena.rules.position import Position
from arena.rules.record import Record, positions
from arena.v1.game_pb2 import TimeControl
from arena.workshop.repro import Rerun, ask_function, ask_program
from arena.workshop.series import BotSpec


@dataclass(frozen=True, slots=True)
class _TimeOptions:
    move_time: Millis | None = flag(
        None, "The time that the bot is told it has. Default: the game's, or 1s."
    )


@expand
def repro(
    source: GameArgument,
    bot: BotArgument,
    time: _TimeOptions,
    connection: Connection,
    pick: GameInFile = None,
    ply: Annotated[
        int | None, typer.Option(min=1, help="Give it only this turn.", metavar="N")
    ] = None,
    seat: Annotated[
        str | None,
        typer.Option(
            "--seat", metavar="SEAT", help="A number from 0, or the name of the bot that sat there."
        ),
    ] = None,
    json: Json = False,
) -> None:
    """Give a local bot the turns of a past game. Shows where it now chooses differently.

    The clock is off. A .py file runs in this process, so breakpoint() works in it.
    """
    (played, control), found = fetch(source, pick, connection), named_bot(bot)
    if time.move_time or not control:
        control = TimeControl(move_time_ms=time.move_time or 1000)
    report = _set_output_aside()
    program = found.program
    if not found.file:
        build(program)
        ask, code = partial(ask_program, BotSpec(bot, program), warn), program.version
    else:
        found.enter()
        choose, code = python.load(found.file)
        ask = partial(ask_function, choose)
    logging.getLogger("fishbot").setLevel(logging.ERROR)
    history, rows = list(positions(played)), []
    folder = found.file.parent if found.file else program.folder
    for number in _seats(played, seat, ply, bot, program.label(code), folder):
        plies = [n for n, p in enumerate(played.plies, 1) if p.seat == number and ply in (None, n)]
        try:
            answers = ask(Rerun.of(played, control, number, plies))
        except BdbQuit:
            raise typer.Exit(1) from None
        rows += [_row(played, n, history[n - 1], a) for n, a in zip(plies, answers, strict=True)]
    rows.sort(key=lambda row: row["ply"])
    changed = [row for row in rows if row["differs"]]
    with report, redirect_stdout(report):
        if json:
            print_json({"id": played.id, "differences": len(changed), "turns": rows})
            return
        if ply:
            print(draw(history[ply - 1]), end="\n\n")
        if shown := [r for r in rows if ply or r["differs"] or r["then"].startswith("forfeit")]:
            notes = ["note"] if any(row["note"] for row in shown) else []
            print_table(shown, ["ply", "seat", "then", "now", *notes])
        names = " and ".join(dict.fromkeys(played.bots[row["seat"]] for row in rows)) or "that seat"
        say(f"{bot} chooses differently in {len(changed)} of {len(rows)} turns that {names} had.")


def _set_output_aside() -> TextIO:
    """Return standard output for the report alone, and send all other output to standard error."""
    report = os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding, errors="backslashreplace")
    os.dup2(2, 1)
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    return report


def _seats(
    played: Record, seat: str | None, ply: int | None, bot: str, version: str, folder: Path
) -> list[int]:
    """Return the seat that was asked for, or else those that the bot is likeliest to have had."""
    everyone = list(enumerate(played.bots))
    if ply and ply > len(played.plies):
        raise Invalid(f"The game has only {len(played.plies)} plies.")
    named = [n for n, _ in everyone if seat == str(n)] or [n for n, b in everyone if seat == b]
    if seat is not None and not named:
        known = ", ".join(f"{n} ({name})" for n, name in everyone)
        raise Invalid(f"The game has no seat {seat!r}. Its seats are {known}.")
    if ply:
        mover = played.plies[ply - 1].seat
        if named and mover not in named:
            raise Invalid(f"Ply {ply} was seat {mover}'s turn, not seat {named[0]}'s.")
        return [mover]
    return (
        named
        or [n for n, name in everyone if name in (bot, Path(bot).stem)]
        or [n for n, label in enumerate(played.versions) if label == version]
        or [n for n, name in everyone if Path(name).name == folder.name]
        or [n for n, name in everyone if not is_house(name)]
        or [n for n, _ in everyone]
    )


def _row(played: Record, number: int, position: Position, answer: Decision) -> dict[str, Any]:
    ply, (action, note) = played.plies[number - 1], answer
    now = "no action" if action is None else str(Action(action))
    legal = action in position.legal_actions
    return {
        "ply": number,
        "seat": ply.seat,
        "then": f"forfeit ({ply.forfeit})" if ply.action is None else str(ply.action),
        "now": now if legal or action is None else f"{now} (illegal)",
        "differs": action != ply.action if legal else ply.forfeit != "illegal",
        "note": note,
    }
