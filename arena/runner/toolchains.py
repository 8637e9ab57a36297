"""The versions of the compilers and interpreters that a runner's bots can use."""

import platform
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache

from arena.runner.sandbox.factory import SandboxFactory

# Only these programs are ever asked, since they are asked outside the sandbox.
_VERSION_ARGUMENTS = {
    **dict.fromkeys(("cc", "c++", "clang", "make", "cmake", "node", "rustc", "ghc"), "--version"),
    **dict.fromkeys(("dotnet", "mono", "julia", "ocaml", "perl", "php", "ruby"), "--version"),
    **dict.fromkeys(("go", "zig"), "version"),
    "java": "-version",
    "lua": "-v",
}
_NUMBER = re.compile(r"\d+(?:\.\d+)+")
_SECONDS = 20


def versions(factory: SandboxFactory) -> dict[str, str]:
    """Return the version of each toolchain in the factory's sandboxes, such as {"node": "20.1.0"}.

    The keys are the programs' names, and "python" for Python bots. The first call runs the
    programs, and so blocks.
    """
    names, path = sorted(factory.programs().intersection(_VERSION_ARGUMENTS)), factory.path
    with ThreadPoolExecutor() as threads:
        found = zip(names, threads.map(lambda name: _version(name, path), names), strict=True)
    return {"python": platform.python_version()} | {name: said for name, said in found if said}


@cache
def _version(program: str, path: str) -> str:
    """Return the first version number that the program prints, or "" if it does not run."""
    with suppress(OSError, subprocess.SubprocessError):
        output = subprocess.check_output(
            [program, _VERSION_ARGUMENTS[program]],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
            cwd="/",
            env={"PATH": path},
            timeout=_SECONDS,
            errors="replace",
        )
        if number := _NUMBER.search(output):
            return number[0]
    return ""
