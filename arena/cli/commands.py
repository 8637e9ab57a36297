"""The table of all commands, in the order in which `--help` lists them.

A command is a plain function. Its name is the command's name, and its docstring is the help text.
"""

from collections.abc import Callable

import typer

from arena import __version__
from arena.cli import compare, front_page, ladder, login, play, ratings, schedule, staff, verify
from arena.cli.bot import check, import_, match, new, profiles, run, submissions, tokens
from arena.cli.bot import download as bot_download
from arena.cli.bot import ratings as bot_ratings
from arena.cli.game import browse as game_browse
from arena.cli.game import repro, review, void, watch
from arena.cli.options import Command
from arena.cli.server import admin, demo, doctor, repair, runners, serve, web
from arena.cli.tournament import browse as tournament_browse
from arena.cli.tournament import control, create, export
from arena.cli.tournament import download as tournament_download


def _group(help: str, *commands: Callable[..., None]) -> typer.Typer:
    """Return a group of commands, in which `head_to_head` is head-to-head and `list_` is list."""
    group = typer.Typer(
        help=help, no_args_is_help=True, add_completion=False, rich_markup_mode=None
    )
    for command in commands:
        group.command(command.__name__.rstrip("_").replace("_", "-"), cls=Command)(command)
    return group


app = _group(
    "A tournament server and bot arena for Hey, That's My Fish!",
    serve.serve,
    demo.demo,
    doctor.doctor,
    login.login,
    login.logout,
    runners.runner,
    runners.runners,
    runners.rotate_runner_token,
    web.web,
    play.play,
    compare.compare,
    ratings.ratings,
    verify.verify,
    admin.backup,
    admin.restore,
    repair.repair,
    admin.rotate_admin_token,
    staff.audit,
)
_GROUPS = {
    "bot": _group(
        "Write, run, submit, register and look up bots.",
        new.new,
        check.check,
        run.run,
        submissions.submit,
        tokens.register,
        profiles.list_,
        profiles.show,
        bot_ratings.history,
        bot_ratings.head_to_head,
        submissions.versions,
        submissions.use,
        submissions.logs,
        bot_download.download,
        submissions.delete_version,
        match.match,
        profiles.edit,
        profiles.tag,
        profiles.retire,
        import_.import_,
        tokens.rotate_token,
        tokens.revoke_token,
    ),
    "tournament": _group(
        "Start, steer and read tournaments.",
        create.create,
        tournament_browse.show,
        tournament_browse.list_,
        tournament_browse.cross_table,
        export.export,
        tournament_download.download,
        control.pause,
        control.resume,
        control.cancel,
        control.withdraw,
    ),
    "ladder": _group(
        "Rate every new version within minutes.",
        ladder.start,
        ladder.stop,
        ladder.show,
        ladder.export,
    ),
    "schedule": _group(
        "Start tournaments at set times.",
        schedule.create,
        schedule.list_,
        schedule.show,
        schedule.pause,
        schedule.resume,
        schedule.delete,
        schedule.run,
    ),
    "front-page": _group(
        "Name the arena, and write its rules, dates and news.", front_page.show, front_page.edit
    ),
    "staff": _group("Give assistants tokens of their own.", staff.add, staff.list_, staff.revoke),
    "game": _group(
        "Look at, watch, review or rerun games, or void one.",
        game_browse.list_,
        game_browse.show,
        watch.watch,
        void.void,
        review.review,
        repro.repro,
    ),
}
for _name, _commands in _GROUPS.items():
    app.add_typer(_commands, name=_name)


@app.callback(invoke_without_command=True)
def _root(version: bool = typer.Option(False, "--version", help="Print the version.")) -> None:
    if version:
        print(__version__)
        raise typer.Exit
