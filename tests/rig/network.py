"""Hosts on a switch, each a network namespace, with no way to or from anything else.

The namespaces have no names. Each lasts while a process is in it, so even a killed test leaves
nothing behind.
"""

import shutil
import subprocess
from contextlib import ExitStack
from itertools import count
from typing import Self

from arena.system.children import spawn
from tests.rig import Host

_PROBE = "ip link add name switch type bridge && ip link add name a0 type veth peer name a1"


def unavailable_reason() -> str | None:
    """Return why this machine cannot make network namespaces, or None if it can."""
    if missing := [name for name in ("ip", "nsenter", "unshare") if not shutil.which(name)]:
        return f"needs {', '.join(missing)}, from iproute2 and util-linux"
    tried = subprocess.run(["unshare", "--net", "sh", "-c", _PROBE], capture_output=True, text=True)
    return f"needs root, for network namespaces: {tried.stderr}" if tried.returncode else None


class Network:
    """A virtual switch that lasts for a `with` block, and whose hosts can be cut off from it."""

    def __enter__(self) -> Self:
        self._stack, self._numbers = ExitStack(), count(1)
        _, self._switch = self._namespace("")
        _ip(self._switch, "link add name switch type bridge", "link set dev switch up")
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def host(self) -> Host:
        """Add a host with a new address to the switch, and return it."""
        pid, host = self._namespace(f"192.0.2.{next(self._numbers)}")  # reserved for examples
        _ip(
            self._switch,
            f"link add name {_port(host)} type veth peer name eth0 netns {pid}",
            f"link set dev {_port(host)} master switch up",
        )
        _ip(host, f"address add {host.ip}/24 dev eth0", "link set dev eth0 up", "link set lo up")
        return host

    def cut(self, host: Host) -> None:
        """Disconnect a host silently: its packets vanish, and neither side is told."""
        _ip(self._switch, f"link set dev {_port(host)} nomaster")

    def mend(self, host: Host) -> None:
        """Connect a host to the switch again after a `cut`."""
        _ip(self._switch, f"link set dev {_port(host)} master switch")

    def _namespace(self, ip: str) -> tuple[int, Host]:
        command = ["unshare", "--net", "sh", "-c", "echo made && exec sleep infinity"]
        holder = self._stack.enter_context(spawn(command, stdout=subprocess.PIPE))
        self._stack.callback(holder.kill)
        # Until it has spoken, it may still be in the machine's own network.
        if not (holder.stdout and holder.stdout.readline()):
            raise RuntimeError("A network namespace could not be made.")
        return holder.pid, Host(ip, ("nsenter", f"--net=/proc/{holder.pid}/ns/net"))


def _port(host: Host) -> str:
    return f"port{host.ip.rpartition('.')[2]}"


def _ip(host: Host, *commands: str) -> None:
    script = "\n".join(commands)
    subprocess.run(host.command(["ip", "-batch", "-"]), input=script, text=True, check=True)
