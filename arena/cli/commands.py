"""The table of all commands, in the order in which `--help` lists them.

A command is a plain function, given here as MODULE:FUNCTION within `arena.cli`. Its name is the
command's name, and its docstring is the help text. Only the command that runs is imported.
"""

from typing import Any

import typer
from typer.core import TyperGroup

from arena import __version__
from arena.cli.lazy_commands import group

_COMMANDS = group(
    "arena",
    "A tournament server and bot arena for Hey, That's My Fish!",
    "server.serve:serve",
    "server.demo:demo",
    "server.doctor:doctor",
    "login:login",
    "login:logout",
    "server.runners:runner",
    "server.runners:runners",
    "server.runners:rotate_runner_token",
    "server.web:web",
    "play:play",
    "compare:compare",
    "ratings:ratings",
    "grade:grade",
    "verify:verify",
    "server.admin:backup",
    "server.admin:restore",
    "server.repair:repair",
    "server.admin:rotate_admin_token",
    "staff:audit",
    group(
        "bot",
        "Write, run, submit, register and look up bots.",
        "bot.new:new",
        "bot.check:check",
        "bot.run:run",
        "bot.submissions:submit",
        "bot.packages:packages",
        "bot.tokens:register",
        "bot.profiles:list_",
        "bot.profiles:show",
        "bot.ratings:history",
        "bot.ratings:head_to_head",
        "bot.submissions:versions",
        "bot.submissions:use",
        "bot.submissions:logs",
        "bot.download:download",
        "bot.submissions:delete_version",
        "bot.match:match",
        "bot.profiles:edit",
        "bot.profiles:tag",
        "bot.profiles:retire",
        "bot.rulings:disqualify",
        "bot.rulings:reinstate",
        "bot.rulings:erase",
        "bot.import_:import_",
        "bot.tokens:rotate_token",
        "bot.tokens:revoke_token",
    ),
    group(
        "tournament",
        "Start, steer and read tournaments.",
        "tournament.create:create",
        "tournament.browse:show",
        "tournament.browse:list_",
        "tournament.browse:cross_table",
        "tournament.export:export",
        "tournament.download:download",
        "tournament.control:pause",
        "tournament.control:resume",
        "tournament.control:cancel",
        "tournament.control:withdraw",
        "tournament.control:reveal",
    ),
    group(
        "ladder",
        "Rate every new version within minutes.",
        "ladder:start",
        "ladder:stop",
        "ladder:show",
        "ladder:export",
    ),
    group(
        "schedule",
        "Start tournaments at set times.",
        "schedule:create",
        "schedule:list_",
        "schedule:show",
        "schedule:edit",
        "schedule:pause",
        "schedule:resume",
        "schedule:delete",
        "schedule:run",
    ),
    group(
        "front-page",
        "Name the arena, and write its rules, dates and news.",
        "front_page:show",
        "front_page:edit",
    ),
    group(
        "staff", "Give assistants tokens of their own.", "staff:add", "staff:list_", "staff:revoke"
    ),
    group(
        "game",
        "Look at, watch, review or rerun games, or void one.",
        "game.browse:list_",
        "game.browse:show",
        "game.view:view",
        "game.watch:watch",
        "game.void:void",
        "game.review:review",
        "game.repro:repro",
    ),
)


class _Root(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands, self.help = _COMMANDS.commands, _COMMANDS.help


app = typer.Typer(cls=_Root, no_args_is_help=True, add_completion=False, rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def _root(version: bool = typer.Option(False, "--version", help="Print the version.")) -> None:
    if version:
        print(__version__)
        raise typer.Exit
