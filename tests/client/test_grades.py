"""The grade sheet."""

import csv
import io
from zoneinfo import ZoneInfo

from arena.client.grades import GradeSheet
from arena.client.rosters import read_roster
from arena.v1 import grades_pb2 as pb
from arena.v1.tournaments_pb2 import Tournament

NOON = 1_906_545_600  # of 2030-06-01, in UTC
GRADING = Tournament(
    tag="5b",
    bots=["house-greedy", "ref@sub-1", "one", "two"],
    grading={"references": ["house-greedy", "ref"]},
    create_time={"seconds": NOON + 100},
    standings=[{"bot": "ref@sub-1", "forfeits": 3}, {"bot": "one", "forfeits": 1}],
)
ONE = pb.Grade(
    bot="one",
    status=pb.GRADE_STATUS_GRADED,
    version="sub-2",
    submit_time={"seconds": NOON - 60},
    deadline={"seconds": NOON},
    scores={"house-greedy": 1, "ref": 0.25},
    forfeits={"timeout": 1},
    roster={
        "headings": ["ID", "=Status", "Status", "", ""],
        "rows": [
            {"author": "Zoë", "cells": ["007", "=1+1", "active", "x", "y"]},
            {"author": "@Bo", "cells": ["008", "", "", "", ""]},
        ],
    },
)
TWO = pb.Grade(
    bot="two",
    author="Cy",
    status=pb.GRADE_STATUS_LATE,
    deadline={"seconds": NOON + 3600},
    late_time={"seconds": NOON + 200},
)


def rows(sheet):
    text = "".join(sheet.csv(ZoneInfo("Europe/Paris")))
    assert text.startswith("\ufeff")
    return list(csv.reader(io.StringIO(text[1:])))


def test_each_member_has_a_row_with_the_rosters_columns_and_no_formula():
    headings, zoe, bo, cy = rows(GradeSheet(GRADING, [ONE, TWO]))
    assert headings[:8] == ["ID", "'=Status", "Status", "", "", "bot", "author", "arena status"]
    assert zoe == [
        *("007", "'=1+1", "active", "x", "y", "one", "Zoë", "graded", "sub-2"),
        *("2030-06-01 13:59:00+02:00", "2030-06-01 14:00:00+02:00"),
        *("1", "0.25", "0.625", "1", "0", "0", ""),
    ]
    assert bo[6] == "'@Bo" and bo[7:] == zoe[7:]
    assert cy[:10] == ["", "", "", "", "", "two", "Cy", "late", "", ""]
    assert "extension had not ended" in cy[-1] and "at 2030-06-01 14:03:20+02:00" in cy[-1]


def test_a_roster_gives_the_order_and_the_columns_and_leaves_nobody_out():
    roster = read_roster(b"team,student,mail\nThree,Di,d@x\nOne,Zoe,z@x\n", "class.csv")
    sheet = GradeSheet(GRADING, [ONE, TWO], roster)
    assert [row[:6] for row in rows(sheet)[1:]] == [
        ["Three", "Di", "d@x", "three", "Di", "not registered"],
        ["One", "Zoe", "z@x", "one", "Zoe", "graded"],
        ["", "", "", "two", "Cy", "late"],
    ]
    assert sheet.notes() == [
        "Graded: 1 of 3 bots.",
        "Not registered: three.",
        "Late: two.",
        "Not in the roster, and listed last: two.",
        "Warning: the reference ref@sub-1 forfeited 3 games, which raises the scores against it.",
    ]
    three, one, _ = sheet.json()
    assert (three["version"], three["submitted"]) == (None, None)
    assert three["scores"] == {"house-greedy": 0, "ref": 0}
    assert (one["submitted"], one["scores"]["ref"]) == ("2030-06-01T11:59:00Z", 0.25)
    assert one["students"] == [{"team": "One", "student": "Zoe", "mail": "z@x"}]
