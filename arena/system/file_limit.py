"""The operating system's limit on this process's open files."""

import resource
from contextlib import suppress


def allow_many_files() -> None:
    """Raise the limit on open files as far as the system allows.

    Each bot takes a descriptor, and the usual soft limit is 1,024, or 256 on macOS.
    """
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in (hard, 10_240):  # macOS refuses its own hard limit
        with suppress(ValueError, OSError):
            if not 0 <= wanted <= soft:
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            return
