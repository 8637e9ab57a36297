"""Who gets into the console, and what its forms refuse, without a browser."""

import html
import re
from base64 import b64encode

import pytest

from arena.client.spreadsheet import MOST_BYTES
from arena.v1.schedules_pb2 import CreateScheduleRequest, DeleteScheduleRequest, GetScheduleRequest
from arena.web.admin.fields import with_labels
from arena.web.admin.routes import _FORMS, _PAGES
from tests.rig import wait_for
from tests.web.visitors import Author

HOUSE = "house-random,house-greedy"


@pytest.fixture(scope="module")
def admin(web, shared_arena):
    return Author(web, shared_arena.admin_token)


def confirmation(answer):
    return re.search(r'name="confirm" value="(\w+)"', answer.text)[1]


def problem(answer):
    return html.unescape(re.search(r'role="alert">(.*?)</div>', answer.text, re.S)[1])


def test_only_the_staff_get_in_and_only_from_the_arenas_own_pages(web, arena, admin, name):
    author = Author(web, arena.register(name()))
    for path in [*_PAGES, "/admin/grades/{id}/sheet.csv"]:
        path = path.format(id=1)
        assert (web.get(path).status, author.get(path).status) == (401, 401), path
        assert admin.get(path).headers["cache-control"] == "no-store", path
    for path in (path.format(id=1) for path in _FORMS):
        assert (web.get(path, form="").status, author.post(path).status) == (401, 401), path
        assert admin.post(path, {"sec-fetch-site": "same-site"}).status == 403, path
    assert admin.get("/me").headers["location"] == "/admin"


def test_a_confirmation_that_comes_twice_starts_one_tournament(admin, arena):
    def post(nonce):
        fields = {"title": "Twice", "bots": HOUSE, "boards": 1, "unrated": "on", "nonce": nonce}
        fields["confirm"] = confirmation(admin.post("/admin/tournaments/new", **fields))
        assert admin.post("/admin/tournaments/new", **fields).status == 303
        return sum(each.title == "Twice" for each in arena.tournaments())

    assert [post("a"), post("a"), post("b")] == [1, 1, 2]


@pytest.mark.parametrize(
    ("path", "fields", "words"),
    [
        ("tournaments/new", {"boards": "1e3"}, "Boards: '1e3' is not a whole number from 1"),
        ("tournaments/new", {"seed": "9" * 20}, "Seed: '99999999999999999999' is not a whole"),
        ("tournaments/new", {"move_time": "0"}, "“Move time” must be at least 1ms"),
        ("tournaments/new", {"format": "swiss"}, "This format needs “Rounds”"),
        ("tournaments/new", {"bots": "nobody,either"}, "nobody"),
        ("tournaments/new", {"versions_as_of": "6/1/30"}, "'6/1/30' is not a time"),
        ("tournaments/new", {"versions_as_of": "2020-06-01", "timezone": "Mars"}, "Mars"),
        ("schedules/new", {"name": "x"}, "Say when the schedule runs"),
        ("schedules/new", {"name": "x", "cron": "@daily", "timezone": "Mars"}, "Mars"),
        (
            "schedules/new",
            {"name": "x", "when": "once", "at": "2030-03-31 02:30", "timezone": "Europe/Paris"},
            "The clocks change",
        ),
        ("ladder", {"precision": "4"}, "Precision: '4' is not a whole number from 5 to 400"),
        ("grades/new", {"as_of": "2020-01-01"}, "either “Tag” or “Bots”"),
        ("grades/new", {"extensions": "a 2030-01-01\nA=2030-01-02"}, "a has another line too"),
        ("roster", {"tag": "5b"}, "Choose the file"),
    ],
)
def test_a_refused_form_names_the_cause_and_keeps_what_was_typed(admin, path, fields, words):
    answer = admin.post(f"/admin/{path}", **fields)
    assert answer.status in (400, 404) and words in problem(answer)
    assert all(text in answer.text for text in fields.values())


def test_only_flags_become_labels():
    message = "Use --name-column, not '--x' or a--b. See `arena audit --who tom` (--update)."
    assert with_labels(message) == (
        "Use “Name column”, not '--x' or a--b. See `arena audit --who tom` (“Hand over”)."
    )


def upload(admin, text, **fields):
    parts = [(f'name="{name}"', value) for name, value in fields.items()]
    parts.append(('name="file"; filename="class.csv"', text))
    body = "".join(f"--cut\r\ncontent-disposition: form-data; {n}\r\n\r\n{v}\r\n" for n, v in parts)
    kind = {"content-type": "multipart/form-data; boundary=cut"}
    return admin.web.get("/admin/roster", admin.cookie | kind, f"{body}--cut--\r\n")


def test_a_bad_roster_is_refused_with_its_bad_rows_or_its_size(admin):
    refusal = problem(upload(admin, "name,author\na b,Ada\nok,Bob\n-c,Cy"))
    assert re.findall(r"<p>Row (\d)", refusal) == ["2", "4"]
    assert "class.csv is empty" in problem(upload(admin, ""))
    large = upload(admin, "x" * (MOST_BYTES + 10))
    assert "larger than 10 MB" in problem(large) and len(large.text) < 100_000
    no_boundary = {"content-type": "multipart/form-data"}
    assert "cannot be read" in admin.post("/admin/roster", no_boundary).text


def test_a_handover_must_be_asked_for_and_is_announced(admin, name):
    first = f"name,author\n{(bot := name())},Ada"
    upload(admin, first, tag="old", confirm=confirmation(upload(admin, first, tag="old")))
    second = f"name,author\n{bot},Bob"
    assert "“Hand over”" in problem(upload(admin, second, tag="new"))
    earlier = {"file": b64encode(first.encode()).decode(), "file_name": "first.csv"}
    preview = upload(admin, second, tag="new", update="on", **earlier).text
    assert f"cannot be undone: {bot}." in preview and "first.csv" not in preview


@pytest.mark.parametrize(
    "tournament",
    [
        {"swiss": {"rounds": 3, "playoff": 2, "extra_boards": 0}, "hidden": True, "patience_ms": 0},
        {"bracket": {"playoff": 2}, "finish_within_ms": 3_600_000, "seed": 7},
        {"gauntlet": {"bot": "house-random"}, "versions_as_of": {"seconds": 1_603_589_400}},
    ],
)
def test_editing_a_schedule_changes_only_what_was_changed(admin, arena, name, tournament):
    def stored():
        return arena.call("schedules", "GetSchedule", GetScheduleRequest(name=id)).schedule

    id, tournament = name(), tournament | {"bots": HOUSE.split(",")}
    schedule = {"cron": "0 0 29 2 *", "time_zone": "Europe/Paris", "tournament": tournament}
    request = CreateScheduleRequest(schedule=schedule | {"name": id})
    arena.call("schedules", "CreateSchedule", request)
    before, page = stored(), admin.get(path := f"/admin/schedules/{id}/edit").text
    fields = dict(re.findall(r'<input name="(\w+)" value="([^"]*)"', page))
    fields |= re.findall(r'<select name="(\w+)">.*?value="(\w+)" selected', page)
    fields |= dict.fromkeys(re.findall(r'name="(\w+)" checked', page), "on")
    assert "already has these settings" in problem(admin.post(path, **fields))
    fields["title"] = before.tournament.title = "Renamed"
    admin.post(path, **fields, confirm=confirmation(admin.post(path, **fields)))
    assert stored() == before
    arena.call("schedules", "DeleteSchedule", DeleteScheduleRequest(name=id))


@pytest.mark.parametrize("flags", [(), ("--private",)])
@pytest.mark.long
def test_what_the_staff_see_of_a_hidden_tournament_reaches_nobody_else(new_arena, new_web, flags):
    web = new_web(arena := new_arena(*flags))
    staff, ada = Author(web, arena.admin_token), Author(web, arena.register("ada"))
    arena.register("bob")
    id = arena.create(["ada", "bob"], title="Secret", hidden=True, patience_ms=1)
    game = wait_for(lambda: arena.games(id))[0].id
    for path in (
        *(f"/tournaments/{id}", f"/tournaments/{id}/standings.csv", f"/games?tournament={id}"),
        f"/games/{game}",
    ):
        answer = staff.get(path)
        assert answer.headers["cache-control"] == "no-store", path
        assert (answer.status, ada.get(path).status) == (200, 404), path
    for path in ("/", "/tournaments", "/games", "/bots/ada"):
        assert not re.search(f"Secret|{game}", staff.get(path).text + ada.get(path).text), path
