"""An `arena serve` process, and a client for it."""

import signal
import subprocess
import urllib.request
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import psutil
from prometheus_client.parser import text_string_to_metric_families

from arena.client.calls import Client
from arena.common.errors import Unavailable
from arena.system.children import clean_environment, python, spawn
from arena.system.data_folder import DataFolder
from arena.v1 import bots_pb2, games_pb2, ratings_pb2
from arena.v1 import tournaments_pb2 as pb
from arena.v1.game_pb2 import TimeControl
from fishbot.channel import Target
from tests.rig import LOOPBACK, Host, free_port, wait_for


class Arena:
    """It keeps its ports and its data over restarts. It has a runner and pages only if asked."""

    def __init__(
        self, folder: Path, *flags: str, env: Mapping[str, str] | None = None, host: Host = LOOPBACK
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.data, self.log_file = folder / "data", folder / "log"
        self.port, self.metrics_port, self.http_port = free_port(), free_port(), free_port()
        self.host, self.address = host, f"{host.ip}:{self.port}"
        self.flags, self._env = list(flags), clean_environment() | dict(env or {})

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.kill()

    def launch(self) -> None:
        ports = f"--port={self.port}", f"--metrics-port={self.metrics_port}"
        bare = f"--http-port={self.http_port}", "--no-runner", "--no-web"
        command = python("arena", "serve", f"--data={self.data}", *ports, *bare, *self.flags)
        command = self.host.command(command)
        with self.log_file.open("ab") as log:
            self.process = spawn(command, env=self._env, stdout=subprocess.PIPE, stderr=log)

    def start(self) -> Self:
        self.launch()
        self.await_ready()
        return self

    def stand_by(self) -> Self:
        """Start it beside an active server."""
        self.log_file.touch()
        before = self.log().count("stands by")
        self.launch()
        wait_for(lambda: self.log().count("stands by") > before)
        return self

    def await_ready(self) -> None:
        if not (self.process.stdout and b"ready" in self.process.stdout.readline()):
            raise RuntimeError(f"The arena did not start:\n{self.log()}")

    def stop(self, number: int = signal.SIGTERM) -> int:
        self.process.send_signal(number)
        self.process.communicate(timeout=60)
        return self.process.returncode

    def kill(self) -> None:
        if self.process.returncode is None:
            self.stop(signal.SIGKILL)

    def log(self) -> str:
        return self.log_file.read_text()

    def children(self) -> list[psutil.Process]:
        return psutil.Process(self.process.pid).children(recursive=True)

    def child(self, word: str) -> psutil.Process:
        """The child whose command line has this word, once there is one."""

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
        return DataFolder(self.data).admin_token() or ""

    def client(self) -> Client:
        """The admin's, on a new channel that knows nothing of earlier restarts."""
        endpoint = DataFolder(self.data).endpoint()
        target = Target(f"unix:{endpoint.socket}" if endpoint else self.address)
        return Client(target, self.admin_token)

    def call(self, service: str, method: str, request: Any) -> Any:
        with self.client() as client:
            return client.call(getattr(getattr(client, service), method), request)

    def _all(self, service: str, method: str, request: Any) -> list[Any]:
        with self.client() as client:
            pages = client.pages(getattr(getattr(client, service), method), request)
            return [item for page in pages for item in getattr(page, service)]

    def register(self, name: str) -> str:
        return str(self.call("bots", "RegisterBot", bots_pb2.RegisterBotRequest(name=name)).token)

    def bots(self) -> list[bots_pb2.Bot]:
        return self._all("bots", "ListBots", bots_pb2.ListBotsRequest())

    def create(
        self,
        bots: Sequence[str],
        move_ms: int = 10_000,
        bank_ms: int = 0,
        request_id: str = "",
        **more: Any,
    ) -> str:
        control = TimeControl(move_time_ms=move_ms, bank_ms=bank_ms)
        requested = pb.Tournament(bots=bots, time_control=control, **{"boards": 1, **more})
        request = pb.CreateTournamentRequest(tournament=requested, request_id=request_id)
        return str(self.call("tournaments", "CreateTournament", request).tournament.id)

    def tournament(self, id: str) -> pb.Tournament:
        with self.client() as client:
            request = pb.GetTournamentRequest(id=id)
            return client.call(client.tournaments.GetTournament, request).tournament

    def cancel(self, id: str) -> None:
        self.call("tournaments", "CancelTournament", pb.CancelTournamentRequest(id=id))

    def finished(self, id: str) -> pb.Tournament | None:
        with suppress(Unavailable):
            if (tournament := self.tournament(id)).state == pb.TOURNAMENT_STATE_FINISHED:
                return tournament
        return None

    def finish(self, id: str, seconds: float = 120) -> pb.Tournament:
        return wait_for(lambda: self.finished(id), seconds, every=0.05)

    def games(self, id: str = "") -> list[games_pb2.Game]:
        request = games_pb2.ListGamesRequest(tournament_id=id, oldest_first=True, with_replays=True)
        return self._all("games", "ListGames", request)

    def ratings(self, players: int = 2) -> dict[str, ratings_pb2.Rating]:
        request = ratings_pb2.ListRatingsRequest(players=players)
        return {rating.bot: rating for rating in self._all("ratings", "ListRatings", request)}

    def metrics(self) -> dict[str, float]:
        """Every sample, named like `arena_forfeits_total{reason=timeout}`."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://127.0.0.1:{self.metrics_port}/metrics") as response:
            families = text_string_to_metric_families(response.read().decode())
        samples = {}
        for sample in (sample for family in families for sample in family.samples):
            labels = ",".join(f"{key}={value}" for key, value in sorted(sample.labels.items()))
            samples[sample.name + (f"{{{labels}}}" if labels else "")] = sample.value
        return samples

    @staticmethod
    def forfeits(metrics: Mapping[str, float]) -> int:
        return int(sum(n for name, n in metrics.items() if name.startswith("arena_forfeits_total")))

    def megabytes(self) -> float:
        return psutil.Process(self.process.pid).memory_info().rss / 1e6
