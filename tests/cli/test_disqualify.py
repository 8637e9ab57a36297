"""Disqualifying and reinstating, as the staff and the bot's author see it."""

import csv
import json
from types import SimpleNamespace

import pytest

from tests.rig.crowd import crowd
from tests.rig.web import Web

WHY = "It <b>copied</b> a rival."


@pytest.mark.long
def test_the_reason_shows_everywhere_and_the_export_verifies(arena, cli, name, connect):
    cheat, other = name(), name()
    tokens = {bot: arena.register(bot) for bot in (cheat, other)}
    with crowd(arena.address, tokens):
        id = arena.finish(arena.create([cheat, other, "house-random"])).id
    stream = connect(arena, again=SimpleNamespace(name=cheat, token=tokens[cheat]))
    assert "Say why" in cli("bot", "disqualify", cheat, "--reason= ", on=arena, status=1).stderr

    shown = cli("bot", "disqualify", cheat, "--reason", WHY, "--json", on=arena).stdout
    assert json.loads(shown)["disqualified"] == WHY
    assert stream.ending() == ("UNAUTHENTICATED", f"{cheat} is disqualified: {WHY}")
    assert WHY in cli("bot", "rotate-token", cheat, on=arena, status=1).stderr
    assert WHY in cli("tournament", "show", id, on=arena).stdout
    table = cli("tournament", "export", id, "--format=csv", "--table=standings", on=arena).stdout
    assert [row["disqualified"] for row in csv.DictReader(table.splitlines())] == ["", "", WHY]
    export = cli("tournament", "export", id, "--full", on=arena).stdout
    assert WHY in cli("verify", "-", input=export).stdout
    with Web(arena) as web:
        for path in (f"/bots/{cheat}", f"/tournaments/{id}"):
            assert "It &lt;b&gt;copied&lt;/b&gt; a rival." in web.get(path).text

    cli("bot", "reinstate", cheat, on=arena)
    assert arena.ratings()[cheat].games == 4
