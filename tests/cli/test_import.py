"""`arena bot import`, against an arena."""

import csv
import json
from functools import partial
from types import SimpleNamespace

import pytest

from arena.client.token_files import read_token_file
from tests.release.stored import ask

PLAIN = 'name,author,tags\nzoe,"Müller, Zoë",5b\nli-2,Li,\n'


@pytest.mark.long
def test_an_import_is_all_or_nothing_and_safe_to_repeat(new_arena, connect, cli, tmp_path):
    arena, roster, file = new_arena(), tmp_path / "class.csv", tmp_path / "class-tokens.csv"

    def load(text, **options):
        roster.write_text(text, "utf-8")
        return cli("bot", "import", roster, "--tag=term1", "--json", on=arena, **options)

    def tokens():
        return {
            row["name"]: row["token"]
            for row in csv.DictReader(file.read_text("utf-8-sig").splitlines())
        }

    load(PLAIN + "no good,X\n", status=1)
    assert arena.bots() == [] and not file.exists()
    assert json.loads(load(PLAIN).stdout)["created"] == ["zoe", "li-2"]
    first = tokens()
    assert file.stat().st_mode & 0o077 == 0
    stranger = connect(arena)
    again = json.loads(load(f"{PLAIN}new,N\n{stranger.name},S\n").stdout)
    assert (again["created"], again["without_token"]) == (["new"], [stranger.name])
    assert first.items() <= tokens().items() and tokens()[stranger.name] == ""

    file.unlink()  # as if the command had died before it could write
    load(PLAIN)
    for token in (first["zoe"], tokens()["zoe"]):
        assert (
            connect(arena, again=type("Bot", (), {"name": "zoe", "token": token})).welcome.bot
            == "zoe"
        )
    assert (
        "not a file of tokens"
        in cli("bot", "import", roster, "--tokens", roster, on=arena, status=1).stderr
    )

    cli("bot", "retire", "new", on=arena)
    cli("bot", "tag", stranger.name, "term1", "--remove", on=arena)
    made = cli("tournament", "create", "--tag=term1", "--dry-run", "--json", on=arena)
    assert json.loads(made.stdout)["bots"] == ["li-2", "zoe"]


@pytest.mark.long
def test_a_name_passes_to_next_terms_team_only_with_update(new_arena, connect, cli, tmp_path):
    arena, roster, file = new_arena(), tmp_path / "class.csv", tmp_path / "class-tokens.csv"
    load = partial(cli, "bot", "import", roster, on=arena)
    roster.write_text("Team,Student,ID\nteam2,Ann,S1\nteam2,Ben,S2\nteam3,Cy,S3\n")
    shown = load("--tag=spring", "--dry-run").stdout
    assert "name from 'Team'" in shown and "Ann, Ben" in shown
    assert not arena.bots() and not file.exists()
    load("--tag=spring")
    [rows] = ask(arena, "bots", "ListRosterRows", bot="team2")["bots"]
    assert [row["cells"][2] for row in rows["rows"]] == ["S1", "S2"]
    arena.cancel(id := arena.create(["team2", "team3"]))
    token = read_token_file(file)["team2"]["token"]
    old = connect(arena, again=SimpleNamespace(name="team2", token=token))

    roster.write_text("Team,Student,ID\nteam2,Di,S4\n")
    assert "--update" in load("--tag=autumn", status=1).stderr
    assert json.loads(load("--tag=autumn", "--update", "--json").stdout)["handed_over"] == ["team2"]
    assert old.ending()[0] == "UNAUTHENTICATED" and token not in file.read_text()
    standings = cli("tournament", "export", id, "--table=standings", on=arena).stdout
    assert "Ann, Ben" in standings and "S1" not in standings

    terms = "--at=2999-06-01 23.59", "--versions-as-of=2999-06-01 23:59", "--timezone=Asia/Tokyo"
    made = cli("schedule", "create", "marks", *terms, "--tag=autumn", on=arena)
    assert "2999-06-01 23:59:59 Asia/Tokyo" in made.stderr and "2999-06-02 00:00" in made.stdout
