"""Starting a grading, and making the sheet of one that has finished."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp

from arena.client.calls import Client
from arena.client.exports import csv_line
from arena.client.messages import iso_time
from arena.client.rosters import Roster
from arena.client.tournament_options import split_names
from arena.client.tournaments import get_tournament
from arena.common.errors import NotFound
from arena.common.settings import Millis, flag
from arena.common.text import checked_name
from arena.v1 import grades_pb2 as pb
from arena.v1.bots_pb2 import RosterRow, RosterRows
from arena.v1.game_pb2 import TimeControl
from arena.v1.tournaments_pb2 import Grading, Tournament

BOARDS, MOVE_TIME_MS = 10, 1000
"""What a grading plays unless it is told otherwise."""

_CAUSES = ("timeout", "illegal", "disconnect")
_Column = tuple[str, int]  # a heading, and how often it has come before in its roster


@dataclass(frozen=True, slots=True)
class GradingOptions:
    """The flags that say whom to grade, and how."""

    tag: str = flag("", "Grade the bots that have this tag.", metavar="TAG", show_default=False)
    bots: str = flag("", "Grade these bots instead.", metavar="NAMES", show_default=False)
    against: str = flag(
        "",
        "The references: house bots, hosted bots or BOT@VERSION.",
        metavar="NAMES",
        show_default=False,
    )
    as_of: str = flag("", "The deadline.", metavar="TIME", show_default=False)
    boards: int = flag(BOARDS, "Boards against each reference.", min=1, max=10**9)
    move_time: Millis = flag(Millis(MOVE_TIME_MS), "Time for each move.")
    seed: int | None = flag(
        None, "Picks the boards. Default: those of the earlier gradings.", min=0, max=2**64 - 1
    )
    title: str = flag("", "A name for people to read.", metavar="TEXT", show_default=False)

    def request(self, deadline: datetime, extensions: Mapping[str, datetime]) -> Tournament:
        """Return the tournament to create. `deadline` is `as_of` as it was read."""
        terms = split_names(self.against), deadline, extensions, self.boards, self.move_time
        bots = split_names(self.bots)
        return grading_request(self.tag, *terms, bots=bots, seed=self.seed, title=self.title)


def grading_request(
    tag: str,
    references: Sequence[str],
    deadline: datetime,
    extensions: Mapping[str, datetime],
    boards: int = BOARDS,
    move_time_ms: int = MOVE_TIME_MS,
    **more: Any,
) -> Tournament:
    """Return the tournament to create for a grading. `more` are further fields, such as `bots`."""
    grading = Grading(references=references)
    for bot, end in extensions.items():
        grading.extensions[checked_name(bot)].FromDatetime(end)
    control = TimeControl(move_time_ms=move_time_ms)
    request = Tournament(tag=tag, grading=grading, boards=boards, time_control=control, **more)
    request.versions_as_of.FromDatetime(deadline)
    return request


def get_grading(client: Client, id: str) -> Tournament:
    """Return the grading with this id. Raises NotFound, also for any other tournament."""
    if not (tournament := get_tournament(client, id)).HasField("grading"):
        raise NotFound(f"Tournament {id} is not a grading. See `arena tournament list`.")
    return tournament


def list_grades(client: Client, id: str) -> list[pb.Grade]:
    """Return the grades of a finished grading, in order of bot."""
    pages = client.pages(client.grades.ListGrades, pb.ListGradesRequest(id=id))
    return [grade for page in pages for grade in page.grades]


@dataclass(frozen=True, slots=True)
class _Line:
    """One bot of the sheet, with its members' rows."""

    grade: pb.Grade
    roster: RosterRows
    status: str


class GradeSheet:
    """A finished grading as a table with a row for each student, or as JSON with one for each bot.

    It lists the students of `roster` in that order, and then every other bot. A grading by tag also
    lists those who have no bot. Without `roster`, the rows are those of the latest imports.
    """

    def __init__(
        self, tournament: Tournament, grades: Iterable[pb.Grade], roster: Roster | None = None
    ) -> None:
        """`tournament` must have its standings."""
        self._tournament, self._references = tournament, list(tournament.grading.references)
        self._lines: list[_Line] = []
        left = {grade.bot: grade for grade in grades}
        for entry in roster.bots if roster else ():
            if (name := entry.bot.name) in left or tournament.tag:
                rows = RosterRows(headings=roster.headings if roster else (), rows=entry.rows)
                grade = left.pop(name, pb.Grade(bot=name, author=entry.bot.author))
                self._lines.append(_Line(grade, rows, _status(grade)))
        self._lines += [_Line(grade, grade.roster, _status(grade)) for grade in left.values()]
        self._not_in_roster = list(left) if roster else []

    def json(self) -> list[dict[str, Any]]:
        """Return each bot's grade as JSON values, with its members' cells by heading."""
        return [
            {
                "bot": grade.bot,
                "author": grade.author,
                "status": line.status.replace(" ", "_"),
                "version": grade.version or None,
                "submitted": iso_time(grade.submit_time),
                "deadline": iso_time(grade.deadline),
                "scores": dict(zip(self._references, self._scores(grade), strict=True)),
                "forfeits": {cause: grade.forfeits.get(cause, 0) for cause in _CAUSES},
                "note": self._note(grade, UTC),
                "students": [
                    dict(zip(line.roster.headings, row.cells, strict=True))
                    for row in line.roster.rows
                ],
            }
            for line in self._lines
            for grade in [line.grade]
        ]

    def table(self, zone: tzinfo | None) -> list[list[Any]]:
        """Return the headings, and then a row for each student. Times are given in `zone`.

        None is this machine's zone. The roster's columns come first, and a heading of ours that it
        has too gets "arena" in front.
        """
        columns = list(dict.fromkeys(c for line in self._lines for c in _columns(line.roster)))
        ours = ["bot", "author", "status", "version", "submitted", "deadline"]
        ours += [*(f"v {name}" for name in self._references), "mean"]
        ours += [*(f"{cause} forfeits" for cause in _CAUSES), "note"]
        theirs = [heading for heading, _ in columns]
        taken = {heading.casefold() for heading in theirs}
        table: list[list[Any]] = [theirs + [f"arena {h}" if h in taken else h for h in ours]]
        for line in self._lines:
            grade, scores = line.grade, self._scores(line.grade)
            times = [_time(time, zone) for time in (grade.submit_time, grade.deadline)]
            results = [line.status, grade.version, *times, *scores, sum(scores) / len(scores)]
            results += [*(grade.forfeits.get(c, 0) for c in _CAUSES), self._note(grade, zone)]
            for row in line.roster.rows or [RosterRow()]:
                cells = dict(zip(_columns(line.roster), row.cells, strict=False))
                own = [cells.get(column, "") for column in columns]
                table.append([*own, grade.bot, row.author or grade.author, *results])
        return table

    def csv(self, zone: tzinfo | None) -> Iterator[str]:
        """Yield the `table` as CSV that is safe to open: a byte-order mark, and then its lines."""
        yield "\ufeff"  # the byte-order mark tells spreadsheets that this is UTF-8
        yield from map(csv_line, self.table(zone))

    def notes(self) -> list[str]:
        """Return sentences for the teacher: how many bots have each status, and any warnings."""
        by_status: dict[str, list[str]] = {}
        for line in self._lines:
            by_status.setdefault(line.status, []).append(line.grade.bot)
        notes = [f"Graded: {len(by_status.pop('graded', []))} of {len(self._lines)} bots."]
        notes += [f"{status.capitalize()}: {_some(bots)}." for status, bots in by_status.items()]
        if self._not_in_roster:
            notes.append(f"Not in the roster, and listed last: {_some(self._not_in_roster)}.")
        references = self._tournament.bots[: len(self._references)]
        for each in self._tournament.standings:
            if each.bot in references and (lost := each.forfeits + each.no_shows):
                notes.append(
                    f"Warning: the reference {each.bot} forfeited {lost:,} games, which raises "
                    "the scores against it."
                )
        return notes

    def _scores(self, grade: pb.Grade) -> list[float]:
        return [grade.scores.get(name, 0.0) for name in self._references]

    def _note(self, grade: pb.Grade, zone: tzinfo | None) -> str:
        """Return sentences about what the other columns do not say."""
        notes = [] if grade.status else [f"No bot of this name had the tag {self._tournament.tag}."]
        if grade.deadline.ToNanoseconds() > self._tournament.create_time.ToNanoseconds():
            notes.append("Its extension had not ended, so grade it again.")
        if grade.HasField("failed_time"):
            notes.append(f"The upload of {_time(grade.failed_time, zone)} failed its trial.")
        if grade.HasField("late_time"):
            notes.append(f"Submitted after the deadline, at {_time(grade.late_time, zone)}.")
        return " ".join(notes)


def _status(grade: pb.Grade) -> str:
    name = pb.GradeStatus.Name(grade.status).removeprefix("GRADE_STATUS_")
    return name.lower().replace("_", " ") if grade.status else "not registered"


def _columns(roster: RosterRows) -> list[_Column]:
    headings = list(roster.headings)
    return [(heading, headings[:place].count(heading)) for place, heading in enumerate(headings)]


def _time(time: Timestamp, zone: tzinfo | None) -> str:
    return time.ToDatetime(UTC).astimezone(zone).isoformat(" ", "seconds") if time.seconds else ""


def _some(bots: Sequence[str], most: int = 10) -> str:
    return ", ".join(bots[:most]) + (f" and {len(bots) - most:,} more" if bots[most:] else "")
