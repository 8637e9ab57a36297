"""The parent of a sandbox, which stays outside it and reports how it ends.

Run as a script: keep.py REPORTS SECONDS PASSED WRAPPER COMMAND... It writes the command's process
id and then its exit status to the pipe REPORTS, and exits with 0 that many SECONDS later. PASSED
lists the descriptors that are the command's, and WRAPPER is the path of die_with_parent.py.
"""

import os
import signal
import sys
import time


def main(reports: int, linger: float, passed: list[int], wrapper: str, command: list[str]) -> None:
    """Run the command in a process group of its own, report on it, and outlive it for a while."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.set_inheritable(reports, False)
    command = [sys.executable, "-I", "-S", wrapper, str(os.getpid()), *command]
    child = os.posix_spawn(command[0], command, os.environ, setpgroup=0)
    for number in passed:
        os.close(number)
    os.write(reports, b"%d\n" % child)
    os.write(reports, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    time.sleep(linger)


if __name__ == "__main__":
    _reports, _linger, _passed, _wrapper, *_command = sys.argv[1:]
    main(int(_reports), float(_linger), [*map(int, _passed.split(","))], _wrapper, _command)
