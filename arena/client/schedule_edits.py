"""Turning changed options into the request that edits a schedule."""

from collections.abc import Mapping
from dataclasses import fields, replace
from datetime import UTC
from typing import Any

from google.protobuf.field_mask_pb2 import FieldMask

from arena.client.schedules import run_time
from arena.client.times import parse_time
from arena.client.tournament_options import GameOptions, TournamentOptions
from arena.common.errors import Invalid
from arena.common.settings import Millis
from arena.v1.schedules_pb2 import Schedule, UpdateScheduleRequest
from arena.v1.tournaments_pb2 import Tournament

DEFAULTS = {
    field.name: field.default for kind in (TournamentOptions, GameOptions) for field in fields(kind)
}
"""Every option of a schedule's tournament, with its default."""

# A new value for one of these options drops the stored values of those that it rules out.
_RULES_OUT = {
    "bots": ("tag",),
    "tag": ("bots",),
    "groups": ("swiss", "gauntlet"),
    "swiss": ("groups", "gauntlet"),
    "playoff": ("gauntlet",),
    "gauntlet": ("groups", "swiss", "playoff"),
}


def update_request(
    stored: Schedule, changes: Mapping[str, Any], cron: str, at: str, time_zone: str
) -> UpdateScheduleRequest:
    """Return the request that gives a schedule these options, and leaves the others as they are.

    `changes` has some of the names in DEFAULTS. An empty `cron`, `at` or `time_zone` changes
    nothing. Raises Invalid.
    """
    zone = time_zone or stored.time_zone
    dropped = [other for name in changes if changes[name] for other in _RULES_OUT.get(name, ())]
    before = _tournament(stored.tournament, {}, zone)
    after = _tournament(stored.tournament, {n: DEFAULTS[n] for n in dropped} | {**changes}, zone)
    old, new = ({f.name: value for f, value in each.ListFields()} for each in (before, after))
    changed = {name for name in old | new if old.get(name) != new.get(name)}
    changed |= changes.keys() & {"seed", "versions_as_of"}  # `before` has neither
    paths = [f"tournament.{name}" for name in sorted(changed)]
    schedule = Schedule(name=stored.name, time_zone=zone, tournament=after)
    if time_zone:
        paths.append("time_zone")
    if cron:
        schedule.cron = cron
        paths.append("cron")
    elif at or ("versions_as_of" in changed and stored.HasField("run_time")):
        time = parse_time(at, zone) if at else stored.run_time.ToDatetime(UTC)
        with_deadline = after if "versions_as_of" in changed else stored.tournament
        schedule.run_time.FromDatetime(run_time(time, with_deadline))
        paths.append("run_time")
    if not (paths or changes):
        raise Invalid("Say what to change, as in --cron @daily or --boards 10.")
    mask = FieldMask(paths=paths or ["time_zone"])  # a mask cannot be empty
    return UpdateScheduleRequest(schedule=schedule, update_mask=mask)


def stored_options(stored: Tournament) -> tuple[TournamentOptions, GameOptions]:
    """Return the options that give a schedule's tournament, but for its seed and its deadline."""
    with_playoff = stored.swiss if stored.HasField("swiss") else stored.bracket
    options = TournamentOptions(
        bots=",".join(stored.bots) or None,
        tag=stored.tag or None,
        groups=stored.bracket.groups,
        swiss=stored.swiss.rounds or None,
        playoff=with_playoff.playoff,
        extra_boards=with_playoff.extra_boards if with_playoff.HasField("extra_boards") else 3,
        gauntlet=stored.gauntlet.bot or None,
        unrated=stored.unrated,
        hidden=stored.hidden,
        hosted_only=stored.hosted_only,
        title=stored.title,
        finish_within=Millis(stored.finish_within_ms) or None,
        games_at_once=stored.games_at_once,
    )
    game = GameOptions(
        players=stored.players,
        boards=stored.boards,
        move_time=Millis(stored.time_control.move_time_ms) or None,
        bank=Millis(stored.time_control.bank_ms),
        patience=Millis(stored.patience_ms),
    )
    return options, game


def _tournament(stored: Tournament, changes: Mapping[str, Any], time_zone: str) -> Tournament:
    """Return what the stored tournament's options give, with the changes made to them."""
    options, game = stored_options(stored)
    of_game = {field.name for field in fields(game)}
    game = replace(game, **{name: changes[name] for name in changes.keys() & of_game})
    options = replace(options, **{name: changes[name] for name in changes.keys() - of_game})
    return options.tournament(game, time_zone)
