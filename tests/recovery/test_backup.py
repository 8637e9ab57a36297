import gzip
import json

import pytest

from arena.v1.games_pb2 import GetGameRequest
from tests.rig import wait_for
from tests.rig.crowd import crowd


def rounded(arena):
    ratings = arena.ratings().items()
    return {bot: (r.games, r.running_elo, round(r.elo, 3), round(r.error, 3)) for bot, r in ratings}


@pytest.fixture
def saved(new_arena, connect, cli, tmp_path):
    """An arena with a finished, a cancelled and a half-played tournament, and its backup."""
    arena = new_arena("--keep-replays=100")
    tokens = {name: arena.register(name) for name in "ab"}
    noting = connect(arena).play_on(lambda bot, turn: bot.reply(turn, note="hm"))
    with crowd(arena.address, tokens, capacity=8):
        arena.finish(arena.create(["a", "b"], boards=60))
        tokens["c"] = arena.register("c")
        for id in (arena.create(["a", noting.name, "c"]), arena.create(["a", "b", "c"])):
            wait_for(lambda: arena.tournament(id).games_done == 2)  # noqa: B023
        arena.cancel("2")
    wait_for(lambda: sum(game.HasField("replay") for game in arena.games()) == 100)
    cli("backup", tmp_path / "backup", on=arena)
    return arena, tokens, tmp_path / "backup"


def test_a_backup_carries_the_whole_arena_which_then_plays_on(saved, new_arena, cli):
    old, tokens, file = saved
    new = new_arena()
    counts = json.loads(cli("restore", file, "--json", on=new).stdout)
    assert counts == {"bots": 4, "tournaments": 3, "games": 124, "schedules": 0}
    assert new.games() == old.games() and rounded(new) == rounded(old)
    assert [new.tournament(id) for id in "12"] == [old.tournament(id) for id in "12"]
    noted = GetGameRequest(id=old.games("2")[0].id)
    assert "hm" in new.call("games", "GetGame", noted).game.notes.values()
    with crowd(new.address, tokens):
        new.finish("3")
    assert new.create(["a", "b"]) == "4"
    assert "Restore into a new one" in cli("restore", file, on=new, status=1).stderr
    assert "--force" in cli("backup", file, on=new, status=1).stderr
    assert file.stat().st_mode & 0o077 == 0


@pytest.mark.long
def test_a_bad_backup_is_refused_and_leaves_the_arena_empty(saved, new_arena, cli, tmp_path):
    packed, new, bad = saved[2].read_bytes(), new_arena(), tmp_path / "bad"
    plain = gzip.decompress(packed)
    for data, why in [
        (packed[:-100], "not a whole backup"),
        (b"hello", "not a whole backup"),
        (gzip.compress(b"some other file that is gzipped"), "not a backup"),
        (gzip.compress(plain[:-50]), "stops before its end"),
        (gzip.compress(plain.replace(b"arena\0\0\0\x011", b"arena\0\0\0\x019")), "Upgrade"),
    ]:
        bad.write_bytes(data)
        assert why in cli("restore", bad, on=new, status=1).stderr
        assert (new.bots(), new.games(), new.ratings()) == ([], [], {})
    cli("restore", saved[2], on=new)
    assert rounded(new) == rounded(saved[0])
