"""The first thing to run in a sandbox: it gives up root, sets limits, and becomes the command.

Run as a script: inside.py FD COMMAND [LIMIT=VALUE...]. A byte on FD says that all went well, so
that whatever happens afterwards is the command's doing.
"""

import os
import resource
import signal
import sys

NOBODY = 65534


def main(entered: int, command: str, limits: list[str]) -> None:
    """Give up root, set the limits, write a byte to `entered`, and become the command."""
    if os.environ.pop("ARENA_DROP_ROOT", ""):
        _give_up_root()
    for name, value in (limit.split("=") for limit in limits):
        kind = getattr(resource, f"RLIMIT_{name}")
        hard = resource.getrlimit(kind)[1]
        most = int(value) if hard == resource.RLIM_INFINITY else min(hard, int(value))
        resource.setrlimit(kind, (most, most))
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and exec keeps that
        signal.signal(number, signal.SIG_DFL)
    os.write(entered, b"!")
    os.close(entered)
    os.execv("/bin/sh", ["sh", "-c", command])


def _give_up_root() -> None:
    try:
        os.setgroups([])
        os.setresgid(NOBODY, NOBODY, NOBODY)
        os.setresuid(NOBODY, NOBODY, NOBODY)
    except OSError as error:
        sys.exit(f"It cannot give up root ({error.strerror}), under the profile {_profile()}.")


def _profile() -> str:
    """Return the label under which AppArmor, or another security module, holds this process."""
    for name in ("apparmor/current", "current"):
        try:
            with open(f"/proc/self/attr/{name}") as file:  # noqa: PTH123
                return file.read().strip("\0\n")
        except OSError:
            continue
    return "none"


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2], sys.argv[3:])
