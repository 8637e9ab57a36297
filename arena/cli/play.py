"""`arena play`, which plays a match or a tournament between local bots."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import typer

from arena.cli.local_bots import BOT_HELP
from arena.cli.local_games import INTERRUPTED, LocalGameOptions
from arena.cli.options import Json, UsageError, expand
from arena.cli.output import print_json, print_table, say, warn
from arena.common.text import duration
from arena.competition.pairing import Table, round_robin
from arena.rules import record
from arena.rules.drawing import draw
from arena.rules.position import PENGUINS
from arena.workshop.ranking import Ranking
from arena.workshop.series import HUMAN, Played, Series

MOST_BOTS = 100

_WIDEST_CROSS_TABLE = 16  # bots
_HELP = f"{BOT_HELP} Name {HUMAN} to play yourself, in the browser."

Row = dict[str, Any]


@expand
def play(
    bots: Annotated[list[str], typer.Argument(metavar="BOT BOT…", help=_HELP)],
    options: LocalGameOptions,
    boards: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=10**9,
            help="Boards for each table to play, in every seat order. Default: 10.",
            metavar="N",
        ),
    ] = None,
    players: Annotated[
        int | None,
        typer.Option(
            min=2,
            max=4,
            help="Bots in a game. More bots play a round robin. Default: all if they fit, else 2.",
            metavar="N",
        ),
    ] = None,
    gauntlet: Annotated[
        bool, typer.Option("--gauntlet", help="Play only the first bot against the others.")
    ] = False,
    drawn: Annotated[bool, typer.Option("--draw", help="Draw the first game, ply by ply.")] = False,
    json: Json = False,
) -> None:
    """Play bots against each other on this machine, and rank them. It needs no server."""
    if HUMAN in bots:
        from arena.cli.play_human import play_human  # other games need no web server

        for_series = {"boards": boards, "players": players, "gauntlet": gauntlet, "draw": drawn}
        for_series |= {"json": json, "jobs": options.jobs, "resume": options.resume}
        if given := [f"--{name}" for name, value in for_series.items() if value]:
            raise UsageError(
                f"{given[0]} does not go with {HUMAN}, who plays one game at a time in the "
                f"browser. Write ./{HUMAN} for a file of that name."
            )
        return play_human(bots, options)
    if not 2 <= len(bots) <= MOST_BOTS:
        hint = " Try house-greedy as one." * (len(bots) < 2)
        raise UsageError(f"Name 2 to {MOST_BOTS} bots, not {len(bots)}.{hint}")
    players = players or (len(bots) if len(bots) in PENGUINS and not gauntlet else 2)
    if players > len(bots):
        raise UsageError(f"--players {players} needs as many bots. You can name one twice.")
    if drawn and json:
        raise UsageError("--draw does not go with --json.")
    series = options.series(bots, _tables(len(bots), players, gauntlet), boards)
    if boards and boards > series.stage.boards:
        warn(f"{options.positions} has only {series.stage.boards:,} different positions to play.")
    ranking, first = Ranking(series), list[Played]()
    finished = options.play(series, ranking, first.append)
    if not ranking.games:
        raise typer.Exit(INTERRUPTED)
    rows = ranking.as_json()
    if json:
        print_json({"games": ranking.games, "seed": series.seed, "players": players, "bots": rows})
    else:
        if drawn and first:
            _draw(series.record_of(first[0].game))
        boards_from = f"from {options.positions}" if options.positions else f"seed {series.seed}"
        say(f"{ranking.games:,} games at {_times(series)}, {boards_from}")
        rows.sort(key=lambda row: row["rank"])
        _print_ranking(rows)
        if 2 < len(rows) <= _WIDEST_CROSS_TABLE:
            _print_cross_table(rows)
        elif len(rows) > 2:
            say("A cross-table would be too wide. --json has each pair's results.")
    raise typer.Exit(0 if finished else INTERRUPTED)


def _tables(bots: int, players: int, gauntlet: bool) -> Iterable[Table]:
    if not gauntlet:
        return round_robin(bots, players)
    others = round_robin(bots - 1, players - 1) if players > 2 else zip(range(bots - 1))
    return ((0, *(1 + other for other in table)) for table in others)


def _times(series: Series) -> str:
    own = [f"{duration(ms)} for {series.specs[bot].name}" for bot, ms in series.move_times.items()]
    return f"{duration(series.move_ms)} a move" + f" ({', '.join(own)})" * bool(own)


def _print_ranking(rows: Sequence[Row]) -> None:
    def shown(row: Row) -> Row:
        return row | {
            "score": f"{row['score']:.1%}" if row["games"] else "no games",
            "95% interval": f"{row['low']:.1%} to {row['high']:.1%}",
            "elo": f"{row['elo']:.0f} ± {row['error']:.0f}",
        }

    games = ["games"] if len({row["games"] for row in rows}) > 1 else []
    columns = ["bot", "score", "95% interval", "elo", *games, "fish", "forfeits", "slowest_ms"]
    print_table(list(map(shown, rows)), columns)


def _print_cross_table(rows: Sequence[Row]) -> None:
    def share(row: Row, other: Row) -> str:
        if not (met := row["against"].get(other["bot"])):
            return "-"
        return f"{(met['wins'] + met['draws'] / 2) / sum(met.values()):.0%}"

    numbered = {str(place): row for place, row in enumerate(rows, 1)}
    table = [
        {"#": place, "bot": row["bot"], **{n: share(row, other) for n, other in numbered.items()}}
        for place, row in numbered.items()
    ]
    say()
    say("Each bot's score against the others, by their numbers")
    print_table(table, table[0])


def _draw(played: record.Record) -> None:
    _, *positions = record.positions(played)
    for number, (ply, position) in enumerate(zip(played.plies, positions, strict=True), 1):
        what = f"forfeits ({ply.forfeit})" if ply.action is None else f"plays {ply.action}"
        say(f"Ply {number}: {played.bots[ply.seat]} {what}")
        print(draw(position), end="\n\n")
