"""Redis with replicas and Sentinels, all behind passwords and TLS."""

import asyncio
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import redis

from arena.system.children import spawn
from arena.system.redis_program import find_program
from tests.rig import Host, free_port, wait_for
from tests.rig.certificates import Certificate

NAME = "arena"
PASSWORD, SENTINEL_PASSWORD = "herring/+@1", "sardine&+2"


@dataclass(frozen=True)
class Node:
    """One running Redis or Sentinel, with a client for it."""

    host: Host
    port: int
    process: subprocess.Popen[bytes]
    client: redis.Redis
    """A client on a Unix socket, which no cut in the network affects."""

    def ask(self, *command: Any) -> Any:
        """Run a command on this node, and return its reply."""
        return self.client.execute_command(*command)  # type: ignore[no-untyped-call]

    def answers(self) -> bool:
        """Return whether the node replies to a ping."""
        with suppress(redis.ConnectionError):
            return bool(self.client.ping())
        return False


class ReplicatedRedis:
    """A Redis and a Sentinel on each host. The first Redis starts as the master."""

    def __init__(self, hosts: Sequence[Host], tls: Certificate, down_after_ms: int) -> None:
        self._hosts, self._tls, self._down_after_ms = hosts, tls, down_after_ms

    def __enter__(self) -> Self:
        with ExitStack() as self._stack:
            master = self._start_redis(self._hosts[0])
            follow = f"replicaof {master.host.ip} {master.port}"
            self.servers = [master, *(self._start_redis(host, follow) for host in self._hosts[1:])]
            master.ask("PUBLISH", "rig", "something to wait for")
            wait_for(lambda: master.ask("WAIT", len(self._hosts) - 1, 100) == len(self._hosts) - 1)
            self.sentinels = [self._start_sentinel(host, master) for host in self._hosts]
            wait_for(lambda: all(map(self._knows_everyone, self.sentinels)))
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def url(self, replicas: int = 0) -> str:
        """Return the --redis URL that leads through the Sentinels and waits for `replicas`."""
        sentinels = ",".join(f"{node.host.ip}:{node.port}" for node in self.sentinels)
        return (
            f"rediss+sentinel://:{quote(PASSWORD, safe='')}@{sentinels}/{NAME}?replicas={replicas}"
            f"&sentinel_password={quote(SENTINEL_PASSWORD)}&ssl_ca_certs={self._tls.authority}"
        )

    def _knows_everyone(self, sentinel: Node) -> bool:
        state: Any = sentinel.client.sentinel_master(NAME)
        return bool(state["num-slaves"] == state["num-other-sentinels"] == len(self._hosts) - 1)

    def _start_redis(self, host: Host, *more: str) -> Node:
        durable = "appendonly yes", "appendfsync always", 'save ""', "repl-diskless-sync-delay 0"
        return self._start(host, PASSWORD, [*durable, f"masterauth {PASSWORD}", *more])

    def _start_sentinel(self, host: Host, master: Node) -> Node:
        settings = [
            f"sentinel monitor {NAME} {master.host.ip} {master.port} {len(self._hosts) // 2 + 1}",
            f"sentinel auth-pass {NAME} {PASSWORD}",
            f"sentinel down-after-milliseconds {NAME} {self._down_after_ms}",
            f"sentinel failover-timeout {NAME} 5000",
        ]
        return self._start(host, SENTINEL_PASSWORD, settings, "--sentinel")

    def _start(self, host: Host, password: str, settings: list[str], *flags: str) -> Node:
        folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
        port, socket, file = free_port(), folder / "socket", folder / "redis.conf"
        lines = [
            *(f"dir {folder}", f"unixsocket {socket}", f"requirepass {password}"),
            *(f"bind {host.ip}", "port 0", f"tls-port {port}", "tls-replication yes"),
            *(f"tls-cert-file {self._tls.chain}", f"tls-key-file {self._tls.key}"),
            *(f"tls-ca-cert-file {self._tls.authority}", "tls-auth-clients no"),
        ]
        file.write_text("\n".join([*lines, *settings, ""]))
        command = host.command([asyncio.run(find_program()), str(file), *flags])
        process = self._stack.enter_context(spawn(command, stdout=subprocess.DEVNULL))
        self._stack.callback(process.kill)
        client = redis.Redis.from_url(f"unix://{socket}", password=password, protocol=2)
        self._stack.callback(client.close)
        wait_for((node := Node(host, port, process, client)).answers)
        return node
