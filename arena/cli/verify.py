"""`arena verify`, which checks a file of game records or a tournament's full export."""

from pathlib import Path
from typing import Annotated

import typer

from arena.cli.options import Json
from arena.cli.output import print_json, progress_bar, say
from arena.common.errors import Invalid
from arena.common.text_files import read_text
from arena.tournament.verify import ExportVerifier


def verify(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="Game records, or - for standard input.")
    ],
    json: Json = False,
) -> None:
    """Replay game records. Of a full export, it checks the boards and standings too."""
    verifier = ExportVerifier()
    try:
        text = read_text(file)
        total = text.count("\n")
        with progress_bar() as show:
            verifier.check(text, str(file), lambda line: show(line, total, ""))
    except Invalid as error:
        if json:
            print_json({"ok": False, "games": verifier.games, "error": str(error)})
        raise
    if json:
        verified = [
            {
                "id": each.tournament.id,
                "seed_hash": each.tournament.seed_hash,
                "disqualified_bots": dict(each.tournament.disqualified_bots),
            }
            for each in verifier.tournaments
        ]
        print_json({"ok": True, "games": verifier.games, "error": None, "tournaments": verified})
        return
    say("The game holds." if verifier.games == 1 else f"All {verifier.games:,} games hold.")
    for each in verifier.tournaments:
        say(f"Tournament {each.tournament.id}'s seats, boards and standings follow from its seed.")
        say(f"Compare with the hash published at its start: {each.tournament.seed_hash}")
        for bot, reason in sorted(each.tournament.disqualified_bots.items()):
            say(f"Taken as stated: {bot} is disqualified: {reason}")
        struck = {bot for stage in each.tournament.struck_games for bot in stage.bots}
        for bot in sorted(struck - set(each.tournament.disqualified_bots)):
            say(f"Taken as stated: {bot} was disqualified for a part of it.")
        if unplayed := ", ".join(f"{n} {kind}" for kind, n in each.unplayed.items() if n):
            say(f"Taken as stated, having no record to replay: {unplayed}.")
