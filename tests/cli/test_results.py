"""Exports, and what `arena verify` finds in a full one."""

import csv
import io
import json

import pytest

from arena.cli.verify import verify
from arena.common.errors import Invalid
from arena.v1.bots_pb2 import RegisterBotRequest
from tests.commands import run_arena
from tests.rig.arena import Arena
from tests.samples import lines
from tests.wire_bots import WireBot

NASTY = '=HYPERLINK("x"),<b>\x1b[31m\u202e\nZoë'


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """Runs commands on an arena whose tournament has played games, forfeits and walkovers."""
    with Arena(tmp_path_factory.mktemp("results")) as arena:
        request = RegisterBotRequest(name="eve", title=NASTY, author="@eve")
        token = arena.call("bots", "RegisterBot", request).token
        arena.register("away")
        with WireBot(arena.address, "eve", token, version="=1+1") as eve:
            eve.play_on(lambda bot, turn: bot.reply(turn, action=None, note=NASTY))
            arena.finish(
                arena.create(["house-random", "house-greedy", "eve", "away"], patience_ms=0)
            )
        yield lambda *args: run_arena(*args, data=arena.data).stdout


@pytest.fixture(scope="module")
def full(played):
    return played("tournament", "export", "1", "--full")


def table(played, name):
    text = played("tournament", "export", "1", "--format=csv", f"--table={name}")
    assert text.startswith("\ufeff")
    return list(csv.DictReader(io.StringIO(text[1:])))


def test_users_text_stays_inert_in_csv_and_in_the_terminal(played):
    eve = next(row for row in table(played, "standings") if row["bot"] == "eve")
    assert eve["title"] == "'" + r'=HYPERLINK("x"),<b>\x1b[31m\u202e\nZoë'
    assert (eve["author"], eve["version"], eve["points"]) == ("'@eve", "'=1+1", "2")
    forfeit = next(row for row in table(played, "games") if row["forfeit"] == "illegal")
    for text in (str(forfeit["explanation"]), played("game", "show", forfeit["game"])):
        assert r"\x1b[31m\u202e" in text and not {"\x1b", "\u202e"} & set(text)


def test_the_cross_table_adds_up_to_the_standings(played):
    rows = json.loads(played("tournament", "cross-table", "1", "--json"))
    standings = json.loads(played("tournament", "show", "1", "--json"))["standings"]
    assert [sum(filter(None, row["scores"])) for row in rows] == [s["points"] for s in standings]
    assert [row["games"] for row in rows] == [[2 * (i != j) for j in range(4)] for i in range(4)]
    assert table(played, "cross")[2] == {
        "place": "3",
        "bot": "eve",
        "v house-random": "0",
        "v house-greedy": "0",
        "v eve": "",
        "v away": "2",
    }


def test_ratings_are_strict_json_even_for_a_bot_with_no_games(played):
    rows = json.loads(played("ratings", "--json"), parse_constant=pytest.fail)
    assert [(row["bot"], row["games"]) for row in rows[2:]] == [("eve", 4), ("away", 0)]
    assert all(row["error"] > 0 and row["provisional"] for row in rows)


def first(lines, kind):
    return next(line for line in lines if line.get("kind") == kind)


def another_board(export):
    other = lines("games.jsonl")[0]
    first(export, None).update(other, forfeits=[None, None])


TAMPERING = {
    "nothing": (lambda export: None, None),
    "the seed": (lambda export: export[0].update(seed="1"), "do not give the published hash"),
    "the terms": (lambda export: export[0].update(players=0), "not ones that can be played"),
    "a board": (another_board, "not the one that the seed gives"),
    "the seats": (lambda export: first(export, None)["bots"].reverse(), "the schedule seats"),
    "a lost game": (lambda export: export.pop(1), "11 of the tournament's games"),
    "a doubled game": (lambda export: export.insert(1, export[1]), "is repeated"),
    "a walkover": (
        lambda export: first(export, "walkover")["results"][0].update(rank=3),
        "walkover",
    ),
    "the points": (lambda export: export[-1]["standings"][0].update(points=9), "points should be"),
    "a place": (lambda export: export[-1]["standings"][3].update(place=1), "place should be 4"),
    "the end": (lambda export: export.pop(), "stops before"),
}


@pytest.mark.parametrize("what", TAMPERING)
def test_verify_finds_whatever_was_changed_in_a_full_export(full, tmp_path, capsys, what):
    export, (change, why) = [json.loads(line) for line in full.splitlines()], TAMPERING[what]
    change(export)
    (file := tmp_path / "export").write_text("\n".join(map(json.dumps, export)))
    if why:
        with pytest.raises(Invalid, match=why):
            verify(file)
    else:
        verify(file)
        assert export[0]["seed_hash"] in capsys.readouterr().out
