"""The processor time that processes have used."""

import psutil


def cpu_seconds(*processes: psutil.Process) -> float:
    """Return the user and system time of these processes together, without their children's."""
    return sum(sum(process.cpu_times()[:2]) for process in processes)
