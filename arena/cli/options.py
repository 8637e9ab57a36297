"""Options and arguments that several commands share, and options made from dataclasses."""

import copy
import dataclasses
import functools
import inspect
from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from arena.cli.output import warn
from arena.client.times import parse_deadline, spelled_out
from arena.common.errors import Invalid
from arena.common.settings import Millis
from arena.common.settings import flag as flag
from arena.common.text import duration, parse_duration

Json = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
Limit = Annotated[
    int, typer.Option(min=0, metavar="N", help="Show at most this many; 0 shows all.")
]
Wait = Annotated[bool, typer.Option("--wait", help="Wait until it has ended.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only say how many games, and how long.")]
BotName = Annotated[str, typer.Argument(metavar="NAME", help="The bot's name in the arena.")]
TournamentId = Annotated[str, typer.Argument(metavar="ID", help="From `arena tournament list`.")]


class UsageError(Exception):
    """The command line is wrong in a way that no one option shows."""


class Command(TyperCommand):
    """A command that notices two values for an option that takes one. Typer keeps the last.

    Two names or tags were meant as a list, so they are refused. Any other repeat gets a warning,
    because scripts override their own defaults in that way.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Parse the arguments once with every option repeatable, and then in earnest."""
        lenient = copy.copy(self)
        lenient.params = list(map(copy.copy, self.params))
        options = [each for each in lenient.params if isinstance(each, TyperOption)]
        single = [each for each in options if not (each.multiple or each.is_flag or each.count)]
        for option in single:
            option.multiple = True
        given = lenient.make_parser(ctx).parse_args(list(args))[0]
        for option in single:
            if len(set(given.get(option.name or "") or ())) > 1:
                problem = f"{option.opts[0]} takes one value, but was given more than once."
                if option.metavar in ("NAME", "NAMES", "TAG"):
                    ctx.fail(problem)
                warn(f"Warning: {problem} The last one counts.")
        return super().parse_args(ctx, args)


def expand(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command an option for each field of each of its dataclass parameters.

    Fields of the same name share one option.
    """
    signature = inspect.signature(command)
    bundles: dict[str, Any] = {
        name: parameter.annotation
        for name, parameter in signature.parameters.items()
        if dataclasses.is_dataclass(parameter.annotation)
    }

    fields = {f.name: f for bundle in bundles.values() for f in dataclasses.fields(bundle)}

    @functools.wraps(command)
    def expanded(**values: Any) -> None:
        given = {name: values.pop(name) for name in fields}
        for name, bundle in bundles.items():
            try:
                values[name] = bundle(**{f.name: given[f.name] for f in dataclasses.fields(bundle)})
            except Invalid as error:
                raise UsageError(str(error)) from None
        command(**values)

    parameters = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for name, parameter in signature.parameters.items()
        if name not in bundles
    ]
    parameters += map(_option, fields.values())
    expanded.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded


def environment(bundle: Any) -> dict[str, str]:
    """Return the variables that would give another `arena` process the options in `bundle`."""
    values = ((f, getattr(bundle, f.name)) for f in dataclasses.fields(bundle))
    return {
        _variable(f): duration(value) if f.type is Millis else str(value)
        for f, value in values
        if value is not None
    }


def deadline_option(text: str, time_zone: str = "", what: str = "The deadline") -> datetime:
    """Return the last moment of a deadline typed for an option, and print it as it was read."""
    try:
        deadline = parse_deadline(text, time_zone)
    except Invalid as error:
        raise UsageError(str(error)) from None
    warn(f"{what} is {spelled_out(deadline)}.")
    return deadline


def _variable(field: "dataclasses.Field[Any]") -> str:
    return f"ARENA_{field.name.upper()}"


def _option(field: "dataclasses.Field[Any]") -> inspect.Parameter:
    kind: Any = field.type
    default: Any = field.default
    details = {"envvar": _variable(field), "show_envvar": False, **field.metadata}
    flags = [f"--{field.name.replace('_', '-')}"] if default is False else []
    if kind in (int, int | None):
        details["metavar"] = "N"
    if kind in (Millis, Millis | None):
        kind, default = int | None, None if default is None else duration(default)
        details |= {"parser": _duration, "metavar": "DURATION"}
    annotation = Annotated[kind, typer.Option(*flags, **details)]
    return inspect.Parameter(
        field.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


def _duration(text: str) -> int:
    try:
        return parse_duration(text)
    except Invalid as error:
        raise typer.BadParameter(str(error)) from None
