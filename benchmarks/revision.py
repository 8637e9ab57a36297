"""The versions of the project that a benchmark can run: this checkout, or any git revision."""

import fcntl
import os
import subprocess
import sys
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from arena.system.children import clean_environment

_ROOT = Path(__file__).parents[1]


@dataclass(frozen=True)
class Revision:
    """One version of the project, installed in an environment of its own."""

    name: str
    source: Path
    """The root of its files, with its own starters in `clients`."""
    python: Path

    @property
    def arena(self) -> Path:
        """Return the path of its `arena` command."""
        return self.python.with_name("arena")

    def run(self, *command: str | Path, **options: Any) -> str:
        """Run a command to its end and return what it printed. `options` go to `subprocess.run`.

        The command finds this revision's `python` and `arena` first, and imports nothing from the
        current folder.
        """
        path = f"{self.python.parent}{os.pathsep}{os.environ['PATH']}"
        env = clean_environment() | {"PATH": path, "PYTHONSAFEPATH": "1", "PYTHONPATH": ""}
        env |= options.pop("env", {})
        return str(subprocess.check_output(command, env=env, text=True, **options))


CHECKOUT = Revision("this checkout", _ROOT, Path(sys.executable))


def installed(name: str) -> Revision:
    """Return a git revision, which is installed in the user's cache folder when first asked for.

    It gets the versions of the libraries that this checkout has then. Raises ValueError if git does
    not know the name.
    """
    find = "git", "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"
    if not (commit := subprocess.run(find, cwd=_ROOT, capture_output=True).stdout.decode().strip()):
        raise ValueError(f"git knows no revision {name}")
    home = user_cache_path("fish-arena-bench") / f"{commit}-{sys.implementation.cache_tag}"
    revision = Revision(name, home / "source", home / "venv/bin/python")
    revision.source.mkdir(parents=True, exist_ok=True)
    with (home / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (done := home / "installed").exists():
            print(f"Installing {name} in {home}", file=sys.stderr)
            _install(revision, commit, home)
            done.touch()
    return revision


def _install(revision: Revision, commit: str, home: Path) -> None:
    files = subprocess.check_output(["git", "archive", commit], cwd=_ROOT)
    subprocess.run(["tar", "-x", "-C", revision.source], input=files, check=True)
    pins = (f"{each.name}=={each.version}" for each in distributions() if each.name != "fish-arena")
    (home / "pins.txt").write_text("\n".join(pins))
    options = "--quiet", "--constraint", home / "pins.txt", "--editable", ".[test]"
    steps: list[list[str | Path]] = [
        [sys.executable, "-m", "venv", "--clear", home / "venv"],
        [revision.python, "-m", "pip", "install", *options],
        [revision.python, "-m", "compileall", "-q", "arena", "clients/python/fishbot"],
    ]
    for step in steps:
        subprocess.run(step, cwd=revision.source, check=True)
