"""A bot's options, which a command like `arena play bot.py@depth=3` hands over as variables."""

import os
from typing import Any, TypeVar

Value = TypeVar("Value", bool, int, float, str)

_TRUTH = {"1": True, "true": True, "yes": True, "on": True}
_TRUTH |= {"0": False, "false": False, "no": False, "off": False}
_READERS: dict[type, tuple[Any, str]] = {
    bool: (lambda text: _TRUTH[text.lower()], "true or false"),
    int: (int, "a whole number"),
    float: (float, "a number"),
    str: (str, "text"),
}


def variable(name: str) -> str:
    """Return the name of the environment variable that holds an option."""
    return f"BOT_{name.upper().replace('-', '_')}"


def option(name: str, default: Value) -> Value:
    """Return the option's value as the type of `default`, or `default` if it was not given.

    Raises ValueError if the value is not of that type.
    """
    kinds = [reader for kind, reader in _READERS.items() if isinstance(default, kind)]
    if not kinds:
        raise TypeError(f"The default of the option {name} must be a bool, int, float or str.")
    (read, wanted), text = kinds[0], os.environ.get(variable(name))
    try:
        return default if text is None else read(text)
    except (KeyError, ValueError):
        raise ValueError(
            f"The option {name} must be {wanted}, like its default {default!r}, not {text!r}."
        ) from None
