"""A wrapper that makes a command die when its parent does, even by `kill -9`.

Run as a script: die_with_parent.py PARENT_PID COMMAND... It is a process of its own because running
Python between fork and exec is not safe beside gRPC's threads.
"""

import ctypes
import os
import signal
import sys
import time

_PR_SET_PDEATHSIG = 1


def main(parent: int, command: list[str]) -> None:
    """Arrange to be killed when the parent ends, and become the command unless it already has."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    else:
        _watch(parent)
    if os.getppid() == parent:
        os.execvp(command[0], command)


def _watch(parent: int) -> None:
    """Where the kernel cannot do it, leave a process behind that looks now and then."""
    child = os.getpid()
    if os.fork() == 0:
        os.closerange(0, 1024)
        try:
            while os.getppid() == child:
                os.kill(parent, 0)
                time.sleep(0.2)
        except OSError:
            os.kill(child, signal.SIGKILL)
        os._exit(0)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
