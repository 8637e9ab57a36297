"""One running sandbox. All its processes are in one process group, which they cannot leave."""

import asyncio
import os
import re
import signal
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

from arena.programs import failures
from arena.runner.sandbox.cgroups import Cgroup
from arena.runner.sandbox.output import Output

_MEMORY_CHECK_EVERY = 0.05  # seconds between looks at its memory, where no cgroup does that
_MOST_OUTPUT_MB = 128  # between two takes of it


class Sandbox:
    """A running command that can be frozen and killed, and whose output and memory are watched."""

    def __init__(
        self, process: subprocess.Popen[bytes], megabytes: int, cgroup: Cgroup | None
    ) -> None:
        self.output, self.pid, self.megabytes = Output(), process.pid, megabytes
        self._loop = asyncio.get_running_loop()
        self.ended: asyncio.Future[int] = self._loop.create_future()
        """The exit status. Wait for it with `asyncio.wait`, which never cancels it."""
        self._frozen = self._watched = self._check_due = False
        self._process, self._cgroup = process, cgroup
        self._core: int | None = None
        self._broken_limit = ""
        assert process.stderr
        self._pipe = process.stderr.fileno()
        os.set_blocking(self._pipe, False)
        self._loop.add_reader(self._pipe, self._read)
        threading.Thread(target=self._wait, daemon=True).start()

    @property
    def broken_limit(self) -> str:
        """Return a sentence about the limit that the command has broken, or "" if there is none."""
        if not self._broken_limit and self._cgroup and self._cgroup.ran_out_of_memory():
            self._broken_limit = self._too_large()
        return self._broken_limit

    def ending(self) -> str:
        """Return a sentence about how the command ended. Call it only once `ended` is done."""
        return self.broken_limit or f"It {failures.ending(self.ended.result())}."

    def freeze(self) -> None:
        """Suspend all the processes until `thaw`."""
        self._frozen = True
        self._signal(signal.SIGSTOP)

    def thaw(self) -> None:
        """Let the frozen processes run again."""
        self._frozen = False
        self._signal(signal.SIGCONT)
        self._schedule_memory_check()

    def kill(self) -> None:
        """Kill all the processes, frozen or not. `ended` says when they have gone."""
        self._signal(signal.SIGKILL)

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
                if os.getpgid(pid) == self.pid:
                    members.append(pid)
        return members

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            if not self.ended.done():
                os.killpg(self.pid, number)

    def _read(self) -> bool:
        try:
            data = os.read(self._pipe, 2**16)
        except BlockingIOError:
            return False
        if not data:
            self._loop.remove_reader(self._pipe)
        self.output.add(data)
        if self.output.size > _MOST_OUTPUT_MB * 2**20:
            self.stop_for(f"It was stopped for printing more than {_MOST_OUTPUT_MB} MB.")
        return bool(data)

    def _wait(self) -> None:
        status = self._process.wait()
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._end, status)

    def _end(self, status: int) -> None:
        self.kill()
        for _ in range(16):
            self._read()
        self._loop.remove_reader(self._pipe)
        assert self._process.stderr
        self._process.stderr.close()
        self._broken_limit = self.broken_limit
        self.ended.set_result(status)
        self._remove_cgroup()

    def _remove_cgroup(self, tries: int = 100) -> None:
        if self._cgroup and not self._cgroup.remove() and tries:
            self._loop.call_later(0.05, self._remove_cgroup, tries - 1)
