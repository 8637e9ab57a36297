"""The files that visitors can download, which are sent while they are being made."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from starlette.responses import Response, StreamingResponse

from arena.client import exports
from arena.client.calls import Client
from arena.client.games import get_game
from arena.client.tournaments import get_tournament, tournament_json
from arena.common.errors import NotFound
from arena.common.records import record_of
from arena.rules import record
from arena.web.channel import SharedChannel
from arena.web.turns import Turns
from arena.web.visitor import Visitor

FileBuilder = Callable[[Client, str, str], tuple[str, Iterable[str]]]
"""Takes the id and the file's name in the address. Returns a name to save under, and the lines."""

_TYPES = {"csv": "text/csv", "json": "application/json", "jsonl": "application/jsonl"}
_TABLES = {f"{table}.csv": table for table in exports.CsvTable}
_LINES = 100


def tournament_file(client: Client, id: str, file: str) -> tuple[str, Iterable[str]]:
    """Return the name to save a tournament's file under and its lines, or raise NotFound."""
    tournament = get_tournament(client, id)
    name = f"tournament-{tournament.id}-{file}"
    match file:
        case "standings.json":
            return name, [json.dumps(tournament_json(tournament), indent=2)]
        case "games.jsonl":
            return name, exports.json_lines(exports.records(client, id))
        case "full.jsonl":
            return name, exports.json_lines(exports.full(client, tournament))
        case _ if file in _TABLES:
            return name, exports.table(client, tournament, _TABLES[file])
    raise NotFound("A tournament has no such file. Its page lists those that it has.")


def game_file(client: Client, id: str, file: str) -> tuple[str, Iterable[str]]:
    """Return the name to save a game's record under and its lines, or raise NotFound."""
    if file != "record.json":
        raise NotFound("A game's only file is `record.json`.")
    game = get_game(client, id)
    return f"game-{game.id}.json", exports.json_lines([record.to_json(record_of(game))])


class Downloads:
    """Streams files. All share one thread, so that many cost the server no more than one."""

    def __init__(self, channel: SharedChannel) -> None:
        self._channel, self._thread = channel, ThreadPoolExecutor(1)
        self._turns = Turns(4, 8)

    async def response(
        self, make: FileBuilder, address: str, reader: Visitor, id: str, file: str
    ) -> Response:
        """Return a response that streams the file from `make`, which calls as `reader`.

        `make` is called before the response starts, so that its errors become error pages.
        """

        def parts() -> Generator[str, None, None]:
            with self._channel.client(reader.token, reader) as client:
                name, lines = make(client, id, file)
                yield name
                rest = iter(lines)
                while chunk := "".join(islice(rest, _LINES)):
                    yield chunk

        async def chunks(coming: Generator[str, None, None]) -> AsyncIterator[str]:
            loop = asyncio.get_running_loop()
            async with self._turns.of(address):
                while chunk := await loop.run_in_executor(self._thread, next, coming, ""):
                    yield chunk

        name = await anext(body := chunks(parts()))
        headers = {"content-disposition": f'attachment; filename="{name}"'}
        return StreamingResponse(body, headers=headers, media_type=_TYPES[name.rpartition(".")[2]])
