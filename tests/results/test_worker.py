"""The results worker on a real Redis, against ratings that the test works out for itself."""

import asyncio
from collections import Counter, defaultdict
from itertools import count, permutations
from random import Random
from types import SimpleNamespace

import pytest

from arena.common.errors import Unavailable
from arena.competition.elo import half_points
from arena.competition.rating_fit import MOST_EXACT
from arena.competition.recent_form import game_points
from arena.competition.stage import Stage
from arena.results.worker import ResultsWorker
from arena.store import aggregates, bots, games, keys, ladders, tournaments, update
from arena.store.database import Database
from arena.store.lease import Lease
from arena.v1.game_pb2 import ENDING_FINISHED, ENDING_NO_SHOW, SeatResult
from arena.v1.games_pb2 import Game
from arena.v1.tournaments_pb2 import Tournament
from tests.rig.outside_redis import OutsideRedis

_ids = count()


def game(seats, ranks=(1, 2), **more):
    """A seat is a bot's letter and its version. A rank of 0 is a no-show."""
    number = next(_ids)
    if "tournament_id" not in more:
        more.setdefault("ladder_seed", number // 2)
    return Game(
        id=f"g{number}",
        bots=[seat[0] for seat in seats],
        versions=[seat[1:] if rank else "" for seat, rank in zip(seats, ranks, strict=True)],
        results=[
            SeatResult(rank=rank or len(ranks), ending=ENDING_FINISHED if rank else ENDING_NO_SHOW)
            for rank in ranks
        ],
        walkover=sum(map(bool, ranks)) < 2,
        end_time={"seconds": number},
        **more,
    )


def random_games(chance, players, number):
    return [
        game(
            [bot + chance.choice("1112") for bot in chance.sample("abcde", players)],
            [chance.choice([0, *[1, 2, 3] * 4]) for _ in range(players)],
        )
        for _ in range(number)
    ]


class Store:
    def __init__(self, redis, run):
        self.redis, self.run, self.db = redis.client, run, Database(redis.url)
        self.empty()

    def empty(self):
        self.redis.flushall()
        assert self.run(Lease(self.db, "here").acquire())
        self.restart()

    def restart(self):
        self.worker = self.run(ResultsWorker.load(self.db))

    def count(self):
        assert self.run(self.worker.count(self.run(self.worker.read())))

    def play(self, *played, counted=True):
        assert all(self.run(games.commit(self.db, played)))
        if counted:
            self.count()

    def void(self, *played):
        self.run(games.void_on_ladder(self.db, played, ""))

    def tournament(self, seed, boards=20):
        id = str(self.run(tournaments.count(self.db)) + 1)
        spec = Tournament(id=id, bots="ab", players=2, boards=boards, seed=seed, round_robin={})
        writes = tournaments.create_commands(spec, Stage(2, boards, [0, 1]), Tournament())
        assert self.run(tournaments.add(self.db, id, writes))
        return id

    def ratings(self, players=2):
        return {r.bot + r.version: r for r in self.run(aggregates.ratings(self.db, players))}

    def leaders(self, players=2):
        return {r.bot: r for r in self.run(aggregates.leaderboard(self.db, players))}

    def answers(self, players):
        """All that the server can read, with the fit's figures to a thousandth."""
        db, run, ratings, leaders = self.db, self.run, self.ratings(players), self.leaders(players)
        for rating in (*ratings.values(), *leaders.values()):
            rating.elo, rating.error = round(rating.elo, 3), round(rating.error, 3)
        versions = [(bot, label) for bot in "abcdexy" for label in ("", "1", "2")]
        histories = zip(versions, run(aggregates.histories(db, players, versions)), strict=True)
        return SimpleNamespace(
            ratings=ratings,
            leaders=leaders,
            histories={"".join(version): points for version, points in histories if points},
            records={"".join(v): run(aggregates.records(db, players, v)) for v in versions},
            ranking=run(aggregates.ranking(db, players, 0, 100)),
            listed=self.redis.zrange(keys.rated_versions(players), 0, -1),
        )

    def answers_after_only(self, played, players):
        self.empty()
        self.play(*played)
        return self.answers(players)


@pytest.fixture(scope="module")
def shared_store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("redis")
    with OutsideRedis(folder, "--appendfsync", "no") as redis, asyncio.Runner() as runner:
        yield (store := Store(redis, runner.run))
        runner.run(store.db.close())


@pytest.fixture
def store(shared_store):
    shared_store.empty()
    return shared_store


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_figures_are_those_of_a_plain_count(store, players):
    store.play(*(played := random_games(Random(players), players, 150)))
    elo, history, form = defaultdict(lambda: 1500), defaultdict(list), defaultdict(list)
    records, no_shows, latest = Counter(), Counter(), {}
    for each in played:
        seats = list(zip(each.bots, each.versions, each.results, strict=True))
        no_shows.update(bot for bot, _, result in seats if result.ending == ENDING_NO_SHOW)
        ranks = {bot + v: result.rank for bot, v, result in seats if v and not each.walkover}
        before = {version: elo[version] for version in ranks}
        for one, other in permutations(ranks, 2):
            taken = half_points(ranks[one], ranks[other])
            expected = 1 / (1 + 10 ** ((before[other] - before[one]) / 400))
            elo[one] += 32 / (players - 1) * (taken / 2 - expected)
            records[one, tuple(other), 2 - taken] += 1
        for version, rank in ranks.items():
            history[version] += len(history[version]) // 3 + 1, each.end_time.seconds, elo[version]
            form[version].append(game_points(rank, list(ranks.values())))
            latest[version[0]] = version[1]

    found = store.answers(players)
    assert found.ratings.keys() == history.keys()
    for version, rating in found.ratings.items():
        assert sum(found.histories[version], ()) == pytest.approx(history[version])
        last = rating.games, rating.update_time.seconds, rating.running_elo
        assert last == found.histories[version][-1] and rating.ladder_games == rating.games
        assert rating.form == form[version][-10:]
        for other, record in found.records[version].items():
            assert record == tuple(records.pop((version, other, n), 0) for n in range(3))
    assert not records
    assert {b: (r.version, r.no_shows) for b, r in found.leaders.items()} == {
        bot: (version, no_shows[bot]) for bot, version in latest.items()
    }


@pytest.mark.parametrize("seed", range(9))
def test_batches_restarts_crashes_and_voids_leave_no_trace(store, monkeypatch, seed):
    """A crash may come between the steps of an update, and a void while one is being made."""
    monkeypatch.setattr(update, "_WORDS_A_STEP", 20)
    chance, players, standing = Random(seed), 2 + seed % 3, []
    write_all = store.db.write_all

    async def crash_at_the_last_step(commands, only_if):
        if len(only_if) > 1:
            raise Unavailable("A test.")
        return await write_all(commands, only_if)

    for _ in range(12):
        store.play(*(new := random_games(chance, players, chance.randint(1, 40))), counted=False)
        standing += new
        if chance.random() < 0.3:
            with monkeypatch.context() as patch, pytest.raises(Unavailable):
                patch.setattr(store.db, "write_all", crash_at_the_last_step)
                store.count()
            store.restart()
        batch = store.run(store.worker.read())
        if chance.random() < 0.6:
            voided = [standing.pop(chance.choice([-1, chance.randrange(len(standing))]))]
            store.void(*voided)
            assert not store.run(store.worker.count(batch))
        store.count()
        if chance.random() < 0.3:
            store.restart()
    assert store.answers(players) == store.answers_after_only(standing, players)


def test_a_void_of_a_versions_only_game_removes_it(store):
    store.play(first := game(["a1", "b1"]), *(last := [game(["a2", "x1"]), game("by", (1, 0))]))
    assert store.leaders().keys() == set("abxy")
    store.void(*last)
    store.count()
    assert store.answers(2) == store.answers_after_only([first], 2)


def test_ratings_stored_without_a_log_are_built_again_and_the_cursor_says_when(store):
    store.play(*(played := random_games(Random(0), 2, 60)))
    store.void(played[3])
    store.count()
    expected, cursor = store.answers(2), store.run(aggregates.cursor(store.db))
    newer = keys.rating_log(2), keys.rating_log_versions(2), keys.ranking(2), keys.rated_versions(2)
    store.redis.delete(*newer, keys.COUNTED_VOIDS)
    store.redis.hdel(keys.META, "rated")
    for rating in store.ratings().values():
        rating.error = 1
        store.redis.hset(
            keys.ratings(2), f"{rating.bot}/{rating.version}", rating.SerializeToString()
        )
    assert store.run(aggregates.cursor(store.db)) != cursor
    store.restart()
    store.count()
    assert (store.answers(2), store.run(aggregates.cursor(store.db))) == (expected, cursor)


def test_a_board_is_the_same_board_in_every_tournament_and_on_the_ladder(store):
    def play(id):
        for number in range(40):
            ranks = (1, 2) if number // 2 % 2 else (2, 1)
            played = game(["a1", "b1"], ranks, tournament_id=id, number=number)
            played.board_number = number // 2
            store.play(played, counted=False)
        store.count()
        return store.ratings()["a1"].error

    once, again, other = (play(store.tournament(seed)) for seed in (7, 7, 8))
    assert again == pytest.approx(once, rel=0.03) and other < 0.8 * once

    errors = []
    for seed in (7, 9):
        store.empty()
        store.play(*(game(["a1", "b1"], (1, 1), ladder_seed=seed) for _ in range(30)))
        id = store.tournament(7)
        store.play(*(game(["a1", "b1"], (1, 1), tournament_id=id, number=n) for n in range(30)))
        errors.append(store.ratings()["a1"].error)
    assert errors[1] < 0.8 * errors[0]  # two boards against one


def test_a_ladder_game_is_newer_than_the_tournaments_before_it(store):
    def shown_after(version, **where):
        store.play(played := game([f"a{version}", "b1"], **where))
        store.restart()
        return store.leaders()["a"].version, played

    first, second = store.tournament(1), store.tournament(2)
    assert shown_after(1, tournament_id=first)[0] == "1"
    assert shown_after(2)[0] == "2"
    assert shown_after(1, tournament_id=first, number=1)[0] == "2"
    assert shown_after(3, tournament_id=second)[0] == "3"
    version, last = shown_after(2)
    assert version == "2" and shown_after(4, unrated=True)[0] == "2"
    store.void(last)
    store.count()
    assert store.leaders()["a"].version == "3"
    assert [(r.games, r.ladder_games) for r in [store.leaders()["b"]]] == [(4, 1)]
    assert [store.run(tournaments.get(store.db, id)).games_done for id in "12"] == [2, 1]


def test_a_void_recounts_its_own_tournament_and_no_other(store):
    first, second = store.tournament(1), store.tournament(2)
    played = [game("ab", tournament_id=id, number=n) for id in (first, second) for n in range(3)]
    store.play(*played)
    for voided, untouched in ((played[0], second), (played[3], first)):
        store.redis.hset(keys.tournament_tallies(untouched), "mark", 1)
        store.run(games.void(store.db, [voided], "", [Stage(2, 20, [0, 1])]))
        store.restart()
        store.count()
        assert store.redis.hdel(keys.tournament_tallies(untouched), "mark")
    assert [store.run(tournaments.get(store.db, id)).games_done for id in "12"] == [2, 2]


def test_a_large_pool_rates_every_version_and_rewrites_only_what_has_moved(store):
    chance, versions = Random(1), 3 * MOST_EXACT + 400
    seats = [[f"a{n}", f"b{n - back}"] for n in range(versions // 2) for back in (0, 1, 2)]
    played = [game(two, chance.choice([(1, 2), (1, 2), (2, 1)])) for two in seats]
    store.play(*played)
    store.restart()
    before = store.ratings()
    store.void(played.pop())
    store.play(extra := game(["a5", "b5"]))
    after = store.ratings()
    assert 4 <= sum(before[version] != rating for version, rating in after.items()) < 100
    assert len(after) > 2000 and all(rating.elo != 1500 for rating in after.values())

    store.empty()
    store.play(*played, extra)
    for version, rating in store.ratings().items():
        assert after[version].elo == pytest.approx(rating.elo, abs=0.27)
        assert after[version].error == pytest.approx(rating.error, rel=0.02)


def test_the_order_of_games_moves_the_running_elo_and_not_the_fit(store):
    found = []
    for first, second in permutations([(1, 2), (2, 1)]):
        store.empty()
        store.play(*(game("ab", ranks) for ranks in [first] * 50 + [second] * 50))
        found += store.leaders()["a"].running_elo, store.leaders()["a"].elo
    assert found == pytest.approx([1273.75, 1500, 1726.25, 1500], abs=0.01)


def test_few_games_and_a_group_apart_are_marked(store):
    store.play(*(game(pair) for pair in ["ab", "ac", "bc"] * 15), game("xy"))
    assert {bot for bot, rating in store.leaders().items() if rating.isolated} == {"x", "y"}
    assert {bot for bot, rating in store.leaders().items() if rating.provisional} == {"x", "y"}


def test_a_long_history_is_thinned_evenly(store):
    for more, total, step in [
        (128, 128, 1),
        (1, 129, 2),
        (128, 257, 2),
        (1, 258, 4),
        (742, 1000, 8),
    ]:
        store.play(*(game("ab") for _ in range(more)))
        points = store.answers(2).histories["a"]
        assert [number for number, _, _ in points] == list(range(step, total + 1, step))


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_disqualified_bots_games_leave_every_figure_and_come_back(store, players):
    def rule(reason):
        store.run(store.db.write_all(bots.ruling_commands("a", reason)))

    played = random_games(Random(players), players, 120)
    voided = next(each for each in played if "a" in each.bots)
    standing = [each for each in played if each is not voided]
    without = store.answers_after_only([g for g in played if "a" not in g.bots], players)
    with_it = store.answers_after_only(standing, players)
    store.empty()
    store.play(*played[:60])
    rule("It cheated.")
    store.play(*played[60:90])
    store.void(voided)
    store.restart()
    store.play(*played[90:])
    assert store.answers(players) == without
    store.restart()
    rule("")
    store.count()
    assert store.answers(players) == with_it


def test_a_disqualified_bot_has_no_comparison(store):
    def comparison_after(reason):
        store.run(store.db.write_all(bots.ruling_commands("a", reason)))
        store.count()
        return store.run(ladders.comparisons(store.db, [("a", "2")])).get(("a", "2"))

    terms = {"ladder_seed": 1, "compared_version": "2", "unrated": True}
    store.play(game(["a1", "a2"], **terms), game(["a2", "a1"], **terms))
    assert comparison_after("It cheated.") is None
    assert comparison_after("").games == 2
