"""`arena game review`, which prints the mistakes that the solver finds in a past game."""

from typing import Annotated

import typer

from arena.cli.game.past_game import GameArgument, GameInFile, fetch
from arena.cli.options import Json, expand
from arena.cli.output import print_json, print_table, progress_bar, say
from arena.client.connection import Connection
from arena.client.reviews import review_json
from arena.review.own_ice import BUDGET, Mistake, Unsolved, review_own_ice


@expand
def review(
    source: GameArgument,
    connection: Connection,
    pick: GameInFile = None,
    budget: Annotated[
        int, typer.Option(min=1, help="Positions that the solver may try for a move.", metavar="N")
    ] = BUDGET,
    json: Json = False,
) -> None:
    """Find the moves that gave up fish on a player's own ice."""
    played, _ = fetch(source, pick, connection)
    with progress_bar() as show:
        show(None, None, "Solving")
        found = review_own_ice(played, budget)
    shown = review_json(played, found)
    if json:
        print_json(shown)
        return
    remarks: list[Mistake | Unsolved] = [*found.mistakes, *found.unsolved]
    for seat in shown["seats"]:
        say(f"{seat['bot']}: {seat['fish']} fish, rank {seat['rank']}, gave up {seat['gave_up']}")
        for remark in sorted(remarks, key=lambda remark: remark.ply):
            if remark.seat == seat["seat"]:
                say(f"  {remark.sentence}")
    say()
    rows = [
        {
            **region,
            "alone_after_ply": region["ply"],
            "bot": played.bots[region["seat"]],
            "at": region["cells"][0],
            "floes": len(region["cells"]),
            "possible": "too large" if region["possible"] is None else region["possible"],
        }
        for region in shown["regions"]
    ]
    columns = "alone_after_ply", "bot", "at", "floes", "fish", "possible", "taken"
    print_table(rows, columns, "No ice was ever one player's alone.")
