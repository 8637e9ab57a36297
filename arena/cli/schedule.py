"""The `arena schedule` commands, which plan tournaments for set times."""

import uuid
from typing import Annotated

import typer

from arena.cli.options import DryRun, Json, UsageError, Wait, expand
from arena.cli.output import print_json, print_list, print_table, say
from arena.cli.tournament import progress, standings
from arena.cli.tournament.options import requested_tournament
from arena.client.connection import Connection
from arena.client.schedules import run_time, schedule_json
from arena.client.times import local_zone, parse_time
from arena.client.tournament_options import GameOptions, TournamentOptions
from arena.client.tournaments import get_tournament, tournament_json
from arena.common.errors import ArenaError, Invalid
from arena.competition.cron import zone
from arena.v1 import schedules_pb2 as pb

ScheduleName = Annotated[str, typer.Argument(metavar="NAME", help="The schedule's name.")]


@expand
def create(
    name: ScheduleName,
    tournament_options: TournamentOptions,
    game_options: GameOptions,
    connection: Connection,
    cron: Annotated[
        str, typer.Option(metavar="EXPR", help='Again and again: "0 22 * * *" or @daily.')
    ] = "",
    at: Annotated[str, typer.Option(metavar="TIME", help='Once: "2030-06-01 14:00".')] = "",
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
    if json:
        preview = None if made.skip_reason else tournament_json(made.tournament)
        print_json(
            schedule_json(made.schedule) | {"preview": preview, "skipped": made.skip_reason or None}
        )
        return
    _report(made.schedule, json)
    if made.skip_reason:
        say(f"As things stand, a run would be skipped. {made.skip_reason}")
    else:
        standings.print_forecast(made.tournament)
    if dry_run:
        say("Nothing was created.")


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
        found = client.call(client.schedules.GetSchedule, pb.GetScheduleRequest(name=name)).schedule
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
