"""The kernel's counts of the processes that it has killed for want of memory."""

import re
from contextlib import suppress
from pathlib import Path

from arena.runner.sandbox.cgroups import Cgroup

_MACHINE = Path("/proc/vmstat")


def kills(cgroup: Cgroup | None) -> int:
    """Return the count for that group, whoever's limit was reached, or else for the machine."""
    names = "memory.events", "memory.oom_control"
    for file in [cgroup.memory / name for name in names] if cgroup else [_MACHINE]:
        with suppress(OSError):
            if found := re.search(r"^oom_kill (\d+)", file.read_text(), re.M):
                return int(found[1])
    return 0
