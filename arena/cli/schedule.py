"""The `arena schedule` commands, which plan tournaments for set times."""

import uuid
from dataclasses import asdict
from typing import Annotated

import typer

from arena.cli.options import DryRun, Json, UsageError, Wait, deadline_option, expand
from arena.cli.output import print_json, print_list, print_table, say
from arena.cli.tournament import progress, standings
from arena.cli.tournament.options import requested_tournament
from arena.client.calls import Client
from arena.client.connection import Connection
from arena.client.schedule_edits import DEFAULTS, update_request
from arena.client.schedules import run_time, schedule_json
from arena.client.times import local_zone, parse_time
from arena.client.tournament_options import GameOptions, TournamentOptions
from arena.client.tournaments import get_tournament, tournament_json
from arena.common.errors import ArenaError, Invalid
from arena.competition.cron import zone
from arena.v1 import schedules_pb2 as pb

ScheduleName = Annotated[str, typer.Argument(metavar="NAME", help="The schedule's name.")]
Cron = Annotated[str, typer.Option(metavar="EXPR", help='Again and again: "0 22 * * *" or @daily.')]
At = Annotated[str, typer.Option(metavar="TIME", help='Once: "2030-06-01 14:00".')]


@expand
def create(
    name: ScheduleName,
    tournament_options: TournamentOptions,
    game_options: GameOptions,
    connection: Connection,
    cron: Cron = "",
    at: At = "",
    timezone: Annotated[
        str, typer.Option(metavar="TZ", help="Like Europe/Amsterdam. Default: this machine's.")
    ] = "",
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Plan a tournament, once or again and again."""
    if bool(cron) == bool(at):
        raise UsageError("Say when it runs, with either --cron or --at.")
    time_zone = timezone or local_zone()
    schedule = pb.Schedule(
        name=name,
        cron=cron,
        time_zone=time_zone,
        tournament=requested_tournament(tournament_options, game_options, time_zone),
    )
    if at:
        try:
            schedule.run_time.FromDatetime(run_time(parse_time(at, time_zone), schedule.tournament))
        except Invalid as error:
            raise UsageError(str(error)) from None
    request = pb.CreateScheduleRequest(
        schedule=schedule, request_id=uuid.uuid4().hex, validate_only=dry_run
    )
    with connection.client() as client:
        made = client.call(client.schedules.CreateSchedule, request)
    _report_with_preview(made, json)
    if dry_run and not json:
        say("Nothing was created.")


@expand
def edit(
    context: typer.Context,
    name: ScheduleName,
    tournament_options: TournamentOptions,
    game_options: GameOptions,
    connection: Connection,
    cron: Cron = "",
    at: At = "",
    timezone: Annotated[str, typer.Option(metavar="TZ", help="Like Europe/Amsterdam.")] = "",
    reset: Annotated[
        list[str] | None,
        typer.Option(metavar="OPTION", help="Give an option its default again: --reset hidden."),
    ] = None,
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Change a schedule's later runs. Options that you leave out stay as they are."""
    if cron and at:
        raise UsageError("Say when it runs, with either --cron or --at.")
    values = asdict(tournament_options) | asdict(game_options)
    changes = {option: values[option] for option in DEFAULTS if _was_typed(context, option)}
    for typed in reset or ():
        if (option := typed.lstrip("-").replace("-", "_")) not in DEFAULTS or option in changes:
            raise UsageError(
                f"Cannot reset {typed}. --reset takes an option of the tournament, such as "
                "hidden, that the command does not also set."
            )
        changes[option] = DEFAULTS[option]
    with connection.client() as client:
        stored = _get(client, name)
        if tournament_options.versions_as_of is not None:
            deadline_option(tournament_options.versions_as_of, timezone or stored.time_zone)
        try:
            request = update_request(stored, changes, cron, at, timezone)
        except Invalid as error:
            raise UsageError(str(error)) from None
        request.validate_only = dry_run
        _report_with_preview(client.call(client.schedules.UpdateSchedule, request), json)
    if dry_run and not json:
        say("Nothing was changed.")


@expand
def list_(connection: Connection, json: Json = False) -> None:
    """List the schedules, each with its next run."""
    with connection.reader() as client:
        pages = client.pages(client.schedules.ListSchedules, pb.ListSchedulesRequest())
        found = [schedule for page in pages for schedule in page.schedules]
    rows = [schedule_json(schedule) if json else _row(schedule) for schedule in found]
    columns = ("name", "when", "time_zone", "next_run", "last_run")
    print_list(rows, json, columns, "No schedules yet. Make one: `arena schedule create`.")


@expand
def show(name: ScheduleName, connection: Connection, json: Json = False) -> None:
    """Show a schedule and its latest runs."""
    with connection.reader() as client:
        found = _get(client, name)
    _report(found, json)
    if not json:
        say()
        print_table(
            schedule_json(found)["runs"], ("run", "started", "tournament", "skipped"), "No runs."
        )


@expand
def pause(name: ScheduleName, connection: Connection, json: Json = False) -> None:
    """Start no runs until it is resumed."""
    with connection.client() as client:
        done = client.call(client.schedules.PauseSchedule, pb.PauseScheduleRequest(name=name))
    _report(done.schedule, json)


@expand
def resume(name: ScheduleName, connection: Connection, json: Json = False) -> None:
    """Carry on from the next time that is due."""
    with connection.client() as client:
        done = client.call(client.schedules.ResumeSchedule, pb.ResumeScheduleRequest(name=name))
    _report(done.schedule, json)


@expand
def delete(name: ScheduleName, connection: Connection, json: Json = False) -> None:
    """Delete a schedule. Its tournaments stay."""
    with connection.client() as client:
        client.call(client.schedules.DeleteSchedule, pb.DeleteScheduleRequest(name=name))
    if json:
        print_json({"name": name, "deleted": True})
    else:
        say(f"Deleted the schedule {name}.")


@expand
def run(name: ScheduleName, connection: Connection, wait: Wait = False, json: Json = False) -> None:
    """Start a run now, besides those that are planned."""
    with connection.client() as client:
        request = pb.RunScheduleRequest(name=name, request_id=uuid.uuid4().hex)
        started = client.call(client.schedules.RunSchedule, request).run
        if started.skip_reason:
            raise ArenaError(f"The run was skipped. {started.skip_reason}")
        tournament = get_tournament(client, started.tournament_id)
    progress.report(connection, tournament, wait, json)


def _get(client: Client, name: str) -> pb.Schedule:
    return client.call(client.schedules.GetSchedule, pb.GetScheduleRequest(name=name)).schedule


def _was_typed(context: typer.Context, option: str) -> bool:
    source = context.get_parameter_source(option)
    return source is not None and source.name == "COMMANDLINE"


def _report_with_preview(
    done: pb.CreateScheduleResponse | pb.UpdateScheduleResponse, json: bool
) -> None:
    if json:
        preview = None if done.skip_reason else tournament_json(done.tournament)
        print_json(
            schedule_json(done.schedule) | {"preview": preview, "skipped": done.skip_reason or None}
        )
        return
    _report(done.schedule, json)
    if done.skip_reason:
        say(f"As things stand, a run would be skipped. {done.skip_reason}")
    else:
        standings.print_forecast(done.tournament)


def _report(schedule: pb.Schedule, json: bool) -> None:
    if json:
        print_json(schedule_json(schedule))
    else:
        row = _row(schedule)
        say("Schedule {name}: {when}, {time_zone}. Next run: {next_run}.".format_map(row))


def _row(schedule: pb.Schedule) -> dict[str, str]:
    next_run = "paused" if schedule.paused else "none"
    if schedule.HasField("next_run_time"):
        next_run = (
            f"{schedule.next_run_time.ToDatetime(zone(schedule.time_zone)):%a %Y-%m-%d %H:%M}"
        )
    last = [
        f"tournament {r.tournament_id}" if r.tournament_id else "skipped" for r in schedule.runs
    ]
    return {
        "name": schedule.name,
        "when": schedule.cron or "once",
        "time_zone": schedule.time_zone,
        "next_run": next_run,
        "last_run": last[0] if last else "",
    }
