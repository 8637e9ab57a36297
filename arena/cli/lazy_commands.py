"""Commands whose modules are imported only when they run, so that `arena` starts quickly."""

import ast
import importlib
from functools import cache
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup


class LazyCommand(TyperCommand):
    """Stands in for the function MODULE:FUNCTION. `head_to_head` is head-to-head, `list_` list."""

    def __init__(self, place: str) -> None:
        self._module, self._function = place.split(":")
        super().__init__(self._function.rstrip("_").replace("_", "-"))

    def load(self) -> Any:
        """Import the function, and return the real command."""
        from arena.cli.options import Command

        function = getattr(importlib.import_module(f"arena.cli.{self._module}"), self._function)
        app = typer.Typer(add_completion=False, rich_markup_mode=None)
        app.command(self.name, cls=Command)(function)
        return typer.main.get_command(app)

    def make_context(self, *args: Any, **settings: Any) -> Any:
        """Return the real command's context, through which the group then calls that command."""
        return self.load().make_context(*args, **settings)

    def get_short_help_str(self, limit: int = 45) -> str:
        """Return the command's line in its group's help, read from the function's source."""
        self.help = _docstrings(self._module)[self._function]
        return super().get_short_help_str(limit)


def group(name: str, help: str, *members: str | TyperGroup) -> TyperGroup:
    """Return a group of commands, each given as MODULE:FUNCTION, and of other groups."""
    commands = [LazyCommand(member) if isinstance(member, str) else member for member in members]
    return TyperGroup(
        name=name, help=help, commands=commands, no_args_is_help=True, rich_markup_mode=None
    )


@cache
def _docstrings(module: str) -> dict[str, str | None]:
    source = Path(__file__).parent.joinpath(*module.split(".")).with_suffix(".py").read_bytes()
    functions = (node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef))
    return {function.name: ast.get_docstring(function) for function in functions}
