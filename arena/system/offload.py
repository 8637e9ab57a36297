"""A way to call a slow function in another process, as CPU work on the loop delays every game."""

import asyncio
import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

from arena.system.children import python, spawn

P = ParamSpec("P")
T = TypeVar("T")


async def offload(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Call the function in a new process, and return its result.

    The function, its arguments and its result are pickled. If it raises, this raises
    ChildProcessError.
    """
    process = spawn(python(__name__), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    try:
        call = pickle.dumps((function, args, kwargs))
        output, _ = await asyncio.to_thread(process.communicate, call)
    finally:
        process.kill()
    if process.returncode:
        raise ChildProcessError(f"{function.__name__} ended with status {process.returncode}")
    return cast(T, pickle.loads(output))


if __name__ == "__main__":
    _function, _args, _kwargs = pickle.load(sys.stdin.buffer)
    pickle.dump(_function(*_args, **_kwargs), sys.stdout.buffer)
