"""The cores that this process may use, which bound how many bots can think at once."""

import math
import os
from contextlib import suppress
from pathlib import Path


def allowed_cores() -> list[int]:
    """Return the numbers of the cores on which this process may run."""
    has_affinity = hasattr(os, "sched_getaffinity")
    return sorted(os.sched_getaffinity(0) if has_affinity else range(os.cpu_count() or 1))


def cores() -> int:
    """Return how many cores this process can keep busy within a container's quota, at least 1."""
    return int(max(1, min(len(allowed_cores()), _quota())))


def _quota() -> float:
    """Return the cores' worth of time that a container is allowed, or infinity."""
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            words = " ".join(Path("/sys/fs/cgroup", file).read_text() for file in files).split()
            if (share := int(words[0]) / int(words[1])) > 0:
                return share
    return math.inf
