"""Times the pages of an arena with 500 bots and 200,000 games, alone and with 200 viewers."""

import asyncio
import random
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from statistics import median, quantiles
from urllib.parse import urlsplit

import psutil

from arena.referee.game import RefereedGame
from arena.rules.board import deal
from arena.store import games, keys, tournaments
from arena.store.database import Database
from arena.v1.games_pb2 import Game, ListGamesRequest, ListRunningGamesRequest
from arena.v1.tournaments_pb2 import Tournament
from benchmarks.figure import Figure
from tests.rig import wait_for
from tests.rig.arena import Arena
from tests.rig.crowd import crowd
from tests.rig.outside_redis import OutsideRedis
from tests.rig.web import Web

BOTS = [f"bot{n}" for n in range(500)]
GAMES, VIEWERS, SECONDS = 200_000, 200, 20
_STALE = 1.6  # seconds after which no page is shared any more


def pages(folder: Path, rounds: int) -> Iterator[Figure]:
    """Yield the time to serve each page uncached, and then the figures for many viewers at once."""
    with ExitStack() as stack:
        redis = stack.enter_context(OutsideRedis(folder / "redis"))
        arena = stack.enter_context(Arena(folder, "--no-house-bots", f"--redis={redis.url}"))
        tokens = {bot: arena.register(bot) for bot in BOTS}
        id = arena.create(BOTS, patience_ms=3_600_000)
        asyncio.run(_fill(redis.url, arena.tournament(id)))
        wait_for(lambda: arena.tournament(id).games_done == GAMES, 600, every=1)
        arena.cancel(id)
        web = stack.enter_context(Web(arena))
        [game] = arena.call("games", "ListGames", ListGamesRequest(page_size=1)).games
        paths = [
            *("/", "/?page=10", "/bots", "/bots/bot7", "/tournaments", f"/tournaments/{id}"),
            *("/games", f"/games?tournament={id}&bot=bot7&opponent=bot8", f"/games/{game.id}"),
            "/throughput",
        ]
        for path in paths:
            ms = median(_fresh_ms(web, path) for _ in range(rounds))
            yield Figure(f"Page {path.replace(game.id, 'ID')}", f"{ms:.0f} ms", "200 ms", ms < 200)

        stack.enter_context(crowd(arena.address, dict(list(tokens.items())[:200]), think_ms=500))
        wait_for(lambda: arena.metrics()["arena_bots_connected"] == 200)
        paths.append(f"/tournaments/{arena.create(BOTS[:200], move_ms=1000)}")
        wait_for(lambda: arena.metrics()["arena_games_running"] == 100)
        yield _watched(arena, web, paths)


def _fresh_ms(web: Web, path: str) -> float:
    time.sleep(_STALE)
    started = time.monotonic()
    assert web.get(path).status == 200
    return 1000 * (time.monotonic() - started)


def _watched(arena: Arena, web: Web, paths: list[str]) -> Figure:
    """Measure under load: half of the viewers share ten live games, and half the other pages."""
    running = arena.call("games", "ListRunningGames", ListRunningGamesRequest(page_size=10)).games
    visits = [(f"/games/{running[n % 10].id}", 0.5) for n in range(VIEWERS // 2)]
    visits += [(paths[n % len(paths)], 1.5) for n in range(VIEWERS // 2)]

    async def everyone() -> list[float]:
        viewers = await asyncio.gather(*(_view(web.url, path, pause) for path, pause in visits))
        return [ms for viewer in viewers for ms in viewer]

    shares = [_cpu_share(process.pid) for process in (arena.process, web.process)]
    times = asyncio.run(everyone())
    server, pages = (share() for share in shares)
    forfeits = arena.forfeits(arena.metrics())
    return Figure(
        f"{VIEWERS} viewers beside 100 games",
        f"{forfeits} forfeits, {len(times) / SECONDS:.0f} pages a second, "
        f"median {median(times):.0f} ms, p99 {quantiles(times, n=100)[-1]:.0f} ms, "
        f"server {server:.0%} and pages {pages:.0%} of a core",
        "0 forfeits",
        not forfeits,
    )


async def _view(url: str, path: str, pause: float) -> list[float]:
    """Ask for a page again and again, as a browser does, and give the times in milliseconds."""
    times, address, until = [], urlsplit(url), time.monotonic() + SECONDS
    await asyncio.sleep(random.uniform(0, pause))
    reader, writer = await asyncio.open_connection(address.hostname, address.port)
    while (started := time.monotonic()) < until:
        writer.write(f"GET {path} HTTP/1.1\r\nhost: x\r\naccept-encoding: gzip\r\n\r\n".encode())
        head = await reader.readuntil(b"\r\n\r\n")
        assert head.startswith(b"HTTP/1.1 200"), head
        await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
        times.append(1000 * (time.monotonic() - started))
        await asyncio.sleep(pause)
    writer.close()
    return times


def _cpu_share(pid: int) -> Callable[[], float]:
    process = psutil.Process(pid)
    process.cpu_percent()
    return lambda: process.cpu_percent() / 100


async def _fill(url: str, tournament: Tournament) -> None:
    """Store the tournament's first games without bots, as copies of a hundred random games."""
    db = Database(url)
    db.epoch = int(await db.read("HGET", keys.META, "epoch"))
    [stage] = await tournaments.stages(db, tournament)
    samples = [_random_game(tournament) for _ in range(100)]
    for start in range(0, GAMES, 500):
        batch = []
        for number in range(start, start + 500):
            bots = [tournament.bots[entrant] for entrant in stage.seats(number)]
            batch.append(game := Game())
            game.CopyFrom(random.choice(samples))
            game.id, game.number, game.bots[:] = f"stored{number}", number, bots
        assert all(await games.commit(db, batch))
    await db.close()


def _random_game(tournament: Tournament) -> Game:
    game = Game(
        tournament_id=tournament.id,
        bots=["", ""],
        versions=["1", "1"],
        time_control=tournament.time_control,
    )
    refereed = RefereedGame(game, deal(0, 0), 0)
    while not refereed.is_over:
        action = random.choice(refereed.position.legal_actions)
        refereed.answer(action, charged_ms=random.randrange(900))
    game.end_time.GetCurrentTime()
    return game
