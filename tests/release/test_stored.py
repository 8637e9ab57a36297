"""This version opens what each format's release stored. A format without a sample fails."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

from arena.competition.rating_totals import RatingTotals, board_key
from arena.store.keys import FORMAT
from arena.system.data_folder import write_secret
from arena.v1.tournaments_pb2 import TOURNAMENT_STATE_RUNNING
from tests.commands import endings
from tests.hosted.hosts import FINISHED, start_runner
from tests.release.stored import Stored, ask
from tests.rig import wait_for
from tests.rig.arena import Arena
from tests.rig.audit import audit
from tests.rig.crowd import crowd
from tests.rig.webhook import MockReceiver
from tests.wire_bots import WireBot

SAMPLES = sorted(folder.name for folder in Path(__file__).parent.glob("format-*"))


@pytest.fixture(params=SAMPLES)
def stored(request):
    return Stored(request.param)


def test_every_storage_format_has_a_sample():
    assert {int(name.split("-")[1]) for name in SAMPLES} == set(range(1, FORMAT + 1))


@pytest.fixture
def reopened(stored, tmp_path):
    arena = Arena(tmp_path / "reopened", "--no-house-bots")
    stored.unpack(arena.data)
    write_secret(arena.data / "admin-token", stored.tokens()["admin"])
    with arena:
        yield arena
    assert "Traceback" not in arena.log()


def assert_holds(found, recorded, where):
    """A response may have gained fields since, and a fit may differ in its last digits.

    A rating's interval is worked out afresh, by today's method.
    """
    match recorded:
        case dict():
            for key, value in recorded.items():
                assert key in found, f"{where} lacks {key}"
                if not (key == "error" and "running_elo" in recorded):
                    assert_holds(found[key], value, f"{where}.{key}")
        case list():
            assert len(found) == len(recorded), where
            for index, pair in enumerate(zip(found, recorded, strict=True)):
                assert_holds(*pair, f"{where}[{index}]")
        case float():
            assert found == pytest.approx(recorded, abs=1e-3), where
        case _:
            assert found == recorded, where


def assert_answers(arena, answers):
    for service, method, request, response in answers:
        assert_holds(ask(arena, service, method, **request), response, f"{method}({request})")


def assert_plays_on(arena, tokens):
    with WireBot(arena.address, "revoked", tokens["revoked"], say_hello=False) as refused:
        assert refused.ending()[0] == "UNAUTHENTICATED"
    ids = [each["id"] for each in ask(arena, "tournaments", "ListTournaments")["tournaments"]]
    [id] = [id for id in ids if arena.tournament(id).state == TOURNAMENT_STATE_RUNNING]
    before = arena.games(id)
    with crowd(arena.address, {bot: tokens[bot] for bot in arena.tournament(id).bots}):
        assert arena.finish(id).matches[0].advancing_bot
    assert before and arena.games(id)[: len(before)] == before
    found = audit(arena, [id])
    assert not (found.lost or found.counted_twice or any(id in line for line in found.mismatches))
    assert not any(line.forfeits for line in arena.tournament(id).standings)
    assert int(arena.create(["ada", "bob"])) == len(ids) + 1


def assert_has_todays_intervals(arena):
    seeds = {each.id: arena.tournament(each.id).seed for each in arena.tournaments()}
    ratings, totals = arena.version_ratings(2), RatingTotals(2)
    numbers = {version: number for number, version in enumerate(ratings)}
    hidden = {each.id for each in arena.tournaments() if each.hidden}
    for game in arena.games():
        is_unrated = game.unrated or game.walkover or game.tournament_id in hidden
        if len(game.bots) == 2 and not (is_unrated or game.HasField("void_reason")):
            seats = [numbers[version] for version in zip(game.bots, game.versions, strict=True)]
            board = board_key(seeds.get(game.tournament_id, game.ladder_seed), game.board_number)
            totals.add([seats], [[result.rank for result in game.results]], [board])
    assert [rating.error for rating in ratings.values()] == pytest.approx(totals.fit().error)


def test_redis_files_open_and_play_on(stored, reopened):
    assert reopened.admin_token == stored.tokens()["admin"]  # it would replace one that is no good
    assert_answers(reopened, stored.answers())
    assert_plays_on(reopened, stored.tokens()["bots"])
    assert_has_todays_intervals(reopened)


@pytest.mark.long
def test_a_backup_restores_and_plays_on(stored, new_arena, cli):
    cli("restore", stored.backup, on=(arena := new_arena()))
    assert_answers(arena, (each for each in stored.answers() if each[1] != "ListLogs"))
    assert_plays_on(arena, stored.tokens()["bots"])


@pytest.mark.long
def test_stored_code_plays_on_a_runner_with_its_old_token(stored, reopened, stack, tmp_path):
    tokens = stored.tokens()
    start_runner(stack, reopened, tmp_path / "runner", env={"ARENA_TOKEN": tokens["runner"]})
    with crowd(reopened.address, {"cy": tokens["bots"]["cy"]}):
        assert endings(reopened, reopened.create(["hosted", "cy"]), "hosted") == FINISHED


@pytest.mark.long
def test_a_webhook_is_told_what_is_new_and_none_of_the_history(stored, stack, tmp_path):
    receiver, started = stack.enter_context(MockReceiver()), datetime.now(UTC).isoformat()[:19]
    arena = Arena(tmp_path / "reopened", f"--webhook={receiver.url}")
    stored.unpack(arena.data)
    stack.enter_context(arena).finish(id := arena.create(["house-random", "house-greedy"]))

    def new():
        """Events that were waiting in the sample may come first."""
        return [event for event in receiver.events if event["timestamp"] >= started]

    assert wait_for(new)[0]["data"]["tournament"] == id
    assert "Traceback" not in arena.log()
