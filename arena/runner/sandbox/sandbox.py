"""One running sandbox. The command's processes are in one group, which they cannot leave."""

import asyncio
import os
import re
import signal
from contextlib import suppress
from pathlib import Path

from arena.common.errors import Unavailable
from arena.programs import failures
from arena.runner.sandbox import oom
from arena.runner.sandbox.cgroups import Cgroup
from arena.runner.sandbox.keeper import SIGNAL_SPREAD, Keeper
from arena.runner.sandbox.output import Output
from arena.runner.waiting import wait_at_most

_MEMORY_CHECK_EVERY = 0.05  # seconds between looks at its memory, where no cgroup does that
_MOST_OUTPUT_MB = 128  # between two takes of it
_NO_MEMORY = "The runner's machine ran out of memory, and killed a sandbox."
_KILLED = (-signal.SIGKILL, 128 + signal.SIGKILL)


class Interrupted(Unavailable):
    """Something outside a sandbox has killed it, so its failure is not its command's."""


class Sandbox:
    """A running command that can be frozen and killed, and whose output and memory are watched."""

    def __init__(self, keeper: Keeper, megabytes: int, cgroup: Cgroup | None) -> None:
        self.output, self.megabytes = Output(), megabytes
        self.groups: list[int] = []
        """Its process groups as they become known: bubblewrap's, if any, and then the command's."""
        self._loop = asyncio.get_running_loop()
        self.ended: asyncio.Future[int] = self._loop.create_future()
        """The exit status. Wait for it with `asyncio.wait`, which never cancels it."""
        self._frozen = self._watched = self._check_due = self._killed = False
        self._keeper, self._cgroup = keeper, cgroup
        self._core: int | None = None
        self._broken_limit = self._interruption = ""
        self._oom_kills = oom.kills(cgroup)
        self._pipe = keeper.output.fileno()
        os.set_blocking(self._pipe, False)
        self._loop.add_reader(self._pipe, self._read)
        keeper.child_status.add_done_callback(lambda status: self._end(status.result()))

    @property
    def broken_limit(self) -> str:
        """Return a sentence about the limit that the command has broken, or "" if there is none."""
        if not self._broken_limit and self._cgroup and self._cgroup.ran_out_of_memory():
            self._broken_limit = self._too_large()
        return self._broken_limit

    @property
    def interruption(self) -> str:
        """Return a sentence about what has hit the sandbox from outside, or "" if nothing has."""
        if not self._interruption:
            if self._keeper.status.done() and (status := self._keeper.status.result()):
                self._interruption = _signalled(status)
            elif self._cgroup and oom.kills(self._cgroup):
                self._interruption = _NO_MEMORY
        return "" if self.broken_limit else self._interruption

    async def launched(self) -> int | None:
        """Wait for the sandbox's first process, and return its id, or None if there was none."""
        await asyncio.wait([self._keeper.child])
        if pid := self._keeper.child.result():
            self.groups.append(pid)
        return pid

    async def check_not_interrupted(self) -> None:
        """Raise Interrupted if the command's failure just now was caused from outside.

        This takes a moment, because a signal may reach the command before it reaches the keeper.
        """
        if not (self.broken_limit or self.interruption):
            self.thaw()  # so that a command which is about to end can
            await wait_at_most(self._keeper.status, SIGNAL_SPREAD)
            self.freeze()
        if self.interruption:
            raise Interrupted(self.interruption)

    def ending(self) -> str:
        """Return a sentence about how the command ended. Call it only once `ended` is done."""
        return self.broken_limit or f"It {failures.ending(self.ended.result())}."

    def freeze(self) -> None:
        """Suspend all the processes until `thaw`."""
        self._frozen = True
        self._signal(signal.SIGSTOP, self.groups[-1:])

    def thaw(self) -> None:
        """Let the frozen processes run again."""
        self._frozen = False
        self._signal(signal.SIGCONT, self.groups[-1:])
        self._schedule_memory_check()

    def kill(self) -> None:
        """Kill all the processes, frozen or not. `ended` says when they have gone."""
        self._killed = True
        if not (self.groups or self.ended.done()):
            self._keeper.kill()
        self._signal(signal.SIGKILL, self.groups)

    def stop_for(self, broken_limit: str) -> None:
        """Kill the sandbox for breaking a limit. The first such sentence is the one reported."""
        self._broken_limit = self._broken_limit or broken_limit
        self.kill()

    def pin(self, core: int) -> None:
        """Move all the threads to one core. The sandbox must be frozen, or have none yet."""
        if core != self._core and hasattr(os, "sched_setaffinity"):
            self._core = core
            for pid in self._members():
                with suppress(OSError):
                    for thread in Path(f"/proc/{pid}/task").iterdir():
                        with suppress(OSError):
                            os.sched_setaffinity(int(thread.name), {core})

    def add_output(self, data: bytes) -> None:
        """Keep something that the command has printed, and stop it if that is too much."""
        self.output.add(data)
        if self.output.size > _MOST_OUTPUT_MB * 2**20:
            self.stop_for(f"It was stopped for printing more than {_MOST_OUTPUT_MB} MB.")

    def take_output(self) -> str:
        """Return what the command has printed since the last call."""
        for _ in range(16):  # a pipe holds no more
            if self.ended.done() or not self._read():
                break
        return self.output.take()

    def watch_memory(self) -> None:
        """Poll the memory in use whenever the command runs, for a sandbox that has no cgroup."""
        self._watched = True
        self._schedule_memory_check()

    def _schedule_memory_check(self) -> None:
        if self._watched and not (self._check_due or self._frozen or self.ended.done()):
            self._check_due = True
            self._loop.call_later(_MEMORY_CHECK_EVERY, self._check_memory)

    def _check_memory(self) -> None:
        self._check_due = False
        self._schedule_memory_check()
        kilobytes = 0
        for pid in self._members():
            with suppress(OSError):
                # Any live thread shows the process's memory, which a main one that has ended hides.
                for thread in Path(f"/proc/{pid}/task").iterdir():
                    status = (thread / "status").read_bytes()
                    if sizes := re.findall(rb"\n(?:RssAnon|RssShmem|VmSwap):\s+(\d+)", status):
                        kilobytes += sum(map(int, sizes))
                        break
        if kilobytes > self.megabytes * 1024:
            self.stop_for(self._too_large())

    def _too_large(self) -> str:
        return f"It was stopped for using more than {self.megabytes} MB of memory."

    def _members(self) -> list[int]:
        members = []
        for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):  # noqa: PTH208
            with suppress(OSError):
                if os.getpgid(pid) in self.groups:
                    members.append(pid)
        return members

    def _signal(self, number: int, groups: list[int]) -> None:
        for group in () if self.ended.done() else groups:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(group, number)

    def _read(self) -> bool:
        try:
            data = os.read(self._pipe, 2**16)
        except BlockingIOError:
            return False
        if not data:
            self._loop.remove_reader(self._pipe)
        self.add_output(data)
        return bool(data)

    def _end(self, status: int | None) -> None:
        self._interruption = self._outside_cause(status) or self.interruption
        self._signal(signal.SIGKILL, self.groups)
        for _ in range(16):
            self._read()
        self._loop.remove_reader(self._pipe)
        self._keeper.output.close()
        self._broken_limit = self.broken_limit
        self.ended.set_result(-signal.SIGKILL if status is None else status)
        self._remove_cgroup()

    def _outside_cause(self, status: int | None) -> str:
        """Return what the status of the keeper's child shows to have come from outside, if any."""
        if status is None or self._killed:
            return ""
        if not self._cgroup and status in _KILLED and oom.kills(None) > self._oom_kills:
            return _NO_MEMORY
        # Bubblewrap turns the command's signals into exit codes, and is out of the command's reach.
        return _signalled(status) if status < 0 and len(self.groups) > 1 else ""

    def _remove_cgroup(self, tries: int = 100) -> None:
        if self._cgroup and not self._cgroup.remove() and tries:
            self._loop.call_later(0.05, self._remove_cgroup, tries - 1)


def _signalled(status: int) -> str:
    return f"A sandbox was stopped from outside, and {failures.ending(status)}."
