"""Running the `arena` command as a user does, and seeing what came of it."""

import subprocess

import psutil

from arena.system.children import clean_environment, python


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


def endings(arena, id, bot):
    arena.finish(id)
    return [g.results[list(g.bots).index(bot)].ending for g in arena.games(id)]


def gone(processes):
    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return not any(map(alive, processes))
