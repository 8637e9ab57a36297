"""The form that plans a tournament, alone or for a schedule, and the forecast that answers it."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from arena.client.times import spelled_out
from arena.client.tournament_options import GameOptions, TournamentOptions
from arena.common.errors import Invalid
from arena.competition.cron import zone
from arena.v1.tournaments_pb2 import Tournament
from arena.web.admin.fields import label, read_options

# The fields that each format shows. The first must be filled in.
_FORMATS = {
    "round_robin": (),
    "bracket": ("groups", "playoff", "extra_boards"),
    "swiss": ("swiss", "playoff", "extra_boards"),
    "gauntlet": ("gauntlet",),
}


def read_plan(form: Mapping[str, str]) -> tuple[TournamentOptions, GameOptions]:
    """Return the form's options, without those of the formats that were not chosen."""
    if (shown := _FORMATS.get(form.get("format", "round_robin"))) is None:
        raise Invalid("Choose one of the formats.")
    if shown and shown[0] not in form:
        raise Invalid(f"This format needs “{label(shown[0])}”.")
    others = {name for names in _FORMATS.values() for name in names} - {*shown}
    form = {name: text for name, text in form.items() if name not in others}
    return read_options(TournamentOptions, form), read_options(GameOptions, form)


def forecast(
    planned: Tournament,
    time_zone: str,
    times: Mapping[str, datetime] | None = None,
    skip_reason: str = "",
) -> dict[str, Any]:
    """Return what is shown of a tournament that has only been checked. `times` go by label."""
    has_deadline = planned.HasField("versions_as_of")
    deadline = (
        {"Deadline": planned.versions_as_of.ToDatetime(zone(time_zone))} if has_deadline else {}
    )
    spelled = {name: spelled_out(time) for name, time in {**deadline, **(times or {})}.items()}
    return {"tournament": planned, "times": spelled, "skip_reason": skip_reason}
