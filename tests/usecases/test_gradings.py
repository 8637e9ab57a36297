"""Who a grading enters, with which version and on which boards. No runner plays here."""

from datetime import UTC, datetime, timedelta

import pytest
from google.protobuf.field_mask_pb2 import FieldMask

from arena.accounts.caller import Caller
from arena.client.grades import grading_request
from arena.common.errors import Denied, Invalid, NotFound, WrongState
from arena.common.settings import Settings
from arena.store import keys, tournaments
from arena.v1 import grades_pb2 as pb
from arena.v1.bots_pb2 import Bot
from tests.scheduler.in_process import ADMIN, in_process
from tests.usecases.test_rosters import load, team

MEGABYTE = 2**20


def now():
    return datetime.now(UTC)


async def start(server, deadline, extensions=None, tag="5b", against=("ref",), **more):
    request = grading_request(tag, against, deadline, extensions or {}, boards=1, **more)
    return await server.usecases.tournaments.create(ADMIN, request, "", False)


async def enrol(server, *names, tag="5b"):
    await load(server, *(team(name, tag, name.title()) for name in names))
    server.strengths |= dict.fromkeys(names, 1)


async def retire(server, name):
    retired = Bot(name=name, retired=True)
    await server.usecases.bots.update(Caller(name), retired, FieldMask(paths=["retired"]))


def playing(server, tournament):
    run = server.parts.scheduler.runs.by_id[tournament.id]
    return {bot: s.version for bot in tournament.bots if (s := run.entrants.submission(bot))}


async def grades(server, tournament):
    """Withdraw the reference, so that the grading ends without a runner."""
    await server.usecases.tournaments.withdraw(tournament.id, tournament.bots[0])
    await server.settle()
    page = await server.usecases.grades.page(tournament.id, pb.ListGradesRequest())
    return {grade.bot: grade for grade in page.items}


@in_process
async def test_retiring_or_deleting_after_the_deadline_takes_nothing_back(server):
    await enrol(server, "early", "leaver", "tidy")
    handed_in = {name: await server.submit(name, code=name.encode()) for name in server.strengths}
    await retire(server, "early")
    deadline = now()
    await retire(server, "leaver")
    await server.submit("tidy", code=b"later")
    await server.usecases.submissions.delete_version(Caller("tidy"), "tidy", handed_in["tidy"])
    with pytest.raises(NotFound):
        await server.usecases.submissions.use_version(Caller("tidy"), "tidy", handed_in["tidy"])
    reference = await server.submit("ref")
    await server.restart()
    assert playing(server, await start(server, deadline)) == handed_in | {
        f"ref@{reference}": reference
    }
    contest = await server.tournament(await server.create([], tag="5b", versions_as_of=deadline))
    assert playing(server, contest) == {name: handed_in[name] for name in ("leaver", "tidy")}
    with pytest.raises(WrongState, match="retired"):
        await server.create(["leaver", "tidy"], hosted_only=True)


@in_process
async def test_kept_code_goes_when_the_staff_delete_it_or_its_room_is_needed(server):
    server.parts.versions._settings = Settings(bot_quota_mb=2, code_quota_mb=5)

    async def replace(name, letter, caller=None):
        old = server.parts.versions.current(name)
        await server.submit(name, code=letter * MEGABYTE)
        if old:
            await server.usecases.submissions.delete_version(caller or Caller(name), name, old)

    async def stored():
        archives = await server.db.read("KEYS", keys.archive("*"))
        return b"".join(sorted([(await server.db.read("LINDEX", a, 0))[:1] for a in archives]))

    for letter in (b"a", b"b", b"c", b"d", b"e"):
        await replace("one", letter)
    assert await stored() == b"bcde"  # twice the bot's quota
    await replace("two", b"x")
    await replace("two", b"y", ADMIN)
    assert await stored() == b"cdey"  # x took the last of the arena's
    kept = server.parts.versions.get("one", 3)
    assert kept.deleted and kept.kept_for_grading
    await server.usecases.submissions.delete_version(ADMIN, "one", kept.version)
    assert await stored() == b"dey"


@in_process
async def test_a_bot_without_a_version_has_a_status_that_says_why(server):
    await enrol(server, "nothing", "late", "broken", "purged", "unhosted")
    await server.submit("ref")
    await server.submit("broken", passed=False)
    gone = await server.submit("purged", code=b"gone")
    await server.submit("unhosted")
    await server.parts.versions.use("unhosted", "")
    deadline = now()
    await server.submit("late")
    await server.submit("purged")
    await server.usecases.submissions.delete_version(ADMIN, "purged", gone)
    grading = await start(server, deadline)
    assert "broken" not in grading.bots_without_version
    with pytest.raises(WrongState, match="has not finished"):
        await server.usecases.grades.page(grading.id, pb.ListGradesRequest())
    await server.parts.versions.record_verdict("broken", 1, False, "")
    found = await grades(server, grading)
    assert {bot: grade.status for bot, grade in found.items()} == {
        "nothing": pb.GRADE_STATUS_NOTHING_HANDED_IN,
        "unhosted": pb.GRADE_STATUS_NOTHING_HANDED_IN,
        "late": pb.GRADE_STATUS_LATE,
        "broken": pb.GRADE_STATUS_FAILED_TRIAL,
        "purged": pb.GRADE_STATUS_CODE_DELETED,
    }
    assert all(grade.scores == {"ref": 0} for grade in found.values())
    assert found["purged"].version == gone and found["late"].roster.rows[0].author == "Late"


@in_process
async def test_a_disqualified_bot_is_listed_and_a_disqualified_reference_spoils_the_grades(server):
    rulings = server.usecases.disqualifications
    await enrol(server, "cheat")
    await server.submit("ref")
    version = await server.submit("cheat")
    await server.while_counting(rulings.disqualify("cheat", "Copied."))
    grading = await start(server, now())
    assert "cheat" not in playing(server, grading)
    grade = (await grades(server, grading))["cheat"]
    assert (grade.status, grade.version) == (pb.GRADE_STATUS_DISQUALIFIED, version)
    await server.while_counting(rulings.disqualify("ref", "Copied."))
    with pytest.raises(WrongState, match=r"reference ref@\S+ is disqualified"):
        await server.usecases.grades.page(grading.id, pb.ListGradesRequest())


@in_process
async def test_next_terms_authors_are_kept_apart_from_this_terms(server):
    await enrol(server, "team")
    await server.submit("ref")
    first = await start(server, now())
    await server.submit("team")
    assert (await grades(server, first))["team"].HasField("roster")
    deadline = now()
    await load(server, team("team", "6b", "Newcomer"), update=True)
    [old] = (await server.usecases.grades.page(first.id, pb.ListGradesRequest())).items
    assert old.author == "Team" and not old.HasField("roster")
    new = (await grades(server, await start(server, deadline, tag="6b")))["team"]
    assert (new.author, new.status) == ("Newcomer", pb.GRADE_STATUS_NOTHING_HANDED_IN)


@in_process
async def test_gradings_share_their_boards_until_those_are_revealed(server):
    async def seed(*args, **more):
        id = (await start(server, *args, **more)).id
        return (await tournaments.get(server.db, id)).seed

    await enrol(server, "ann", "ben")
    await server.submit("ref")
    first = await seed(deadline := now())
    await server.restart()
    assert await seed(now(), tag="", bots=["ben"]) == first
    await server.usecases.tournaments.reveal("2")
    assert first != (second := await seed(now())) == await seed(now())
    assert await seed(deadline, {"ann": now()}) == first != second
    assert await seed(now(), seed=7) == 7


@in_process
async def test_a_grading_is_hidden_and_even_a_revealed_one_names_no_extension(server):
    await enrol(server, "ann")
    await server.submit("ref")
    grading = await start(server, now(), {"ANN": now() + timedelta(days=1)})
    assert grading.hidden and grading.unrated
    with pytest.raises(NotFound):
        await server.usecases.tournaments.show(Caller("ann"), grading.id)
    assert not (await server.usecases.tournaments.reveal(grading.id)).grading.extensions
    request = grading_request("", ["ref"], now(), {}, bots=["ann"], unrated=True)
    with pytest.raises(Denied):
        await server.usecases.tournaments.create(Caller("ann"), request, "", False)


@in_process
async def test_a_grading_that_is_not_what_was_meant_is_refused(server):
    await enrol(server, "ann")
    version = await server.submit("ref")
    hour = timedelta(hours=1)
    for options, error, words in [
        ({"extensions": {"anne": now() + hour}}, NotFound, "not being graded: anne"),
        ({"extensions": {"ann": now() - hour}}, Invalid, "ends before the deadline"),
        ({"deadline": now() + hour}, Invalid, "has not come"),
        ({"tag": "5c"}, Invalid, "No bot has the tag 5c"),
        ({"tag": ""}, Invalid, "a tag or bots"),
        ({"against": []}, Invalid, "1 to 20 references"),
        ({"against": ["ref"] * 21}, Invalid, "1 to 20 references"),
        ({"against": ["ref", f"ref@{version}"]}, Invalid, "only once"),
        ({"against": ["nobody"]}, NotFound, "Not registered: nobody"),
        ({"against": ["ann"]}, WrongState, "no submitted version"),
        ({"players": 3}, Invalid, "tables of 2"),
    ]:
        with pytest.raises(error, match=words):
            await start(server, **{"deadline": now()} | options)
    assert not await tournaments.count(server.db)


@in_process
async def test_a_class_of_several_pages_comes_back_whole(server):
    await enrol(server, *(names := [f"s{number:03}" for number in range(101)]))
    await server.submit("ref")
    await grades(server, grading := await start(server, now()))
    request, found = pb.ListGradesRequest(page_size=200), []
    while not found or request.page_token:
        page = await server.usecases.grades.page(grading.id, request)
        found, request.page_token = [*found, *page.items], page.next_token
    assert [grade.bot for grade in found] == names and all(g.roster.rows for g in found)
