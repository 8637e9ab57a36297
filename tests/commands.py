"""Running the `arena` command as a user does."""

import subprocess

from arena.host.children import python
from benchmarks.rig import clean_environment


def run_arena(*args, data, status=0, env=None, timeout=150, **options):
    done = subprocess.run(
        python("arena", *map(str, args)),
        env=clean_environment() | {"ARENA_DATA": str(data)} | (env or {}),
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
        **options,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done
