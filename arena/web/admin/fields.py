"""The fields of the console's forms. Each is named like the flag that it stands for."""

import re
from collections.abc import Mapping
from dataclasses import Field, fields
from typing import Any, TypeVar

from arena.client.times import local_zone
from arena.common.errors import Invalid
from arena.common.settings import Millis
from arena.common.text import duration, parse_duration

T = TypeVar("T")

# The labels that are not just the flag's words.
_LABELS = {
    "against": "References",
    "as_of": "Deadline",
    "at": "Start",
    "gauntlet": "Challenger",
    "players": "Table size",
    "swiss": "Rounds",
    "timezone": "Time zone",
    "update": "Hand over",
    "versions_as_of": "Deadline",
}
_FLAG = re.compile(r"""`[^`]*`|(?<!\S)['"].*?['"]|(?<![^\s(])--([a-z][a-z-]*)""")


def label(name: str) -> str:
    """Return what a form calls the field of this name."""
    return _LABELS.get(name, name.replace("_", " ").capitalize())


def with_labels(message: str) -> str:
    """Return a message with the fields' labels in place of flags. What it quotes stays as it is."""
    return _FLAG.sub(lambda m: f"“{label(m[1].replace('-', '_'))}”" if m[1] else m[0], message)


def read_options(kind: type[T], form: Mapping[str, str]) -> T:
    """Return a dataclass of flags with the form's values. Raises Invalid, which names the field."""
    values = {}
    for field in fields(kind):  # type: ignore[arg-type]
        if text := form.get(field.name):
            try:
                values[field.name] = _value(field, text)
            except Invalid as error:
                raise Invalid(f"{label(field.name)}: {error}") from None
    return kind(**values)


def as_typed(*all_options: Any) -> dict[str, str]:
    """Return the fields from which `read_options` would give these dataclasses of flags."""
    return {
        field.name: duration(value) if _is_duration(field) else str(value)
        for options in all_options
        for field in fields(options)
        if (value := getattr(options, field.name)) or (value == 0 and field.default)
    }


def time_zone(form: Mapping[str, str]) -> str:
    """Return the zone in which the form's times are read: its own, or else this machine's."""
    return form.get("timezone") or local_zone()


def _value(field: "Field[Any]", text: str) -> object:
    if _is_duration(field):
        return parse_duration(text)
    if field.type in (int, int | None):
        least, most = field.metadata["min"], field.metadata["max"]
        if not (re.fullmatch(r"[0-9]{1,20}", text) and least <= int(text) <= most):
            raise Invalid(f"{text[:40]!r} is not a whole number from {least} to {most:,}.")
        return int(text)
    return True if field.type is bool else text


def _is_duration(field: "Field[Any]") -> bool:
    return field.type in (Millis, Millis | None)
