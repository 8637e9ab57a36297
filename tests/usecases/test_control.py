"""Pausing, withdrawing, voiding, matches, and brackets played for real."""

import json

import pytest

from arena.client.calls import Client
from arena.common.errors import Denied, Invalid, OverLimit, WrongState
from arena.v1 import tournaments_pb2 as pb
from arena.v1.games_pb2 import VoidGameRequest
from arena.v1.ratings_pb2 import GetRatingRequest, ListRecordsRequest
from fishbot.channel import Target
from tests.rig import wait_for
from tests.rig.audit import audit
from tests.rig.crowd import crowd

HOUSE = ["house-random", "house-greedy"]


def steer(arena, method, id, **more):
    return arena.call(
        "tournaments", method, getattr(pb, f"{method}Request")(id=id, **more)
    ).tournament


def void(arena, game, force=False):
    return arena.call(
        "games", "VoidGame", VoidGameRequest(id=game.id, reason="power cut", force=force)
    ).game


def proves(arena, cli, id):
    full = cli("tournament", "export", id, "--full", on=arena).stdout
    return "follow from its seed" in cli("verify", "-", input=full).stdout


def wait_for_a_no_show(arena, connect, name):
    """Wait until a new tournament gives up on an absent bot, and cancel it before any result."""
    one, other, absent = connect(arena), connect(arena), name()
    arena.register(absent)
    id = arena.create([one.name, other.name, absent], move_ms=60_000, players=3, patience_ms=500)
    one.next("starts")
    arena.cancel(id)


@pytest.mark.long
def test_a_pause_lets_games_end_starts_none_and_outlasts_a_restart(new_arena, connect, name):
    arena = new_arena()
    one, other = connect(arena), connect(arena).play_on()
    id = arena.create([one.name, other.name], boards=2, patience_ms=0)
    turn = one.next("turns")
    assert steer(arena, "PauseTournament", id).state == pb.TOURNAMENT_STATE_PAUSED
    one.reply(turn)
    one.play_out()
    arena.kill()
    arena.start()
    # The paused tournament is older and has less patience, so its no-shows would come first.
    wait_for_a_no_show(arena, connect, name)
    connect(arena, again=one).play_on(), connect(arena, again=other).play_on()
    # Tournaments take turns, so the paused one would get a game before this one had both of its.
    arena.finish(control := arena.create([one.name, other.name]))
    assert len(arena.games(id)) == 1 and not arena.tournament(id).HasField("seed")
    steer(arena, "ResumeTournament", id)
    arena.finish(id)
    assert audit(arena, [id, control]).is_clean


@pytest.mark.parametrize("players", [2, 3])
@pytest.mark.parametrize("when", ["before", "during"])
@pytest.mark.long
def test_withdrawing_a_bot_leaves_the_rest_able_to_finish(arena, connect, cli, when, players):
    bot = connect(arena, player_counts=[4] if when == "before" else [])
    id = arena.create([bot.name, *HOUSE], players=players, patience_ms=3_600_000)
    turn = bot.next("turns") if when == "during" else None
    assert steer(arena, "WithdrawBot", id, bot=bot.name).withdrawn_bots == [bot.name]
    if turn:
        bot.reply(turn)
        bot.play_on()
    line = next(line for line in arena.finish(id).standings if line.bot == bot.name)
    assert line.games - line.no_shows == (when == "during")
    assert proves(arena, cli, id)


@pytest.mark.long
def test_a_void_game_is_replayed_and_is_in_no_standing_rating_or_record(new_arena, stack, cli):
    arena = new_arena()
    tokens = {name: arena.register(name) for name in "abc"}
    with crowd(arena.address, tokens, capacity=2):
        arena.finish(id := arena.create(list("abc"), boards=2))
    voided = arena.games(id)[3]
    assert (
        void(arena, voided, force=True).void_reason
        == void(arena, voided).void_reason
        == "power cut"
    )

    def check(games):
        tournament, found = arena.tournament(id), audit(arena, [id])
        assert tournament.games_done == games
        assert (found.lost, found.counted_twice, found.mismatches) == (12 - games, 0, [])
        standing = [game for game in arena.games() if not game.HasField("void_reason")]
        for bot in "abc":
            mine = [(g, list(g.bots).index(bot)) for g in standing if bot in g.bots]
            wins = sum(g.results[seat].rank < g.results[1 - seat].rank for g, seat in mine)
            records = arena.call("ratings", "ListRecords", ListRecordsRequest(bot=bot)).records
            assert sum(record.wins for record in records) == wins
            assert sum(r.wins + r.draws + r.losses for r in records) == len(mine)
            history = arena.call("ratings", "GetRating", GetRatingRequest(bot=bot)).history
            assert [point.games for point in history] == list(range(1, len(mine) + 1))
        return tournament.state

    assert check(games=11) == pb.TOURNAMENT_STATE_RUNNING
    arena.kill()  # the results worker has to reload the standings and ratings from Redis
    stack.enter_context(crowd(arena.start().address, tokens))
    arena.finish(id)
    assert check(games=12) == pb.TOURNAMENT_STATE_FINISHED
    again = arena.games(id)[-1]
    assert (again.bots, again.replay.floes) == (voided.bots, voided.replay.floes)
    assert voided.id not in cli("tournament", "export", id, on=arena).stdout
    assert proves(arena, cli, id)

    cli("backup", file := arena.data / "backup", on=arena)
    cli("restore", file, on=(copy := new_arena()))
    assert copy.games() == arena.games() and copy.tournament(id) == arena.tournament(id)
    for bot, rating in copy.ratings().items():
        assert rating.elo == pytest.approx(arena.ratings()[bot].elo)


def test_voiding_a_bots_only_game_of_a_cancelled_tournament_leaves_it_unrated(arena, connect):
    bot = connect(arena)
    id = arena.create([bot.name, HOUSE[0]])
    bot.play_out()
    arena.cancel(id)
    wait_for(lambda: bot.name in arena.ratings())
    void(arena, arena.games(id)[0])
    assert bot.name not in arena.ratings()
    assert (arena.tournament(id).games_done, arena.tournament(id).state) == (
        0,
        pb.TOURNAMENT_STATE_CANCELLED,
    )


@pytest.mark.long
def test_a_bracket_is_seeded_by_rating_and_played_over_a_restart_and_a_restore(new_arena, cli):
    arena = new_arena()
    tokens = {name: arena.register(name) for name in "abcdef"}
    with crowd(arena.address, tokens, capacity=2):
        arena.finish(arena.create(list(tokens)))
        id = arena.create(list(tokens), players=3, bracket=pb.Bracket(groups=2, playoff=3))
        wait_for(lambda: arena.tournament(id).matches)
        arena.kill()
    arena.start()
    with pytest.raises(WrongState, match="later round"):
        void(arena, arena.games(id)[0])
    cli("backup", file := arena.data / "backup", on=arena)
    cli("restore", file, on=(copy := new_arena()))
    with crowd(copy.address, tokens):
        done = copy.finish(id)
    assert [len(match.bots) for match in done.matches] == [1, 2, 2]
    assert done.standings[0].bot == done.matches[-1].advancing_bot
    assert done.games_total == done.games_done == len(copy.games(id)) >= 16
    assert proves(copy, cli, id) and "Final" in cli("tournament", "show", id, on=copy).stdout
    seeded = arena.tournament(arena.create(list(tokens), bracket=pb.Bracket(groups=2))).bots
    elos = {bot: rating.elo for bot, rating in arena.ratings().items()}
    assert [elos[bot] for bot in seeded] == sorted(elos.values(), reverse=True)


def test_a_bots_owner_starts_small_unrated_matches_within_a_quota(arena, connect, cli):
    bot = connect(arena, player_counts=[2])

    def start(**spec):
        requested = pb.Tournament(
            **{"bots": [bot.name, *HOUSE], "players": 3, "unrated": True, **spec}
        )
        with Client(Target(arena.address), bot.token) as client:
            request = pb.CreateTournamentRequest(tournament=requested)
            return client.call(client.tournaments.CreateTournament, request).tournament.id

    for spec, error in [
        ({"unrated": False}, Denied),
        ({"bots": HOUSE, "players": 2}, Denied),
        ({"hosted_only": True}, Denied),
        ({"versions_as_of": {"seconds": 1}}, Denied),
        ({"boards": 17}, OverLimit),
        ({"time_control": {"move_time_ms": 5001}}, OverLimit),
        ({"finish_within_ms": 10**9}, OverLimit),
    ]:
        with pytest.raises(error):
            start(**spec)
    waiting = start(), start()
    with pytest.raises(OverLimit, match="Let one end first"):
        start()
    env = {"ARENA_ADDR": arena.address, "ARENA_TOKEN": bot.token}
    for id in waiting:
        cli("tournament", "cancel", id, env=env)
    bot.play_on()
    flags = f"--against={','.join(HOUSE)}", "--boards=1", "--wait", "--json"
    played = json.loads(cli("bot", "match", bot.name, *flags, env=env).stdout)
    assert (played["games_done"], played["owner"]) == (4, bot.name)
    assert bot.name not in arena.ratings()


def test_finish_within_picks_a_move_time_or_says_why_it_cannot(arena):
    def plan(within_ms, **more):
        requested = pb.Tournament(bots=HOUSE, games_at_once=1, finish_within_ms=within_ms, **more)
        request = pb.CreateTournamentRequest(tournament=requested, validate_only=True)
        return arena.call("tournaments", "CreateTournament", request).tournament

    # Ten games of 60 plies, one after another, with 50 ms of grace a ply and 6 s to spare.
    assert plan(636_001).time_control.move_time_ms == 1000
    assert plan(636_001).longest_ms == 636_000
    assert plan(636_001, time_control={"move_time_ms": 200}).time_control.move_time_ms == 200
    with pytest.raises(Invalid, match="could take 42 s"):
        plan(30_000)


def test_a_match_gives_way_to_the_organisers_tournaments(arena, connect):
    ada, bob, eve = connect(arena), connect(arena).play_on(), connect(arena).play_on()
    league = arena.create([ada.name, bob.name], boards=2, move_ms=60_000)
    turn = ada.next("turns")
    requested = pb.Tournament(bots=[eve.name, bob.name], boards=1, unrated=True)
    with Client(Target(arena.address), eve.token) as client:
        request = pb.CreateTournamentRequest(tournament=requested)
        match = client.call(client.tournaments.CreateTournament, request).tournament.id
    ada.reply(turn)
    ada.play_on()
    arena.finish(match)
    order = [game.tournament_id for game in arena.games() if bob.name in game.bots]
    assert order == [league] * 4 + [match] * 2


def test_a_void_is_refused_while_its_replay_would_be_a_no_show(arena, connect):
    bot = connect(arena, version="old")
    id = arena.create([bot.name, HOUSE[0]])
    bot.play_on()
    arena.finish(id)
    bot.send(drain=True)
    connect(arena, again=bot, version="new")
    wait_for(bot.stream.done)
    with pytest.raises(WrongState, match=f"{bot.name} is not online as version 'old'"):
        void(arena, arena.games(id)[0])
