"""Erasing: no trace of the person is left anywhere, and nobody else's results change."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime

import pytest
import redis
from google.protobuf.descriptor_pb2 import MethodOptions

import fishbot
from arena.client.grades import grading_request
from arena.common import person_names
from arena.common.errors import ArenaError, Invalid, NotFound, Unavailable
from arena.store import aggregates, backup, game_logs, games
from arena.store.erasure import steps
from arena.store.erasure.request import pending
from arena.system.data_folder import DataFolder
from arena.v1.bots_pb2 import ImportBotsRequest, ListRosterRowsRequest
from arena.v1.games_pb2 import Game
from arena.v1.schedules_pb2 import Schedule
from arena.v1.submissions_pb2 import GameLog
from arena.v1.web_sessions_pb2 import CreateWebSessionRequest
from fishbot.channel import Target
from tests.api.test_access import served_methods
from tests.hosted.hosts import python_bot, with_sandbox
from tests.release.stored import ask
from tests.rig import wait_for
from tests.rig.crowd import crowd
from tests.rig.web import Web
from tests.rig.webhook import MockReceiver
from tests.scheduler.in_process import in_process

BOT = "alovelace"
SECRETS = re.compile(rb"lovelace|augusta|s1815|analytical|bernoulli", re.IGNORECASE)
ROSTER = f"""\
name,author,title,student id,email
{BOT},Augusta Lovelace,Analytical Engine,s1815,augusta@example.org
bob,Bob Brown,,s2,bob@example.org
cy,Cy Clark,,s3,cy@example.org
"""


def everything_in(store):
    """Return every key with its value as Redis serialises it, deleted entries of streams too."""
    store.config_set("rdbcompression", "no")
    return {key: key + (store.dump(key) or b"") for key in store.scan_iter()}


def traces(places):
    found = {where: SECRETS.search(data) for where, data in places.items()}
    return {
        where: hit.string[max(0, hit.start() - 40) :][:99] for where, hit in found.items() if hit
    }


def answers(arena):
    """Return what every unary call that only reads says, for all that it can be asked about."""
    with Target(arena.address).channel() as channel:
        methods = served_methods(channel).values()
    bots, played = [bot.name for bot in arena.bots()], [game.id for game in arena.games()]
    ids = [each.id for each in arena.tournaments()]
    values = {"bot": bots, "name": [*bots, "final"], "id": ids + played, "all_versions": [True]}
    found = {}
    for method in methods:
        is_read = method.GetOptions().idempotency_level == MethodOptions.NO_SIDE_EFFECTS
        if is_read and not method.server_streaming:
            name = "_".join(re.findall("[A-Z][a-z]+", method.containing_service.name)[:-1]).lower()
            service = name if name in ("arena", "ladder", "staff") else f"{name}s"
            fields = values.keys() & method.input_type.fields_by_name.keys()
            for asked in [{}, *({field: value} for field in fields for value in values[field])]:
                try:
                    answer = json.dumps(ask(arena, service, method.name, **asked))
                except ArenaError as error:
                    answer = str(error)
                found[f"{method.name} {asked}"] = answer.encode()
    return found


def pages(arena):
    paths = ["/", "/bots", "/ladder", "/tournaments", "/games"]
    paths += [f"/bots/{bot.name}" for bot in arena.bots()]
    paths += [f"/tournaments/{each.id}" for each in arena.tournaments() if not each.hidden]
    paths += [f"/games/{game.id}" for game in arena.games("1")]
    with Web(arena) as web:
        found = {path: web.get(path) for path in paths}
    assert {page.status for page in found.values()} == {200}
    return {path: page.text.encode() for path, page in found.items()}


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def results(arena):
    standings = [ask(arena, "tournaments", "GetTournament", id=id) for id in "123"]
    ratings = [ask(arena, "ratings", "GetRating", bot=bot) for bot in ("bob", "cy")]
    return json.dumps([[each["tournament"]["standings"] for each in standings], ratings])


@pytest.mark.long
def test_no_trace_is_left_and_the_others_results_stay(new_arena, cli, tmp_path, stack):
    receiver = stack.enter_context(MockReceiver())
    receiver.status = 503  # so that its events wait
    flags = "--runner", f"--webhook={receiver.url}", "--calls-per-second=10000"
    arena = with_sandbox(new_arena(*flags))
    (roster := tmp_path / "class.csv").write_text(ROSTER)
    cli("bot", "import", roster, "--tag=5b", on=arena)
    rows = (tmp_path / "class-tokens.csv").read_text("utf-8-sig").splitlines()[1:]
    tokens = {row.split(",")[0]: row.split(",")[2] for row in rows}

    def submit(bot, folder, **code):
        path = python_bot(tmp_path / folder, **code)
        verdict = fishbot.submit(path, address=arena.address, token=tokens[bot])
        assert verdict.passed, verdict.report
        return verdict.version

    first = submit(BOT, "first", think="raise KeyError('Bernoulli')")
    submit(BOT, "second", think="print('Bernoulli'); turn.note = 'Bernoulli'")
    submit("bob", "bob", think="print(turn.bots); turn.note = str(turn.bots)")
    stack.enter_context(crowd(arena.address, {"cy": tokens["cy"]}))
    arena.finish(arena.create([BOT, "bob", "cy"], title="Lovelace, Augusta against the rest"))
    arena.finish(arena.create([BOT, "bob", "cy"], swiss={"rounds": 1, "playoff": 2}))
    arena.finish(arena.create([f"{BOT}@{first}", "bob"], unrated=True))
    ask(arena, "games", "VoidGame", id=arena.games("1")[0].id, reason=f"{BOT} asked.")
    arena.finish("1")
    arena.start_ladder(precision=400, time_control={"move_time_ms": 5000})
    compared = {"service": "ladder", "method": "ListVersionSummaries", "bot": BOT}
    wait_for(lambda: ask(arena, **compared)["summaries"][0].get("comparison"))
    cli("ladder", "stop", on=arena)
    wait_for(lambda: not arena.metrics()["arena_games_running"])
    terms = {"bots": ["bob", "cy"], "gauntlet": {"bot": BOT}}
    once = {"name": "final", "run_time": "2999-01-01T00:00:00Z", "tournament": terms}
    ask(arena, "schedules", "CreateSchedule", schedule=once)
    arena.register("copier")
    ask(arena, "bots", "DisqualifyBot", name="copier", reason="It is Augusta Lovelace's code.")
    with arena.client(tokens[BOT]) as client:
        client.call(client.web_sessions.CreateWebSession, CreateWebSessionRequest())
    arena.register("away")
    unfinished = arena.create([BOT, "away"], patience_ms=3_600_000)

    socket = DataFolder(arena.data).sockets() / "redis.sock"
    store = stack.enter_context(redis.Redis(unix_socket_path=str(socket), protocol=2))
    before, stored = results(arena), len(arena.games())
    places = b" ".join(traces(everything_in(store))).decode()
    for kind in ("results", "notes", "logs", "audit", "webhook-events", "comparison", "voids"):
        assert kind in places
    assert traces(files(arena.data / "runner"))

    assert "--yes" in cli("bot", "erase", BOT, on=arena, input="", status=1).stderr
    cli("bot", "erase", BOT, on=arena, input="bob\n", status=1)
    erased = json.loads(cli("bot", "erase", BOT, "--json", on=arena, input=f"{BOT}\n").stdout)
    assert erased["erased"] and not (erased["author"] or erased["title"])

    assert results(arena) == before.replace(BOT, erased["name"])
    assert len(arena.games()) >= stored and arena.tournament(unfinished).withdrawn_bots
    printed = cli("bot", "import", roster, "--tag=5b", on=arena).stdout
    assert f"Skipped {BOT}. {BOT} was erased on request." in printed
    for places in (answers(arena), pages(arena), {"backup": arena.backup()}, everything_in(store)):
        assert not traces(places)
    wait_for(lambda: not traces(files(arena.data / "redis") | files(arena.data / "runner")))
    entries = ask(arena, "staff", "ListAuditEntries")["entries"]
    [entry] = [each for each in entries if each["action"] == "EraseBot"]
    assert (entry["who"], entry["details"]) == ("admin", {"name": erased["name"]})
    for id in "123":
        cli("verify", "-", input=cli("tournament", "export", id, "--full", on=arena).stdout)
    arena.finish(arena.create(["bob", "cy"]))

    (copy := new_arena()).restore(arena.backup())
    assert "was erased on request" in cli("bot", "import", roster, "--dry-run", on=copy).stdout


async def ask_to_erase(server, name, member=""):
    """Make the call as far as the server's fresh start, and return the stored request."""
    server.run_beside(server.usecases.erasures.erase(name, member))
    await server.parts.status.stop_requested.wait()
    await server.restart()
    [erasure] = await pending(server.db)
    return erasure


@in_process
async def test_an_erasure_survives_a_crash_after_each_of_its_writes(server, monkeypatch, request):
    await server.register(**{BOT: 2})
    await server.join(bob=1, cy=0)
    server.connect(BOT, version="Bernoulli")
    id = await server.create([BOT, "bob", "cy"], boards=2)
    before = await server.tournament(id)
    rated = await aggregates.rating(server.db, 2, BOT, None)
    erasure = await ask_to_erase(server, BOT)
    with pytest.raises(Unavailable, match="erased during the backup"):
        await anext(backup.dump(server.db))

    async def crash_after_a_new_write(*args, **more):
        answer = await write(*args, **more)
        if (args, more) not in seen:
            seen.append((args, more))
            raise Unavailable("A crash.")
        return answer

    write, seen = server.db.write, []
    monkeypatch.setattr("arena.store.erasure.games._A_STEP", 5)
    monkeypatch.setattr(server.db, "write", crash_after_a_new_write)
    while await pending(server.db):
        with suppress(Unavailable):
            await steps.carry_out(server.db, erasure)
    assert len(seen) > 8
    await server.restart()

    assert not traces(everything_in(request.getfixturevalue("outside_redis").client))
    after, name, label = await server.tournament(id), erasure.pseudonym, erasure.label("Bernoulli")
    assert (after.standings[0].bot, after.standings[0].version) == (name, label)
    assert after.standings[1:] == before.standings[1:]
    assert await games.Listing(server.db).count() == before.games_done == 12
    # The worker carries on from the renamed log, and finds the renamed games.
    await server.while_counting(server.usecases.disqualifications.disqualify(name, "A test."))
    assert (await server.tournament(id)).standings[-1].bot == name
    await server.while_counting(server.usecases.disqualifications.reinstate(name))
    assert await server.tournament(id) == after
    again = await aggregates.rating(server.db, 2, name, label)
    assert (again.elo, again.games) == (pytest.approx(rated.elo), rated.games)


@in_process
async def test_the_name_leaves_later_logs_and_a_scheduled_grading(server, request):
    await server.register(**{BOT: 1, "bob": 1, "ref": 1})
    await server.submit("ref")
    played = Game(id="1", bots=[BOT, "bob"], versions="ab", results=[{}, {}], runner="one")
    await games.commit(server.db, [played])
    await game_logs.add(server.db, "bob", GameLog(game_id="2", text=f"Game 1 lost: {BOT} 57"))
    spec = grading_request("5b", ["ref"], now := datetime.now(UTC), {BOT: now})
    schedule = Schedule(name="marks", cron="@daily", tournament=spec)
    await server.usecases.schedules.create(schedule, "", False)

    erasure = await ask_to_erase(server, BOT)
    await steps.carry_out(server.db, erasure)
    assert not traces(everything_in(request.getfixturevalue("outside_redis").client))
    [log] = await game_logs.get_many(server.db, "bob", ["2"])
    assert log.text == f"Game 1 lost: {erasure.pseudonym} 57"


@pytest.mark.parametrize("member", ["augusta lovelace", "AUGUSTA@example.org", "s1815"])
@in_process
async def test_one_member_leaves_a_team_that_plays_on(server, member, request):
    rows = [
        {"author": "Lovelace, Augusta", "cells": ["s1815", "augusta@example.org", "Monday"]},
        {"author": "Brown, Bob", "cells": ["s2", "Ask Augusta Lovelace", "Monday"]},
    ]
    team = {"bot": {"name": "team", "author": "Lovelace, Augusta; Brown, Bob"}, "rows": rows}
    roster = ImportBotsRequest(bots=[team], headings=["id", "mail", "lab"])
    [first] = await server.usecases.rosters.import_bots(roster)
    await server.register(cy=0)
    id = await server.create(["team", "cy"])
    with pytest.raises(Invalid, match="2 of team's rows"):
        await server.usecases.erasures.erase("team", "Monday")
    with pytest.raises(NotFound, match="no such member"):
        await server.usecases.erasures.erase("team", "Love")

    erasure = await ask_to_erase(server, "team", member)
    await steps.carry_out(server.db, erasure)
    await server.restart()
    store = request.getfixturevalue("outside_redis").client
    assert not traces(everything_in(store))
    [again] = await server.usecases.rosters.import_bots(roster)
    assert (again.bot.author, again.skipped_rows) == ("Brown, Bob", [0])
    assert not traces(everything_in(store))
    [kept] = (await server.usecases.rosters.page(ListRosterRowsRequest())).items
    assert [row.cells[0] for row in kept.rows] == ["s2"]
    tournament = await server.tournament(id)
    assert (tournament.authors["team"], tournament.withdrawn_bots) == ("Brown, Bob", [])
    assert server.parts.registry.owner(first.token) == "team"


@pytest.mark.parametrize(
    ("authors", "left"),
    [
        ("Ada King", ""),
        ("Ada King, Bob, Cy", "Bob, Cy"),
        ("Bob, ADA KING and Cy", "Bob and Cy"),
        ("Brown, Bob; King, Ada", "Brown, Bob"),
        ("Ada Kingston & Nada King", "Ada Kingston & Nada King"),
    ],
)
def test_a_name_leaves_a_list_of_authors(authors, left):
    assert person_names.without(["Ada King"], authors) == left
