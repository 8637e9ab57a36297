"""Limits on a sandbox's memory, processes and share of a core, in groups below the runner's."""

import os
import re
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

_LEAF = "fish-arena"
_CONTROLLERS = ("memory", "pids", "cpu")
_numbers = count()


@dataclass(frozen=True, slots=True)
class Cgroup:
    """A control group, as a folder for each controller. In version 2 these are the same folder."""

    memory: Path
    pids: Path
    cpu: Path
    """However many threads a bot has, they compete with the runner as one."""

    @staticmethod
    def own(root: Path = Path("/sys/fs/cgroup")) -> "Cgroup | None":
        """Return this process's group if it may make others below it, and otherwise None."""
        with suppress(OSError, KeyError):
            lines = Path("/proc/self/cgroup").read_text().splitlines()
            paths = {
                name: path[1:]
                for _, names, path in (line.split(":", 2) for line in lines)
                for name in names.split(",")
            }
            if "memory" in paths:
                own = Cgroup(*(root / name / paths[name] for name in _CONTROLLERS))
            else:
                own = Cgroup(*[claim(root / paths[""], root)] * 3)
            own._sweep()
            own.child(64, 8).remove()
            return own
        return None

    def child(self, megabytes: int, processes: int) -> "Cgroup":
        """Make and return a group below this one, with those limits. Raises OSError."""
        name = f"{_LEAF}-{os.getpid()}-{next(_numbers)}"
        group, size = (
            Cgroup(self.memory / name, self.pids / name, self.cpu / name),
            megabytes * 2**20,
        )
        if self.memory == self.pids:
            limit, extras = "memory.max", {"memory.swap.max": 0}
        else:
            limit, extras = "memory.limit_in_bytes", {"memory.memsw.limit_in_bytes": size}
        try:
            for folder in group._folders():
                folder.mkdir()
            (group.pids / "pids.max").write_text(str(processes))
            (group.memory / limit).write_text(str(size))
            for file, value in extras.items():
                if (group.memory / file).exists():  # only where the kernel counts swap
                    (group.memory / file).write_text(str(value))
        except OSError:
            group.remove()
            raise
        return group

    def admit(self, pid: int) -> None:
        """Move a process into the group, where its future children will be too."""
        for folder in self._folders():
            (folder / "cgroup.procs").write_text(str(pid))

    def ran_out_of_memory(self) -> bool:
        """Return whether the kernel has killed a process because the group reached its own limit.

        The kernel also counts the kills that it makes when the whole machine is short of memory.
        """
        with suppress(OSError):
            if self.memory == self.pids:
                events = self.memory / "memory.events"
                return _has_counted(events, "oom_kill") and _has_counted(events, "oom")
            return _has_counted(self.memory / "memory.oom_control", "oom_kill") and self._was_full()
        return False

    def remove(self) -> bool:
        """Remove the group, and return whether it has gone. It stays while it holds a process."""
        for folder in self._folders():
            with suppress(OSError):
                folder.rmdir()
        return not any(folder.exists() for folder in self._folders())

    def _folders(self) -> set[Path]:
        return {self.memory, self.pids, self.cpu}

    def _was_full(self) -> bool:
        """Return whether a version 1 group's memory, or that and its swap, came near its limit."""
        peaks = self.memory.glob("*.max_usage_in_bytes")
        peak = max((int(file.read_text()) for file in peaks), default=0)
        return peak > 0.95 * int((self.memory / "memory.limit_in_bytes").read_text())

    def _sweep(self) -> None:
        """Remove what killed runners have left."""
        for folder in self._folders():
            for group in folder.glob(f"{_LEAF}-*-*"):
                if not Path("/proc", group.name.split("-")[-2]).exists():
                    with suppress(OSError):
                        group.rmdir()


def claim(folder: Path, root: Path) -> Path:
    """Enable the controllers for the children of this process's version 2 group, and return it.

    A group with limited children may hold no processes, so its own move to a leaf. Raises OSError,
    and changes nothing, if the group is not delegated.
    """
    if str(os.getpid()) not in (folder / "cgroup.procs").read_text().split():
        raise PermissionError("The mounted groups are those of another cgroup namespace.")
    folder = folder.parent if folder.name == _LEAF else folder
    if not _is_delegated(folder, root):
        raise PermissionError("The group may be writable, but it is the service manager's.")
    control = folder / "cgroup.subtree_control"
    if not {"memory", "pids"} <= set(control.read_text().split()):
        if not {"memory", "pids"} <= set((folder / "cgroup.controllers").read_text().split()):
            raise PermissionError("The group lacks the controllers.")
        if (folder / "cgroup.type").exists():  # the machine's own root is exempt, and lacks this
            (folder / _LEAF).mkdir(exist_ok=True)
            for pid in (folder / "cgroup.procs").read_text().split():
                with suppress(ProcessLookupError):
                    (folder / _LEAF / "cgroup.procs").write_text(pid)
        control.write_text("+memory +pids")
    with suppress(OSError):  # it is not always delegated
        control.write_text("+cpu")
    return folder


def _is_delegated(folder: Path, root: Path) -> bool:
    """Return whether a version 2 group was given to its processes to manage.

    Being able to write to it shows nothing. Root can write to every group, and a user to all those
    of the user's own systemd, such as a terminal's.
    """
    if folder == root:  # of a container or a machine, which is systemd's if that runs there
        return not (root / "init.scope").exists()
    # The system's systemd marks delegated groups, though before version 251 only root can see that.
    if {"user.delegate", "trusted.delegate"} & set(os.listxattr(folder)):
        return True
    handed_over = folder.stat().st_uid == os.geteuid() != folder.parent.stat().st_uid
    return handed_over or _systemd_delegates(folder.relative_to(root))


def _systemd_delegates(group: Path) -> bool:
    """Ask systemd whether the group's unit has Delegate=yes. A user's systemd marks no groups."""
    manager = "--user" if any(part.startswith("user@") for part in group.parts) else "--system"
    command = ["systemctl", manager, "show", "--property=Delegate,ControlGroup", "--", group.name]
    with suppress(OSError, subprocess.TimeoutExpired):
        shown = subprocess.run(command, capture_output=True, text=True, timeout=10, check=False)
        return {"Delegate=yes", f"ControlGroup=/{group}"} <= set(shown.stdout.splitlines())
    return False


def _has_counted(file: Path, event: str) -> bool:
    return bool(re.search(rf"^{event} [1-9]", file.read_text(), re.M))
