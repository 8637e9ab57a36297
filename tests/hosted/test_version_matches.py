"""Matches whose entrants are submitted versions, named as BOT@VERSION."""

import csv
import io
import json
from functools import partial
from types import SimpleNamespace
from urllib.parse import quote

import pytest

import fishbot
from arena.common.errors import Invalid, NotFound, WrongState
from arena.tournament.verify import ExportVerifier
from arena.v1.games_pb2 import VoidGameRequest
from arena.v1.submissions_pb2 import DeleteVersionRequest, ListLogsRequest
from arena.v1.tournaments_pb2 import WithdrawBotRequest
from tests.commands import run_arena
from tests.hosted.hosts import host, python_bot, with_sandbox
from tests.rig import wait_for
from tests.rig.arena import Arena
from tests.rig.web import Web


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """An arena in which ada's new version has played her old one, which resigns, as match 1."""
    folder = tmp_path_factory.mktemp("versions")
    with Arena(folder / "arena", "--no-house-bots", "--runner") as arena:
        resigning = python_bot(folder / "old", think="print('old', flush=True); return None")
        token, old = host(with_sandbox(arena), "ada", resigning)
        submit = partial(fishbot.submit, address=arena.address, token=token)
        new = submit(python_bot(folder / "new", think="print('new', flush=True)")).version
        broken = submit(python_bot(folder / "broken", load="os._exit(3)")).version
        arena.register("away")
        own = {"ARENA_ADDR": arena.address, "ARENA_TOKEN": token}
        flags = f"--against=ADA@{old}", "--boards=1", "--move-time=5s", "--wait", "--json"
        match = json.loads(run_arena("bot", "match", "ada", *flags, data=folder, env=own).stdout)

        def cli(*args):
            return run_arena(*args, data=arena.data).stdout

        yield SimpleNamespace(arena=arena, cli=cli, match=match, old=old, new=new, broken=broken)
    assert "Traceback" not in arena.log()


def test_a_bot_plays_its_own_earlier_version(played):
    lines = [(s["bot"], s["version"], s["points"]) for s in played.match["standings"]]
    assert lines == [("ada", played.new, 2), (f"ada@{played.old}", played.old, 0)]
    game = next(game for game in played.arena.games("1") if game.versions[0] == played.new)
    assert (game.bots, game.entrants) == (["ada", "ada"], ["ada", f"ada@{played.old}"])
    request = ListLogsRequest(bot="ada", game_id=game.id)
    logs = partial(played.arena.call, "submissions", "ListLogs", request)
    wait_for(lambda: len(logs().logs) == 2)
    assert {log.text.split()[0] for log in logs().logs} == {"new", "old"}


def test_a_voided_game_is_played_again_by_the_same_versions(played):
    arena, first = played.arena, played.arena.games("1")[0]
    arena.call("games", "VoidGame", VoidGameRequest(id=first.id, reason="A test"))
    wait_for(lambda: len(arena.games("1")) == 3)
    assert [line.points for line in arena.finish("1").standings] == [2, 0]
    assert arena.games("1")[-1].versions == first.versions


@pytest.mark.long
def test_the_exports_name_the_version_and_verify_holds_it_to_that(played, tmp_path):
    table = played.cli("tournament", "export", "1", "--table=standings")
    entrants = [row["bot"] for row in csv.DictReader(io.StringIO(table[1:]))]
    assert entrants == ["ada", f"ada@{played.old}"]
    played.cli("tournament", "download", "1", tmp_path / "code")
    assert "'old'" in (tmp_path / "code" / entrants[1] / "bot.py").read_text()
    full = played.cli("tournament", "export", "1", "--full")
    ExportVerifier().check(full, "export")
    with pytest.raises(Invalid, match="the schedule seats"):
        ExportVerifier().check(full.replace(f'"{played.old}"', f'"{played.new}"'), "export")


def test_the_pages_link_a_version_to_its_bot_and_its_games(played):
    entrant = f"ada@{played.old}"
    with Web(played.arena) as web:
        page = web.get("/tournaments/1").text
        assert f'href="/bots/ada">{entrant}</a>' in page
        assert f"&amp;opponent={quote(entrant)}" in page
        for query in (f"bot=ada&opponent={entrant}", f"bot={entrant}&opponent=ada"):
            assert f"ada@{played.new} wins" in web.get(f"/games?tournament=1&{query}").text
        assert "No games yet" in web.get(f"/games?bot=ada@{played.broken}").text
        for path in ("/bots/ada", f"/games/{played.arena.games('1')[0].id}"):
            assert web.get(path).status == 200


def test_a_backup_restores_the_match(played, new_arena):
    played.arena.finish("1")
    (restored := new_arena()).restore(played.arena.backup())
    assert restored.finish("1") == played.arena.tournament("1")


def test_only_a_passed_version_enters_and_only_unrated(played):
    for entrant, unrated, error, why in [
        (f"ada@{played.old}", False, Invalid, "only in an unrated"),
        ("ada@", True, Invalid, "Name a version"),
        ("ada@" + "v" * 65, True, Invalid, "Shorten it to 64"),
        ("ada@sub-0", True, NotFound, "no code for version"),
        (f"nobody@{played.old}", True, NotFound, "Not registered: nobody"),
        (f"ada@{played.broken}", True, WrongState, "has not passed its trial"),
    ]:
        with pytest.raises(error, match=why):
            played.arena.create(["ada", entrant], unrated=unrated)


def test_a_version_is_kept_until_its_tournament_ends_and_can_be_withdrawn(played):
    arena, entrant = played.arena, f"ada@{played.old}"
    id = arena.create([entrant, "away"], unrated=True, patience_ms=3_600_000)
    request = DeleteVersionRequest(bot="ada", version=played.old)
    with pytest.raises(WrongState, match=f"is playing in tournament {id}"):
        arena.call("submissions", "DeleteVersion", request)
    for name in (entrant, "away"):
        arena.call("tournaments", "WithdrawBot", WithdrawBotRequest(id=id, bot=name))
    assert [line.no_shows for line in arena.finish(id).standings] == [2, 2]
    ExportVerifier().check(played.cli("tournament", "export", id, "--full"), "export")
