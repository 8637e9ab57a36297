"""How many bots can think at once on this machine."""

import os
from contextlib import suppress
from pathlib import Path


def cores() -> int:
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with suppress(OSError, ValueError):  # a container may be allowed less than it can see
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        count = min(count or 1, quota // period)
    return count or 1
