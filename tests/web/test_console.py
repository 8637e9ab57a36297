"""The console, in a browser and under a base path, as a member of the staff uses it."""

import csv
import io
import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from arena.v1.bots_pb2 import GetBotRequest, UpdateBotRequest
from arena.v1.schedules_pb2 import CreateScheduleRequest, DeleteScheduleRequest, GetScheduleRequest
from arena.v1.staff_pb2 import AddStaffMemberRequest, RevokeStaffMemberRequest
from tests.api.test_web_sessions import whose
from tests.hosted.hosts import host, python_bot, with_sandbox
from tests.rig.arena import Arena
from tests.rig.web import Web
from tests.web.test_base_path import BASE, crawl
from tests.web.visitors import Author, forgive

HOUSE = "house-random, house-greedy"


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    with Arena(tmp_path_factory.mktemp("console"), "--runner") as arena:
        yield with_sandbox(arena)
    assert "Traceback" not in arena.log()


@pytest.fixture(scope="module")
def web(arena):
    with Web(arena, f"--base-path={BASE}") as web:
        yield web
    assert "Traceback" not in web.log_file.read_text()


class Console:
    """A tab in which a new member of the staff has signed in."""

    def __init__(self, page, web, arena, who):
        self.page, self.url, self.who = page, web.url, who
        self.token = arena.call("staff", "AddStaffMember", AddStaffMemberRequest(name=who)).token
        self.open("")
        self.fill(Token=self.token)
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text("Overview")
        forgive(page, "401")

    def open(self, path):
        self.page.goto(f"{self.url}/admin{path}")

    def field(self, label):
        return self.page.get_by_label(re.compile(rf"^\s*{label.replace('_', ' ')}\b")).first

    def fill(self, **fields):
        for label, text in fields.items():
            self.field(label).fill(text)

    def control(self, name):
        link, button = (self.page.get_by_role(r, name=name, exact=True) for r in ("link", "button"))
        return link.or_(button)

    def click(self, *names):
        for name in names:
            self.control(name).click()

    def shows(self, text, where="main"):
        expect(self.page.locator(where)).to_contain_text(text)
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    def download(self, name):
        with self.page.expect_download() as download:
            self.click(name)
        text = download.value.path().read_text("utf-8-sig")
        return download.value.suggested_filename, list(csv.DictReader(io.StringIO(text)))


@pytest.fixture
def console(page, web, arena, name):
    page.set_viewport_size({"width": 360, "height": 740})
    return Console(page, web, arena, name())


def get_bot(arena, name):
    return arena.call("bots", "GetBot", GetBotRequest(name=name)).bot


@pytest.mark.long
def test_a_roster_is_previewed_corrected_and_imported_and_its_tokens_come_once(console, arena):
    page, text = console.page, "Login;Team;Student\r\nlw1;Orcas;Łukasz <b>\r\nzn2;Seals;=Zoë\r\n"
    console.click("Import a roster")
    file = {"name": "5b é.csv", "mimeType": "text/csv", "buffer": text.encode("cp1250")}
    console.field("File").set_input_files(file)
    console.fill(Tag="5b")
    console.click("Show the preview")
    console.shows("name from 'Team', author from 'Student'", ".preview")
    console.shows("name its encoding with “Encoding”", ".preview")
    expect(page.locator(".preview")).to_be_focused()

    console.fill(Name_column="Nope", Encoding="cp1250")
    page.keyboard.press("Enter")
    console.shows("5b é.csv has no column 'Nope'", "[role=alert]")
    forgive(page, "400")
    console.fill(Name_column="Team")
    console.click("Show the preview")
    console.shows("Łukasz <b>", ".preview table")
    console.fill(Name_column="Login")
    console.click("Import the roster")
    console.shows("The form had changed", ".preview")
    assert not [bot for bot in arena.bots() if "5b" in bot.tags]

    console.control("Import the roster").dblclick()
    console.shows("Registered 2 new bots")
    file_name, rows = console.download("Download the tokens")
    assert file_name == "5b é-tokens.csv"
    assert [(whose(arena, row["token"]), row["author"]) for row in rows] == [
        ("lw1", "Łukasz <b>"),
        ("zn2", "'=Zoë"),
    ]
    expect(page).to_have_url(f"{console.url}/admin/bots")
    page.reload()
    expect(page.locator("h1")).to_have_text("Bots")
    console.fill(Find="łukasz 5B")
    console.click("Find")
    expect(console.control("zn2")).to_have_count(0)
    console.click("lw1")
    console.shows("Orcas", ".facts")
    console.click("Audit log")
    console.control(console.who).first.click()
    console.shows(f"Audit log of {console.who}")
    expect(page.get_by_role("row").filter(has_text="ImportBots")).to_have_count(1)


@pytest.mark.long
def test_a_tournament_is_forecast_started_paused_and_cancelled(console, arena, name):
    page, before = console.page, len(arena.tournaments())
    arena.register(absent := name())
    console.click("New tournament")
    expect(console.field("Rounds")).to_be_hidden()
    console.field("Format").select_option("Swiss")
    console.fill(Title="Cup <i>", Bots=f"{absent} house-random", Rounds="2", Move_time="soon")
    console.click("Show the forecast")
    console.shows("Move time: 'soon' is not a duration", "[role=alert]")
    forgive(page, "400")
    expect(console.field("Rounds")).to_have_value("2")
    console.fill(Move_time="1m30s")
    page.keyboard.press("Enter")
    console.shows("2 bots play 20 games", ".preview")
    console.shows("90s a move", ".preview")
    assert len(arena.tournaments()) == before
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")

    console.click("Pause Cup <i>", "Resume Cup <i>", "Overview")
    console.shows(absent, ".notice")
    console.shows("busy")
    console.click("Cancel Cup <i>", "No, go back")
    console.shows("running")
    console.click("Cancel Cup <i>", "Cancel the tournament")
    console.shows("cancelled")
    assert len(arena.tournaments()) == before + 1


@pytest.mark.long
def test_the_staff_see_a_hidden_tournament_and_reveal_it(console, arena, web):
    page = console.page
    console.click("New tournament")
    console.fill(Title="Secret", Bots=HOUSE, Boards="1")
    console.field("Hidden").check()
    console.click("Show the forecast", "Start the tournament", "Secret")
    id = arena.finish(page.url.rpartition("/")[2]).id
    console.shows("house-greedy", "#standings")
    page.reload()
    assert len(console.download("Standings CSV")[1]) == 2
    console.click("All games")
    console.control("Replay").first.click()
    expect(console.control("Download the record")).to_be_visible()
    assert "house-greedy" in page.request.get(f"{page.url.partition('?')[0]}/record.json").text()
    assert web.get(f"{BASE}/tournaments/{id}").status == 404

    console.open("/tournaments")
    console.click("Reveal Secret", "Reveal the tournament")
    console.shows("Ended")
    assert web.get(f"{BASE}/tournaments/{id}").status == 200


@pytest.mark.long
def test_a_schedule_is_created_edited_run_and_deleted(console, arena):
    def stored():
        return arena.call("schedules", "GetSchedule", GetScheduleRequest(name="new")).schedule

    console.click("Schedules", "New schedule")
    expect(console.field("Time zone")).not_to_have_value("")
    console.field("When").select_option("Once")
    console.fill(Name="new", Start="2090-06-01 14:00", Time_zone="Asia/Tokyo", Bots=HOUSE)
    console.click("Show the forecast")
    console.shows("Thu 2090-06-01 14:00:00 Asia/Tokyo (UTC+09:00)", ".preview")
    console.click("Create the schedule", "Pause new", "Resume new", "Edit new")
    assert stored().run_time.ToDatetime(UTC) == datetime(2090, 6, 1, 5, tzinfo=UTC)

    console.fill(Boards="1", Time_zone="UTC")
    console.click("Show the forecast")
    console.shows("2 bots play 2 games", ".preview")
    assert stored().tournament.boards == 5
    console.click("Save the changes", "Run now new", "Run it now")
    console.shows("new #1")
    assert (stored().tournament.boards, stored().run_time.ToDatetime().hour) == (1, 14)
    console.click("Schedules", "Delete new", "Delete the schedule")
    console.shows("There is no schedule yet")


def test_a_ladder_is_started_changed_and_stopped(console, arena):
    console.open("/ladder")
    console.field("Table size").select_option("3 players")
    console.fill(Tag="nobody", Move_time="20ms")
    console.click("Start the ladder", "Change the ladder for tables of 3")
    expect(console.field("Move time")).to_have_value("20ms")
    console.fill(Precision="50")
    console.click("Save the changes")
    console.shows("±50")
    assert [(each.players, each.tag) for each in arena.ladders()] == [(3, "nobody")]
    console.click("Stop the ladder for tables of 3")
    console.shows("No ladder is running")


@pytest.mark.long
def test_a_bot_gets_a_new_token_and_is_disqualified_and_reinstated(console, arena, name):
    old = arena.register(ada := name())
    console.open(f"/bots/{ada}")
    console.click(f"Reset the token of {ada}")
    console.shows(f"Reset the token of {ada}?")
    assert whose(arena, old) == ada
    console.click("Reset the token")
    new = console.page.locator("#token").inner_text()
    expect(console.page).to_have_url(f"{console.url}/admin/bots/{ada}")
    console.page.reload()
    assert (whose(arena, old), whose(arena, new)) == (None, ada)

    console.fill(Reason="Copied <b>code</b>")
    console.click("Disqualify")
    console.shows(f"Disqualify {ada}?")
    assert not get_bot(arena, ada).disqualification
    console.click("Disqualify")
    console.shows("Copied <b>code</b>", ".notice")
    console.click(f"Reinstate {ada}")
    console.shows("Disqualification")
    assert not get_bot(arena, ada).disqualification


@pytest.mark.long
def test_a_class_is_graded_with_an_extension(console, arena, tmp_path):
    deadline = datetime.now(UTC).isoformat()
    for bot in ("excused", "tardy"):
        host(arena, bot, python_bot(tmp_path / bot))
        request = UpdateBotRequest(bot={"name": bot, "tags": ["6a"]})
        request.update_mask.paths.append("tags")
        arena.call("bots", "UpdateBot", request)
    console.click("Grade a class")
    console.fill(Tag="6a", Deadline=deadline, References="house-random", Boards="1")
    console.fill(Extensions="excused tomorrow", Time_zone="Europe/Paris")
    console.click("Show the forecast")
    console.shows("The extension 'excused tomorrow' is wrong", "[role=alert]")
    forgive(console.page, "400")
    console.fill(Extensions="Excused: 2090-01-02\n")
    console.click("Show the forecast")
    console.shows("2090-01-02 23:59:59 Europe/Paris", ".preview")
    console.click("Start grading")
    console.shows("Graded: 1 of 2 bots.")
    console.fill(Time_zone="Asia/Tokyo")
    _, rows = console.download("Download the sheet")
    assert [(row["bot"], row["status"]) for row in rows] == [
        ("excused", "graded"),
        ("tardy", "late"),
    ]
    assert rows[0]["deadline"] == "2090-01-03 07:59:59+09:00"
    console.click("Grades")
    console.shows("against house-random")


@pytest.mark.long
def test_revoking_a_staff_token_closes_the_console(console, arena):
    arena.call("staff", "RevokeStaffMember", RevokeStaffMemberRequest(name=console.who))
    console.shows("Sign in with the admin token or a staff token")
    forgive(console.page, "401")


def test_no_link_in_the_console_leaves_the_base_path(web, arena, name):
    arena.register(name())
    schedule = {"name": "crawled", "cron": "0 0 29 2 *", "tournament": {"tag": "nobody"}}
    arena.call("schedules", "CreateSchedule", CreateScheduleRequest(schedule=schedule))
    cookie = Author(web, arena.admin_token).cookie
    visited = crawl(web, [f"{BASE}/admin"], cookie, f"{BASE}/admin")
    assert {"/admin/bots/*", "/admin/schedules/crawled/edit", "/admin/audit"} <= visited
    arena.call("schedules", "DeleteSchedule", DeleteScheduleRequest(name="crawled"))
