"""An `arena serve` process, and a client for it."""

import io
import signal
import subprocess
import sys
import threading
import urllib.request
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

import psutil
from prometheus_client.parser import text_string_to_metric_families

from arena.client.calls import Client
from arena.common.errors import Unavailable
from arena.system.children import clean_environment, spawn
from arena.system.data_folder import DataFolder
from arena.v1 import (
    arena_pb2,
    bots_pb2,
    games_pb2,
    ladder_pb2,
    ratings_pb2,
    runners_pb2,
    submissions_pb2,
)
from arena.v1 import tournaments_pb2 as pb
from arena.v1.game_pb2 import TimeControl
from fishbot.channel import Target
from tests.rig import LOOPBACK, Host, free_port, wait_for

_PATIENCE = 120  # seconds for a start, a backup or a restore


class Arena:
    """A real server, run for the length of a `with` block, with shortcuts for the admin's calls.

    The server keeps its ports and its data over restarts. It has a runner and pages only if `flags`
    ask for them. It is the one that is installed for `python`.
    """

    def __init__(
        self,
        folder: Path,
        *flags: str,
        env: Mapping[str, str] | None = None,
        host: Host = LOOPBACK,
        python: Path = Path(sys.executable),
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.data, self.log_file = folder / "data", folder / "log"
        self.port, self.metrics_port, self.http_port = free_port(), free_port(), free_port()
        self.host, self.address = host, f"{host.ip}:{self.port}"
        self.flags, self._env = list(flags), clean_environment() | dict(env or {})
        self._serve = str(python), "-P", "-m", "arena", "serve"

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.kill()

    def launch(self) -> None:
        """Start the server's process, without waiting for it to be ready."""
        ports = f"--port={self.port}", f"--metrics-port={self.metrics_port}"
        bare = f"--data={self.data}", f"--http-port={self.http_port}", "--no-runner", "--no-web"
        command = self.host.command([*self._serve, *ports, *bare, *self.flags])
        with self.log_file.open("ab") as log:
            self.process = spawn(command, env=self._env, stdout=subprocess.PIPE, stderr=log)

    def start(self) -> Self:
        """Start the server, and return the arena once it is ready."""
        self.launch()
        self.await_ready()
        return self

    def stand_by(self) -> Self:
        """Start the server beside an active one, and return the arena once it stands by."""
        self.log_file.touch()
        before = self.log().count("stands by")
        self.launch()
        wait_for(lambda: self.log().count("stands by") > before)
        return self

    def await_ready(self) -> None:
        """Wait until the server says that it is ready, or raise RuntimeError with its log."""
        watchdog = threading.Timer(_PATIENCE, self.process.kill)
        watchdog.start()
        try:
            if not (self.process.stdout and b"ready" in self.process.stdout.readline()):
                raise RuntimeError(f"The arena did not start:\n{self.log()[-10_000:]}")
        finally:
            watchdog.cancel()

    def stop(self, number: int = signal.SIGTERM) -> int:
        """Send the server a signal, wait for it to end, and return its exit status."""
        self.process.send_signal(number)
        self.process.communicate(timeout=60)
        return self.process.returncode

    def kill(self) -> None:
        """End the server with SIGKILL, as in a crash, unless it has been stopped already."""
        if self.process.returncode is None:
            self.stop(signal.SIGKILL)

    def log(self) -> str:
        """Return all that the server has logged, over all its restarts."""
        return self.log_file.read_text()

    def children(self) -> list[psutil.Process]:
        """Return every process that descends from the server, such as its Redis and house bots."""
        return psutil.Process(self.process.pid).children(recursive=True)

    def child(self, word: str) -> psutil.Process:
        """Wait for a child of the server whose command line has this word, and return it."""

        def find() -> psutil.Process | None:
            for child in psutil.Process(self.process.pid).children():
                with suppress(psutil.Error):
                    if (
                        word in (line := " ".join(child.cmdline()))
                        and "die_with_parent" not in line
                    ):
                        return child
            return None

        return wait_for(find)

    @property
    def admin_token(self) -> str:
        """Return the admin's token from the data folder, or "" if there is none yet."""
        return DataFolder(self.data).admin_token() or ""

    def client(self, token: str = "") -> Client:
        """Return a client, by default the admin's, on a channel that has seen no restart."""
        endpoint = DataFolder(self.data).endpoint()
        target = Target(f"unix:{endpoint.socket}" if endpoint else self.address)
        return Client(target, token or self.admin_token)

    def call(self, service: str, method: str, request: Any) -> Any:
        """Make one call as the admin and return its response. `service` is a name like "games"."""
        with self.client() as client:
            return client.call(getattr(getattr(client, service), method), request)

    def _all(self, service: str, method: str, request: Any) -> list[Any]:
        with self.client() as client:
            pages = client.pages(getattr(getattr(client, service), method), request)
            return [item for page in pages for item in getattr(page, service)]

    def register(self, name: str) -> str:
        """Register a bot and return its token."""
        return str(self.call("bots", "RegisterBot", bots_pb2.RegisterBotRequest(name=name)).token)

    def bots(self) -> list[bots_pb2.Bot]:
        """Return the bots from all pages of ListBots."""
        return self._all("bots", "ListBots", bots_pb2.ListBotsRequest())

    def submissions(self, bot: str) -> list[submissions_pb2.Submission]:
        """Return a bot's submissions, newest first and without their reports."""
        request = submissions_pb2.ListSubmissionsRequest(bot=bot)
        return self._all("submissions", "ListSubmissions", request)

    def runners(self) -> list[runners_pb2.Runner]:
        """Return the runners that are connected."""
        return self._all("runners", "ListRunners", runners_pb2.ListRunnersRequest())

    def create(
        self,
        bots: Sequence[str],
        move_ms: int = 10_000,
        bank_ms: int = 0,
        request_id: str = "",
        **more: Any,
    ) -> str:
        """Create a tournament, by default of one board, and return its id.

        `more` sets further fields of the Tournament message.
        """
        control = TimeControl(move_time_ms=move_ms, bank_ms=bank_ms)
        requested = pb.Tournament(bots=bots, time_control=control, **{"boards": 1, **more})
        request = pb.CreateTournamentRequest(tournament=requested, request_id=request_id)
        return str(self.call("tournaments", "CreateTournament", request).tournament.id)

    def tournament(self, id: str) -> pb.Tournament:
        """Return a tournament as it stands now, with its standings."""
        with self.client() as client:
            request = pb.GetTournamentRequest(id=id)
            return client.call(client.tournaments.GetTournament, request).tournament

    def tournaments(self, unfinished: bool = False) -> list[pb.Tournament]:
        """Return all tournaments or the unfinished ones, newest first and without standings."""
        request = pb.ListTournamentsRequest(unfinished=unfinished)
        return self._all("tournaments", "ListTournaments", request)

    def cancel(self, id: str) -> None:
        """Cancel a tournament as the admin, which aborts its running games."""
        self.call("tournaments", "CancelTournament", pb.CancelTournamentRequest(id=id))

    def finished(self, id: str) -> pb.Tournament | None:
        """Return the tournament if it has finished, or None if not or if the server is away."""
        with suppress(Unavailable):
            if (tournament := self.tournament(id)).state == pb.TOURNAMENT_STATE_FINISHED:
                return tournament
        return None

    def finish(self, id: str, seconds: float = 120) -> pb.Tournament:
        """Wait for a tournament to finish, and return it. Raises TimeoutError after `seconds`."""
        return wait_for(lambda: self.finished(id), seconds, every=0.05)

    def games(self, id: str = "") -> list[games_pb2.Game]:
        """Return the stored games of one tournament or of all, oldest first, with replays."""
        request = games_pb2.ListGamesRequest(tournament_id=id, oldest_first=True, with_replays=True)
        return self._all("games", "ListGames", request)

    def ratings(self, players: int = 2) -> dict[str, ratings_pb2.Rating]:
        """Return the leaderboard for tables of this size, as each bot's rating by its name."""
        request = ratings_pb2.ListRatingsRequest(players=players)
        return {rating.bot: rating for rating in self._all("ratings", "ListRatings", request)}

    def version_ratings(self, players: int) -> dict[tuple[str, str], ratings_pb2.Rating]:
        """Return the rating of every version at tables of this size, by its bot and its label."""
        request = ratings_pb2.ListRatingsRequest(players=players, all_versions=True)
        return {(r.bot, r.version): r for r in self._all("ratings", "ListRatings", request)}

    def ladders(self) -> list[ladder_pb2.Ladder]:
        """Return the ladders that have been started."""
        return list(self.call("ladder", "ListLadders", ladder_pb2.ListLaddersRequest()).ladders)

    def start_ladder(self, **options: Any) -> None:
        """Start a ladder with these fields."""
        request = ladder_pb2.StartLadderRequest(ladder=ladder_pb2.Ladder(**options))
        self.call("ladder", "StartLadder", request)

    def backup(self) -> bytes:
        """Return a backup of the arena, as `restore` takes it."""
        with self.client() as client, client.translating():
            pieces = client.arena.Backup(arena_pb2.BackupRequest(), _PATIENCE, client.metadata)
            return b"".join(piece.data for piece in pieces)

    def restore(self, backup: bytes) -> arena_pb2.RestoreResponse:
        """Fill this empty arena from a backup, and return how many things of each kind it held."""
        pieces = iter(partial(io.BytesIO(backup).read, 2**18), b"")
        requests = (arena_pb2.RestoreRequest(data=piece) for piece in pieces)
        with self.client() as client, client.translating():
            return client.arena.Restore(requests, _PATIENCE, client.metadata)

    def metrics(self) -> dict[str, float]:
        """Return every Prometheus sample, named like `arena_forfeits_total{reason=timeout}`."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://127.0.0.1:{self.metrics_port}/metrics", timeout=60) as response:
            families = text_string_to_metric_families(response.read().decode())
        samples = {}
        for sample in (sample for family in families for sample in family.samples):
            labels = ",".join(f"{key}={value}" for key, value in sorted(sample.labels.items()))
            samples[sample.name + (f"{{{labels}}}" if labels else "")] = sample.value
        return samples

    @staticmethod
    def forfeits(metrics: Mapping[str, float]) -> int:
        """Return the number of forfeits of all kinds in a result of `metrics`."""
        return int(sum(n for name, n in metrics.items() if name.startswith("arena_forfeits_total")))

    def megabytes(self) -> float:
        """Return the resident memory of the server's own process, without its children."""
        return psutil.Process(self.process.pid).memory_info().rss / 1e6
