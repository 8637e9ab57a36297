"""`arena play` with a person at the table, who plays in the browser."""

import asyncio
import json
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TextIO

from arena.cli.browser import loopback_listener, open_page
from arena.cli.local_games import LocalGameOptions, distinct_names
from arena.cli.options import UsageError
from arena.cli.output import say, warn
from arena.common.records import record_of
from arena.rules import record
from arena.rules.position import PENGUINS
from arena.v1.games_pb2 import Game
from arena.web.filters import outcome
from arena.web.play.local_site import serve_match
from arena.workshop.human_match import HumanMatch
from arena.workshop.series import HUMAN


def play_human(players: Sequence[str], options: LocalGameOptions) -> None:
    """Seat the person and the bots in this order, and serve their games until Ctrl-C."""
    bots = [name for name in players if name != HUMAN]
    if len(players) - len(bots) > 1:
        raise UsageError(f"One person can play. Write ./{HUMAN} for a file of that name.")
    if len(players) not in PENGUINS:
        raise UsageError(f"A person plays one to three bots, as in `{HUMAN} house-greedy`.")
    names = [name for name in distinct_names(players) if name != HUMAN]
    series = options.series(bots, [tuple(range(len(players)))], None, names)
    with ExitStack() as stack:
        export = stack.enter_context(options.export.open("a")) if options.export else None

        def log(bot: str, line: str) -> None:
            if options.verbose:
                warn(f"{bot}: {line}")

        match = HumanMatch(series, players.index(HUMAN), log, _Results(export).add)
        listener = stack.enter_context(loopback_listener())

        async def serve() -> None:
            async with match:
                await serve_match(match, listener, partial(open_page, listener))

        asyncio.run(serve())


class _Results:
    """Prints each finished game and exports it. The file keeps what it held until the first."""

    def __init__(self, export: TextIO | None) -> None:
        self._export, self._is_first = export, True

    def add(self, game: Game, causes: Mapping[int, str]) -> None:
        fish = (f"{bot} {each.fish}" for bot, each in zip(game.bots, game.results, strict=True))
        if self._export:
            self._write(self._export, game)
        for seat, cause in causes.items():
            warn(f"{game.bots[seat]} forfeited. {game.results[seat].explanation}\n{cause}".strip())
        say(f"Game {game.id}: {outcome(game)} ({', '.join(fish)}).")
        sys.stdout.flush()

    def _write(self, file: TextIO, game: Game) -> None:
        try:
            if self._is_first and Path(file.name).is_file():
                file.truncate(0)
            self._is_first = False
            print(json.dumps(record.to_json(record_of(game))), file=file, flush=True)
        except OSError as error:
            warn(f"The game is not in {file.name}: {error.strerror}. Download it from its replay.")
