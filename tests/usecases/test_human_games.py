"""People's games against bots: whose they are, what they may use, and what they count for."""

import asyncio

import pytest

from arena.accounts.caller import Caller
from arena.common import metrics
from arena.common.errors import Denied, Invalid, NotFound, OverLimit, WrongState
from arena.common.records import record_of
from arena.rules import record
from arena.scheduler import human_tables
from arena.v1 import human_games_pb2 as pb
from arena.v1 import runners_pb2
from arena.v1.game_pb2 import ENDING_DISCONNECT, ENDING_FINISHED, ENDING_TIMEOUT
from arena.v1.games_pb2 import ListGamesRequest, ListRunningGamesRequest
from tests.scheduler.in_process import in_process

VISITOR, HOUSE = Caller("", "192.0.2.1"), "house-greedy"


async def until(condition):
    async with asyncio.timeout(60):
        while not (found := condition()):  # noqa: ASYNC110
            await asyncio.sleep(0.001)
    return found


class Person:
    def __init__(self, server, *opponents, key="k", seat=0, caller=VISITOR):
        self.games, self.key = server.usecases.human_games, key.ljust(20, "-")
        self.id = self.games.create(caller, self.key, opponents or [HOUSE], seat).game.id

    @property
    def shown(self):
        return self.games.get(self.id, self.key)

    @property
    def has_ended(self):
        return self.shown.state >= pb.HUMAN_GAME_STATE_FINISHED

    async def move(self):
        await until(lambda: self.shown.legal_actions or self.has_ended)
        for action in (shown := self.shown).legal_actions[:1]:
            self.games.move(self.id, self.key, len(shown.game.replay.actions), action)

    async def finish(self):
        while not self.has_ended:
            await self.move()
        return self.shown.game


async def house_bot(server, **hello):
    server.parts.registry._house.add(HOUSE)
    await server.parts.registry.load()
    server.strengths |= {HOUSE: 1, "Human": 1}
    return server.connect(HOUSE, **hello)


def runner(server, cores):
    """A runner that takes jobs, and does nothing about them."""
    return server.parts.runner_pool.join(runners_pb2.Runner(name="r", cores=cores), "")


def report(server, job):
    frame = runners_pb2.WorkRequest(report={"job_id": job.id})
    server.parts.runner_pool.receive(job.runner, frame)


def counts():
    found = (*metrics.TURNS.collect(), *metrics.GAMES.collect(), *metrics.FORFEITED.collect())
    return [sample.value for family in found for sample in family.samples]


@pytest.mark.parametrize(("bots", "seat"), [(1, 0), (2, 2), (3, 1)])
@in_process
async def test_a_game_is_refereed_and_counts_for_nothing(server, bots, seat):
    bot, before = await house_bot(server), counts()
    person = Person(server, *[HOUSE.upper()] * bots, seat=seat)
    await person.move()
    assert (await server.usecases.games.running(VISITOR, ListRunningGamesRequest()))[1] == 0
    game = await person.finish()
    record.verify(record_of(game))
    assert game.bots[seat] == "Human" and game.bots[:].count(HOUSE) == bots
    assert {result.ending for result in game.results} == {ENDING_FINISHED}
    assert await server.usecases.games.get(VISITOR, game.id, False) == game
    assert not (await server.usecases.games.page(VISITOR, ListGamesRequest())).items
    assert [end.results for end in await until(lambda: bot.ends)] == [game.results]
    assert counts() == before and not bot.session.games and not bot.session.human_games


@in_process
async def test_only_the_key_moves_and_a_wrong_move_costs_nothing(server):
    await house_bot(server)
    person = Person(server)
    games, first = person.games, (await until(lambda: person.shown.legal_actions))[0]
    with pytest.raises(Denied):
        games.move(person.id, "another key", 0, first)
    with pytest.raises(Denied):
        games.give_up(person.id, "")
    for illegal in (1, 9999, 2**32 - 1):
        with pytest.raises(Invalid, match="illegal"):
            games.move(person.id, person.key, 0, illegal)
    games.move(person.id, person.key, 0, first)
    second = (await until(lambda: person.shown.legal_actions))[0]
    for repeated in (first, second):
        games.move(person.id, person.key, 0, repeated)
    assert len(person.shown.game.replay.actions) == 2
    assert games.get("", person.key).yours and not games.get(person.id, "é").yours


@pytest.mark.parametrize("bots", [1, 2])
@in_process
async def test_giving_up_works_also_while_a_bot_thinks(server, bots):
    bot = (await house_bot(server)).think()
    person = Person(server, *[HOUSE] * bots, seat=1)
    await until(lambda: bot.held)
    person.games.give_up(person.id, person.key)
    bot.carry_on()
    await until(lambda: person.has_ended)
    result = person.shown.game.results[1]
    assert (result.rank, result.ending) == (bots + 1, ENDING_DISCONNECT)
    assert result.explanation == "The person gave up."


@in_process
async def test_someone_who_walks_away_forfeits(server):
    await house_bot(server)
    object.__setattr__(server.usecases.human_games._settings, "human_move_time", 20)
    person = Person(server)
    result = (await until(lambda: person.shown.game.results))[0]
    assert result.ending == ENDING_TIMEOUT and "no move for 20ms" in result.explanation


@in_process
async def test_people_take_none_of_a_house_bots_capacity_and_one_turn_at_a_time(server):
    bot = (await house_bot(server, capacity=1)).think()
    people = [Person(server, key=str(n), seat=1) for n in range(5)]
    await until(lambda: all(p.shown.state == pb.HUMAN_GAME_STATE_PLAYING for p in people))
    assert len(bot.session.open_turns) == 1
    bot.carry_on()
    await until(lambda: all(person.shown.legal_actions for person in people))
    await server.join(ada=1)
    assert len(await server.games(await server.create(["ada", HOUSE]))) == 2


@in_process
async def test_a_house_bot_that_dies_stops_its_games(server):
    bot = await house_bot(server)
    person = Person(server)
    bot.leave()
    assert person.shown.stop_reason == f"{HOUSE} can no longer play."
    with pytest.raises(NotFound):
        await server.usecases.games.get(VISITOR, person.id, True)


@in_process
async def test_people_are_limited_for_each_address_and_in_all(server):
    await house_bot(server)
    first, *_ = [Person(server, key=str(n)) for n in range(40)]
    with pytest.raises(OverLimit, match="40 at a time against people at your address"):
        Person(server)
    again = Person(server, key="0")
    assert "another game" in first.shown.stop_reason and not again.has_ended
    for n in range(160):
        Person(server, key=f"far{n}", caller=Caller("", f"198.51.100.{n}"))
    with pytest.raises(OverLimit, match="200 at a time"):
        Person(server, caller=Caller("", "192.0.2.2"))


@in_process
async def test_only_the_latest_games_are_remembered_and_an_address_starts_only_so_many(server):
    await house_bot(server)
    people = []
    with pytest.raises(OverLimit, match="1,200 games an hour"):
        while len(people) < 2000:
            people.append(Person(server))
            await asyncio.sleep(0)
    assert people[-human_tables.KEPT].has_ended and not people[-1].has_ended
    with pytest.raises(NotFound, match="latest 1,000"):
        assert people[0].shown


@in_process
async def test_a_request_that_makes_no_sense_is_refused(server):
    await house_bot(server)
    await server.join(outside=1)
    for key, bots, seat, error in [
        ("short", [HOUSE], 0, Invalid),
        ("k" * 101, [HOUSE], 0, Invalid),
        ("k" * 20, [], 0, Invalid),
        ("k" * 20, [HOUSE] * 4, 0, Invalid),
        ("k" * 20, [HOUSE], 2, Invalid),
        ("k" * 20, ["outside@1"], 0, Invalid),
        ("k" * 20, ["nobody"], 0, NotFound),
        ("k" * 20, ["outside"], 0, WrongState),
    ]:
        with pytest.raises(error):
            server.usecases.human_games.create(VISITOR, key, bots, seat)


@in_process
async def test_only_current_versions_of_bots_in_good_standing_are_on_offer(server):
    def offered():
        return server.usecases.human_games.opponents(VISITOR).hosted_bots

    current, _, _ = [await server.submit(name) for name in ("ada", "cheat", "retired")]
    await server.submit("ada", passed=False, code=b"on trial")
    await server.submit("untried", passed=False)
    assert offered() == []
    runner(server, 8)
    await server.parts.registry.update("retired", lambda bot: setattr(bot, "retired", True))
    assert offered() == ["ada", "cheat"]
    person = Person(server, "cheat")
    await server.while_counting(server.usecases.disqualifications.disqualify("cheat", "A test."))
    assert person.shown.stop_reason == "cheat can no longer play." and offered() == ["ada"]
    for name in ("cheat", "retired", "untried"):
        with pytest.raises(WrongState, match="not on offer"):
            Person(server, name)
    shown = Person(server, "ada").shown
    assert (shown.game.versions[1], shown.move_time_ms) == (current, 120_000)


@pytest.mark.parametrize(("cores", "share"), [(1, 1), (2, 1), (7, 1), (8, 2)])
@in_process
async def test_people_hold_only_their_share_of_the_cores(server, cores, share):
    await server.submit("ada")
    await house_bot(server)
    jobs = runner(server, cores).jobs
    for n in range(share):
        Person(server, "ada", "ada", key=str(n))
    with pytest.raises(OverLimit, match=f"{share} at a time against submitted bots"):
        Person(server, "ada")
    assert len(jobs) == share and (await Person(server).finish()).results


@pytest.mark.parametrize("rival", ["trial", "tournament"])
@pytest.mark.parametrize("cores", [1, 2])
@in_process
async def test_the_only_core_is_given_up_for_a_trial_or_a_tournament(server, cores, rival):
    await server.submit("ada")
    await house_bot(server)
    own = runner(server, cores)
    person = Person(server, "ada")
    (job,) = own.jobs.values()
    if rival == "trial":
        await server.submit("ada", passed=False, code=b"new")
    else:
        await server.create(["ada", HOUSE])
    server.parts.tick(0.25)
    assert person.has_ended == (cores == 1)
    if cores == 1:
        with pytest.raises(OverLimit, match="its only core"):
            Person(server, "ada")
        report(server, job)
    await until(lambda: set(own.jobs) - {job.id})


@in_process
async def test_a_person_gets_the_next_free_core_or_is_told_that_none_came(server):
    await server.submit("ada")
    await house_bot(server, capacity=8)
    own = runner(server, 2)
    await server.create(["ada", HOUSE], boards=5)
    await until(lambda: len(own.jobs) == 2)
    unlucky = Person(server, "ada")
    server.parts.human_tables.tick(121)
    assert "No runner had a core free" in unlucky.shown.stop_reason
    person = Person(server, "ada")
    report(server, next(iter(own.jobs.values())))
    assert person.id in [job.game_id for job in own.jobs.values()]
    server.usecases.runners.disconnect(own)
    assert "runner" in person.shown.stop_reason
