"""A Swiss tournament from its command to its page, its backup and its verified export."""

import csv
import io
import json
from functools import partial

import pytest

from arena.common.errors import Invalid
from arena.tournament.verify import ExportVerifier
from arena.v1.tournaments_pb2 import WithdrawBotRequest
from tests.commands import run_arena
from tests.rig import wait_for
from tests.rig.arena import Arena
from tests.rig.crowd import crowd
from tests.rig.web import Web
from tests.wire_bots import WireBot

BOTS = ["ada", "bob", "cy", "dee", "eve", "fay", "gone"]


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """An arena with a Swiss tournament of 4 rounds, from which `gone` was withdrawn midway."""
    with Arena(tmp_path_factory.mktemp("swiss"), "--no-house-bots") as arena:
        tokens = {name: arena.register(name) for name in BOTS}
        arena.cli = partial(run_arena, data=arena.data)
        with WireBot(arena.address, "gone", tokens.pop("gone")) as gone:
            flags = "--swiss=4", "--playoff=2", "--boards=1", "--move-time=60s"
            arena.cli("tournament", "create", "--bots", ",".join(BOTS), *flags)

            def withdraw_after_the_first_round(bot, turn):
                if len((now := arena.tournament("1")).rounds) > 1 and not now.withdrawn_bots:
                    arena.midway = arena.cli("tournament", "show", "1").stdout
                    request = WithdrawBotRequest(id="1", bot="gone")
                    arena.call("tournaments", "WithdrawBot", request)
                bot.reply(turn, action=None)

            gone.play_on(withdraw_after_the_first_round)
            with crowd(arena.address, tokens):
                arena.finish("1")
        yield arena


@pytest.fixture(scope="module")
def full(played):
    return played.cli("tournament", "export", "1", "--full").stdout


def test_the_command_shows_rounds_byes_and_buchholz(played):
    shown = json.loads(played.cli("tournament", "show", "1", "--json").stdout)
    assert shown["format"] == {"name": "swiss", "rounds": 4, "playoff": 2, "extra_boards": 3}
    first, *_, last = shown["rounds"]
    assert first["tables"][0]["bots"] == shown["bots"][0:4:3]
    assert first["byes"] == shown["bots"][-1:] and last["byes"] == []
    assert "gone" not in str(last) and "gone" not in str(shown["matches"])
    for line in shown["groups"][0]:
        seats = (zip(*t.values(), strict=True) for each in shown["rounds"] for t in each["tables"])
        scored = sum(points for table in seats for bot, points in table if bot == line["bot"])
        assert line["points"] == scored + 2 * line["byes"]
    assert " of 4\n" in played.midway and "Bye: " in played.midway
    assert "buchholz" in played.midway.lower()
    table = played.cli("tournament", "export", "1", "--table=standings").stdout
    rows = list(csv.DictReader(io.StringIO(table[1:])))
    assert [float(row["buchholz"]) for row in rows] == [s["buchholz"] for s in shown["standings"]]


def test_the_page_shows_each_round(played):
    resting = played.tournament("1").bots[-1]
    with Web(played) as web:
        latest, first = web.get("/tournaments/1").text, web.get("/tournaments/1?round=1").text
        assert web.get("/tournaments/1?round=5").status == 404
    assert "Buchholz" in latest and "Round 4 <small>of 4" in latest and "Bye:" not in latest
    assert f'Bye: <a class="name" href="/bots/{resting}">' in first


def test_a_restore_keeps_the_rounds_that_were_drawn_before_the_withdrawal(played, new_arena):
    (restored := new_arena()).restore(played.backup())
    assert wait_for(lambda: restored.finished("1")) == played.tournament("1")


def test_a_schedule_can_be_swiss(played):
    flags = "--cron=0 3 1 1 *", "--bots=ada,bob,cy", "--swiss=2", "--players=3", "--boards=1"
    played.cli("schedule", "create", "yearly", *flags)
    played.cli("schedule", "run", "yearly")
    started = played.tournament("2")
    assert (started.schedule, started.swiss.rounds, started.games_total) == ("yearly", 2, 12)


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({}, "1 to 50 rounds, not 0"),
        ({"rounds": 51}, "1 to 50 rounds, not 51"),
        ({"rounds": 1, "playoff": 1}, "A playoff has 2 to 256"),
        ({"rounds": 1, "playoff": 8}, "needs at least 8 bots, not 7"),
    ],
)
def test_options_that_cannot_be_played_are_refused(played, options, why):
    with pytest.raises(Invalid, match=why):
        played.create(BOTS, swiss=options)


def swap_opponents(export):
    """Let two bots take each other's places in the last round, in its games as in its tables."""
    head = export[0]
    seated = head["rounds"][-1]["seated"]
    seated[1], seated[2] = seated[2], seated[1]
    one, other = (head["bots"][entrant] for entrant in seated[1:3])
    for line in export[1:-1]:
        if 18 <= line.get("number", 0) < 24:
            line["bots"] = [{one: other, other: one}.get(bot, bot) for bot in line["bots"]]


TAMPERING = {
    "a pairing": (swap_opponents, "the schedule seats"),
    "a bye": (lambda export: export[0]["rounds"][0].update(byes=[0]), "rounds do not follow"),
    "the withdrawal": (lambda export: export[0].pop("withdrawn_bots"), "the schedule seats|rounds"),
    "the rounds": (lambda export: export[0]["swiss"].update(rounds=0), "1 to 50 rounds"),
    "Buchholz": (lambda export: export[-1]["standings"][0].update(buchholz=99), "buchholz should"),
}


def test_an_honest_export_verifies(played, full):
    assert "standings follow from its seed" in played.cli("verify", "-", input=full).stdout


@pytest.mark.parametrize("what", TAMPERING)
def test_verify_finds_what_was_changed(full, what):
    export, (change, why) = [json.loads(line) for line in full.splitlines()], TAMPERING[what]
    change(export)
    with pytest.raises(Invalid, match=why):
        ExportVerifier().check("\n".join(map(json.dumps, export)), "export")
