"""A wrapper that runs a shell command, and leaves none of its descendants behind.

Run as a script: reaper.py FD COMMAND. A byte on the pipe FD asks the command to stop. When the pipe
closes, as it does however its owner ends, or when the command ends, everything is killed. The exit
status is the command's.
"""

import ctypes
import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36


def main(control: int, command: str) -> int:
    """Run the command, kill what it leaves, and return its status, or 0 if it was asked to stop."""
    if sys.platform == "linux":  # orphans become this process's children, however they detach
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    woken, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    shell = subprocess.Popen(["/bin/sh", "-c", command], process_group=0)
    os.close(0)  # so that its owner's writes fail once the command has gone
    status, stopping = None, False
    # A shell that is asked to stop goes at once, while the bot that it started finishes its game.
    while status is None or (stopping and _signal_group(shell.pid, 0)):
        ready, _, _ = select.select([control, woken], [], [], 0.1 if stopping else None)
        if woken in ready and signal.SIGTERM in os.read(woken, 4096):
            break
        if control in ready:
            if not os.read(control, 1):
                break
            stopping = True
            _signal_group(shell.pid, signal.SIGTERM)
        status = _reap().get(shell.pid, status)
    _signal_group(shell.pid, signal.SIGKILL)
    while children := _children():
        for child in children:
            with suppress(OSError):
                os.kill(child, signal.SIGKILL)
        time.sleep(0.002)
        _reap()
    return 0 if stopping else 137 if status is None else status


def _signal_group(group: int, number: int) -> bool:
    with suppress(OSError):
        os.killpg(group, number)
        return True
    return False


def _reap() -> dict[int, int]:
    """Return the statuses, as a shell gives them, of the children that have ended, by their ids."""
    ended = {}
    with suppress(ChildProcessError):
        while (child := os.waitpid(-1, os.WNOHANG))[0]:
            code = os.waitstatus_to_exitcode(child[1])
            ended[child[0]] = code if code >= 0 else 128 - code
    return ended


def _children() -> list[int]:
    found = []
    for stat in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if int((stat / "stat").read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(stat.name))
    return found


if __name__ == "__main__":
    os._exit(main(int(sys.argv[1]), sys.argv[2]))
