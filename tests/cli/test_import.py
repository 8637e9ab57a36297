"""`arena bot import`, against an arena."""

import csv
import json

import pytest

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
