from collections import Counter

import pytest

from arena.common.errors import Invalid, NotFound, OverLimit, WrongState
from arena.v1 import game_pb2 as game
from arena.v1 import tournaments_pb2 as pb
from arena.v1.tournaments_pb2 import ListTournamentsRequest
from tests.rig import wait_for
from tests.rig.audit import audit

HOUSE = ["house-random", "house-greedy"]


def test_the_same_seed_gives_every_table_the_same_boards(arena, connect):
    def boards(seed, players=2):
        id = arena.create([bot.name, *HOUSE], players=players, boards=2, seed=seed)
        arena.finish(id)
        tables = {}
        for played in arena.games(id):
            tables.setdefault(frozenset(played.bots), set()).add(bytes(played.replay.floes))
        [shared] = {frozenset(boards) for boards in tables.values()}
        return shared

    bot = connect(arena).play_on()
    assert len(boards(0)) == 2 and boards(0) == boards(0, players=3) != boards(1)


def test_a_bot_has_one_game_on_a_board_at_a_time_whatever_its_capacity(arena, connect):
    bots = [connect(arena, capacity=50) for _ in range(4)]
    ids = [arena.create([bot.name for bot in bots], boards=2, seed=5) for _ in range(2)]
    for bot in bots:
        bot.next("starts"), bot.next("starts")
    for id in ids:
        arena.cancel(id)
    for bot in bots:
        bot.send(drain=True)
        bot.ending()
        # The second tournament's games can start only once the first's are aborted.
        assert bot.most_games_at_once == 2


@pytest.mark.parametrize(
    ("bots", "terms", "error", "why"),
    [
        (HOUSE[:1], {}, Invalid, "at least 2 bots, not 1"),
        (HOUSE, {"players": 3}, Invalid, "at least 3 bots, not 2"),
        (HOUSE, {"players": 5}, Invalid, "2, 3 or 4"),
        ([*HOUSE, "nobody"], {}, NotFound, "Not registered: nobody"),
        ([*HOUSE, "House-Random"], {}, Invalid, "Repeated: house-random"),
        (HOUSE, {"move_ms": 0}, Invalid, "at least 1ms"),
        (HOUSE, {"move_ms": 2**32 - 1, "bank_ms": 5}, Invalid, "at most 24h"),
        (HOUSE, {"boards": 2**31}, OverLimit, "fewer bots or boards"),
    ],
)
def test_a_tournament_that_cannot_be_played_is_refused(arena, bots, terms, error, why):
    with pytest.raises(error, match=why):
        arena.create(bots, **terms)


def test_a_retried_request_makes_one_tournament(arena):
    first = arena.create(HOUSE, request_id="the same")
    assert arena.create(HOUSE, request_id="the same") == first != arena.create(HOUSE)


def test_the_seed_is_secret_until_the_end(arena, connect):
    bot = connect(arena)
    id = arena.create([bot.name, HOUSE[0]], seed=42)
    newest = arena.call("tournaments", "ListTournaments", pb.ListTournamentsRequest())
    assert newest.tournaments[0].id == id and not newest.tournaments[0].HasField("seed")
    assert not arena.tournament(id).HasField("seed")
    bot.play_on()
    assert arena.finish(id).seed == 42
    with pytest.raises(WrongState, match="has finished"):
        arena.cancel(id)


def test_a_million_games_are_accepted_and_start(arena, connect):
    one, other = connect(arena), connect(arena)
    id = arena.create([one.name, other.name], boards=500_000)
    assert arena.tournament(id).games_total == 1_000_000 and one.next("turns")
    arena.cancel(id)
    assert arena.tournament(id).state == pb.TOURNAMENT_STATE_CANCELLED


def test_a_large_field_is_paired_and_plays_while_most_of_it_is_absent(arena, name):
    absent = [name() for _ in range(40)]
    for bot in absent:
        arena.register(bot)
    id = arena.create([*absent, *HOUSE])
    wait_for(lambda: arena.tournament(id).games_done == 2)
    assert list(arena.tournament(id).absent_bots) == absent
    arena.cancel(id)


def test_a_bot_is_pinned_to_its_first_version_and_other_streams_are_told(arena, connect):
    old = connect(arena, version="old")
    id = arena.create([old.name, HOUSE[0]])
    turn = old.next("turns")
    old.send(drain=True)
    old.reply(turn)
    old.play_out()
    new = connect(arena, again=old, version="new")
    assert "pinned to version 'old'" in new.next("notices")
    connect(arena, again=old, version="old").play_on()
    arena.finish(id)
    assert [g.versions[list(g.bots).index(old.name)] for g in arena.games(id)] == ["old", "old"]
    connect(arena, again=old, version="new").play_on()
    new.play_on()
    arena.finish(arena.create([old.name, HOUSE[0]]))
    rating = arena.ratings()[old.name]
    assert (rating.version, rating.games) == ("new", 2)


def test_a_stream_is_told_of_a_table_size_that_it_does_not_play(arena, connect):
    bot = connect(arena, player_counts=[2])
    id = arena.create([bot.name, *HOUSE], players=3)
    assert "tables of 3" in bot.next("notices")
    arena.cancel(id)


def test_a_tournament_with_every_kind_of_ending_finishes_with_true_books(new_arena, connect):
    arena = new_arena()
    good, cheat, sleeper, leaver = (connect(arena, capacity=4) for _ in range(4))
    good.play_on()
    cheat.play_on(lambda bot, turn: bot.reply(turn, action=9999))
    leaver.play_on(lambda bot, turn: bot.close())
    arena.register("absent")
    names = [bot.name for bot in (good, leaver, cheat, sleeper)]
    ids = [arena.create([*names, "absent"], move_ms=300, patience_ms=0)]
    arena.finish(ids[0])
    ids.append(arena.create([good.name, cheat.name, "absent"], players=3, patience_ms=0))
    arena.finish(ids[1])
    endings = {result.ending for played in arena.games() for result in played.results}
    assert endings == set(game.Ending.values()) - {game.ENDING_UNSPECIFIED}
    found = audit(arena, ids)
    assert (found.lost, found.counted_twice, found.mismatches) == (0, 0, [])
    absent = arena.ratings()["absent"]
    assert (absent.games, absent.no_shows, absent.running_elo) == (0, 8, 1500)
    assert not any(played.walkover for played in arena.games(ids[1]))

    metrics = arena.metrics()
    counted = Counter(r.ending for played in arena.games() for r in played.results)
    for reason in ("timeout", "illegal", "disconnect", "no_show"):
        ending = game.Ending.Value(f"ENDING_{reason.upper()}")
        assert metrics[f"arena_forfeits_total{{reason={reason}}}"] == counted[ending]
    assert metrics["arena_games_total"] == metrics["arena_commit_seconds_count"] == 26


def test_a_tournament_to_which_nobody_comes_finishes_in_walkovers(arena, name):
    bots = [name() for _ in range(3)]
    for bot in bots:
        arena.register(bot)
    id = arena.create(bots, patience_ms=200)
    assert {(line.place, line.no_shows) for line in arena.finish(id).standings} == {(1, 4)}
    assert all(g.walkover and not g.HasField("replay") for g in arena.games(id))


def test_nobody_is_a_no_show_while_other_games_are_left(arena, connect, name):
    slow, late = connect(arena), connect(arena)
    late.close()
    wait_for(lambda: late.name not in {b.name for b in arena.bots() if b.online})
    id = arena.create([slow.name, HOUSE[0], late.name], patience_ms=0)
    turn = slow.next("turns")
    lagged = arena.metrics()["arena_referee_lag_seconds_count"]
    wait_for(lambda: arena.metrics()["arena_referee_lag_seconds_count"] > lagged + 150)
    connect(arena, again=late).play_on()
    slow.reply(turn)
    slow.play_on()
    assert sum(line.no_shows for line in arena.finish(id).standings) == 0


@pytest.mark.long
def test_house_bots_that_are_turned_off_cannot_enter_and_are_never_no_shows(new_arena):
    arena = new_arena("--house-bots")
    id = arena.create(HOUSE, boards=10_000, patience_ms=0)
    arena.stop()
    arena.flags = ["--no-house-bots"]
    with pytest.raises(WrongState, match="--no-house-bots"):
        arena.start().create(HOUSE)
    for name in "ab":
        arena.register(name)
    arena.finish(arena.create(["a", "b"], patience_ms=500))
    assert not any(played.walkover for played in arena.games(id))


def test_streams_that_only_drain_do_not_renew_a_bots_patience(arena, connect):
    bot = connect(arena, player_counts=[4])
    id = arena.create([bot.name, HOUSE[0]], patience_ms=1000)

    def knock():
        with connect(arena, again=bot, say_hello=False) as stream:
            stream.send(hello={}, drain=True)
            stream.ending()
        return arena.finished(id)

    assert wait_for(knock, 30).games_done == 2


def test_an_absent_bot_is_not_rated_even_if_the_others_forfeit_before_its_turn(arena, connect):
    one, other, absent = (connect(arena, player_counts=counts) for counts in ([], [], [4]))
    for cheat in (one, other):
        cheat.play_on(lambda bot, turn: bot.reply(turn, action=9999))
    arena.finish(arena.create([one.name, other.name, absent.name], players=3, patience_ms=0))
    rating = arena.ratings(3)[absent.name]
    assert (rating.games, rating.no_shows) == (0, 6)


def test_the_unfinished_tournaments_can_be_listed_alone(new_arena):
    arena = new_arena()
    bots = [name for name in ("ada", "bob") if arena.register(name)]
    first, second, third = (arena.create(bots) for _ in range(3))
    arena.cancel(second)
    listed = arena.call("tournaments", "ListTournaments", ListTournamentsRequest(unfinished=True))
    assert [tournament.id for tournament in listed.tournaments] == [third, first]
