"""A short chaos run, and proof that each check of its audit can fail."""

from random import Random

import pytest

from arena.v1 import tournaments_pb2 as pb
from arena.v1.bots_pb2 import Bot, RotateBotTokenRequest
from arena.v1.game_pb2 import ENDING_FINISHED, ENDING_NO_SHOW, ENDING_TIMEOUT, SeatResult
from arena.v1.games_pb2 import Game, VoidGameRequest
from arena.v1.ratings_pb2 import Rating
from arena.v1.submissions_pb2 import SUBMISSION_STATE_FAILED, Submission
from benchmarks.chaos import checks
from benchmarks.chaos.answers import all_answers
from benchmarks.chaos.bots import BUGGY
from benchmarks.chaos.deck import deal
from benchmarks.chaos.run import run
from tests.rig.arena import Arena
from tests.rig.audit import audit
from tests.rig.crowd import crowd


@pytest.mark.long
@pytest.mark.timeout(600)
def test_a_short_chaos_run_keeps_every_promise(tmp_path):
    report = run(tmp_path, games=300, faults=11, seed=3)
    assert report.is_clean, str(report)
    assert report.games >= 300 + report.ladder_games > 300
    assert report.hosted_games and report.abandoned_calls
    assert (len(report.faults), len(report.chores)) == (11, 7)


def test_a_deck_has_each_kind_once_and_then_follows_the_weights():
    weights = {"rare": 1, "common": 9}
    assert sorted(deal(weights, 2, Random(1))) == ["common", "rare"]
    assert deal(weights, 100, Random(1)).count("rare") == 10


def game(bots, *endings):
    results = [SeatResult(ending=ending) for ending in endings]
    return Game(id="g", tournament_id="1", bots=bots.split(), results=results)


@pytest.mark.parametrize(
    ("played", "is_false"),
    [
        (game("python stdio", ENDING_TIMEOUT, ENDING_FINISHED), True),
        (game("crash stdio", ENDING_TIMEOUT, ENDING_FINISHED), False),
        (game("stdio crash", ENDING_FINISHED, ENDING_TIMEOUT), True),
        (game("crash stdio", ENDING_NO_SHOW, ENDING_FINISHED), True),
        (game("slow stdio", ENDING_NO_SHOW, ENDING_FINISHED), False),
        (game("slow stdio", ENDING_TIMEOUT, ENDING_FINISHED), True),
    ],
)
def test_only_a_bug_or_a_withdrawal_explains_a_forfeit(played, is_false):
    tournaments = [
        pb.Tournament(id="1", withdrawn_bots=["slow"]),
        pb.Tournament(id="2", withdrawn_bots=["crash"]),
    ]
    assert len(list(checks.false_forfeits([played], tournaments))) == is_false


def test_a_buggy_bot_must_have_forfeited():
    games = [game("crash timeout", ENDING_TIMEOUT, ENDING_NO_SHOW)]
    assert set(checks.unpunished_bugs(games)) == set(BUGGY) - {"crash"}


def test_an_unfinished_tournament_is_reported_with_what_it_waits_for():
    stalled = pb.Tournament(state=pb.TOURNAMENT_STATE_RUNNING, waiting_for="No runner.")
    [line] = checks.unfinished([stalled, pb.Tournament(state=pb.TOURNAMENT_STATE_FINISHED)])
    assert line.endswith("No runner.")


def test_a_forgotten_void_or_withdrawal_is_found():
    found = checks.forgotten_changes([Game(id="g")], [pb.Tournament(id="1")], {"g"}, {("1", "a")})
    assert len(list(found)) == 2


def test_a_traceback_is_found_unless_a_log_line_only_quotes_it(tmp_path):
    (log := tmp_path / "log").write_text('warning why="Traceback"\nTraceback (most recent call')
    assert list(checks.tracebacks([log])) == [f"{log}:2"]


def test_a_failed_trial_and_an_old_version_on_the_leaderboard_are_found(tmp_path):
    arena = Arena(tmp_path)
    arena.submissions = lambda bot: [Submission(number=1, state=SUBMISSION_STATE_FAILED)]
    arena.bots = lambda: [Bot(name="a", hosted_version="new")]
    arena.ratings = lambda players: {"a": Rating(version="old")}
    arena.version_ratings = lambda players: {("a", "new"): Rating()} if players == 3 else {}
    assert list(checks.failed_trials(arena, ["a"])) == ["submission 1 of a"]
    assert list(checks.stale_leaders(arena)) == ["the leaderboard version of a at tables of 3"]


@pytest.fixture
def played(new_arena):
    """An arena at rest after one tournament with a void game, and its bots' tokens."""
    arena = new_arena()
    tokens = {name: arena.register(name) for name in "abc"}
    with crowd(arena.address, tokens, capacity=4):
        arena.finish(arena.create(list("abc"), boards=4))
        arena.call("games", "VoidGame", VoidGameRequest(id=arena.games()[0].id))
        arena.finish("1")
    return arena, {name: [token] for name, token in tokens.items()}


@pytest.mark.long
def test_the_audit_finds_each_wrong_figure(played):
    arena, _ = played
    games, tournament, ratings = arena.games(), arena.tournament("1"), arena.version_ratings(2)
    arena.games, arena.tournament = lambda: games, lambda id: tournament
    arena.version_ratings = lambda players: ratings if players == 2 else {}
    assert audit(arena, ["1"]).is_clean
    for record, fields in [
        (tournament.standings[0], ["points", "games", "forfeits", "no_shows"]),
        (ratings["a", "1"], ["games", "running_elo", "elo"]),
        (tournament, ["seed"]),
    ]:
        for field in fields:
            setattr(record, field, (right := getattr(record, field)) + 1)
            assert audit(arena, ["1"]).mismatches, field
            setattr(record, field, right)
    games[0].ClearField("void_reason")
    assert audit(arena, ["1"]).counted_twice == 1
    games.pop(1)
    assert audit(arena, ["1"]).lost == 1


@pytest.mark.long
def test_answers_that_a_restart_or_a_restore_changes_are_found(played, tmp_path):
    arena, tokens = played
    answers, backup, games = all_answers(arena, tokens), arena.backup(), arena.games()
    assert not list(checks.changes_over_restart(arena, tokens, answers))
    assert not list(checks.changes_over_restore(backup, tmp_path / "same", tokens, answers))

    arena.call("bots", "RotateBotToken", RotateBotTokenRequest(name="a"))
    arena.call("games", "VoidGame", VoidGameRequest(id=games[1].id, force=True))
    later = all_answers(arena, tokens)
    for found in (
        checks.changes_over_restart(arena, tokens, answers),
        checks.changes_over_restore(backup, tmp_path / "older", tokens, later),
    ):
        kinds = {line.split()[0] for line in found}
        assert kinds >= {"token", "tournament", "rating", "stored"}

    assert list(checks.gaps_in_backup(backup, tmp_path / "gap", games[1:]))
    [line] = checks.changes_over_restore(backup[:-50], tmp_path / "cut", tokens, answers)
    assert "does not restore" in line
