"""An author's own pages, in a browser, behind nginx and under a base path."""

import re
import tarfile
import zipfile
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from arena.rules.board import deal
from arena.v1.submissions_pb2 import GetSubmissionRequest
from arena.web.me.code import EXAMPLE
from tests.hosted.hosts import host, log_of, python_bot, with_sandbox
from tests.rig.arena import Arena
from tests.rig.proxies import Nginx
from tests.web.test_base_path import BASE, crawl
from tests.web.visitors import Author, forgive, sign_in

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(not Nginx.is_installed(), reason="nginx is not on PATH"),
]

FLAGS = "--runner", "--web", f"--base-path={BASE}", "--trusted-proxies=127.0.0.1"
CRASH = """\
def choose(turn):
    if not turn.position.players[turn.seat].unplaced:
        raise ValueError("<b>thin ice</b>")
    return turn.legal_actions[0]
"""


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    flags = *FLAGS, "--registration=open", "--max-upload-mb=1"
    with Arena(tmp_path_factory.mktemp("authors"), *flags) as arena:
        yield with_sandbox(arena)
    assert "Traceback" not in arena.log()


@pytest.fixture(scope="module")
def proxy(arena):
    with Nginx(arena, {"location / {": f"location {BASE}/ {{"}) as proxy:
        yield proxy


@pytest.fixture
def url(proxy):
    return f"https://{proxy.address}{BASE}"


@pytest.fixture
def site(proxy):
    """The pages for a visitor without a browser, who leaves the base path out."""
    return SimpleNamespace(get=lambda path, *more, **named: proxy.get(BASE + path, *more, **named))


def click(page, name):
    page.get_by_role("link", name=name, exact=True).or_(
        page.get_by_role("button", name=name, exact=True)
    ).first.click()


def expect_verdict(page, arena, bot, number, words):
    expect(page.locator("#trial .version")).to_have_text(re.compile("sub-"))
    while len(arena.submissions(bot)) < number:
        page.wait_for_timeout(50)
    expect(page.locator("#trial .version")).to_have_text(arena.submissions(bot)[0].version)
    expect(page.locator("#trial h2")).to_contain_text(words)


def test_from_the_front_page_through_a_failing_version_to_a_rated_bot(page, url, arena, cli, stack):
    page.goto(f"{url}/")
    click(page, "My bot")
    page.get_by_label("The bot's name").fill("ada")
    click(page, "Register")
    with page.expect_download() as saved:
        click(page, "Save as a file")
    assert saved.value.path().read_text() == page.locator("#token").inner_text()
    [cookie] = page.context.cookies()
    assert (cookie["secure"], cookie["httpOnly"], cookie["path"]) == (True, True, BASE)
    click(page, "I have saved it. On to my bot")
    expect(code := page.get_by_label("bot.py")).to_have_value(EXAMPLE)
    page.evaluate("window.notReloaded = true")

    code.fill(CRASH)
    click(page, "Submit")
    expect_verdict(page, arena, "ada", 1, "failed")
    report = page.locator("#trial pre").inner_text()
    assert re.search(r'bot.py", line 3, in choose\n', report) and "<b>thin ice</b>" in report
    request = GetSubmissionRequest(bot="ada", number=1)
    turn = arena.call("submissions", "GetSubmission", request).submission.failed_turn
    assert (turn.seat, bytes(turn.position.floes)) == (0, deal(0, 0))
    expect(page.locator("#trial .board .penguin")).to_have_count(8)
    expect(code).to_have_value(CRASH)

    cli("ladder", "start", on=arena)
    stack.callback(cli, "ladder", "stop", on=arena)
    code.fill(EXAMPLE)
    code.press("Control+Enter")
    expect_verdict(page, arena, "ada", 2, "passed")
    expect(page.locator("#rating")).to_contain_text(re.compile(r"Elo\s*\d+ ±\d+\s*Place\s*\d of 6"))
    assert arena.ratings()["ada"].version == arena.submissions("ada")[0].version
    assert page.evaluate("window.notReloaded")

    click(page, "See its games, or start a match")
    click(page, "Replay")
    expect(page.locator(".table .board")).to_be_visible()
    expect(page.locator(".log pre")).to_contain_text("is worth")
    click(page, "Ratings")
    expect(page.locator(".ratings")).to_contain_text("ada")


def test_a_file_an_archive_and_a_folder_are_uploaded_and_one_is_gone_back_to(
    page, url, arena, name, tmp_path
):
    sign_in(page, url, arena.register(ada := name()))
    folder = python_bot(tmp_path / "folder", load="from parts import helper")
    (folder / "parts").mkdir()
    (folder / "parts/helper.py").write_text("")
    file = python_bot(tmp_path / "file", load="# </textarea> & é") / "bot.py"
    with zipfile.ZipFile(archive := tmp_path / "bot.zip", "w") as packed:
        packed.writestr("mine/bot.py", EXAMPLE)
    for number, path in enumerate((file, archive, folder), 1):
        form = page.locator(".upload").nth(int(path.is_dir()))
        form.locator("input").set_input_files(path)
        form.get_by_role("button", name="Upload").click()
        expect_verdict(page, arena, ada, number, "passed")

    click(page, "Versions")
    newest, oldest = page.locator(".entries li").first, page.locator(".entries li").last
    with page.expect_download() as download:
        click(newest, "Download")
    with tarfile.open(download.value.path()) as tar:
        assert tar.getnames() == ["bot.py", "parts/helper.py"]
    click(oldest, "Go back")
    first = arena.submissions(ada)[-1].version
    expect(newest).to_contain_text(re.compile(rf"#4 {first}\s+gone back to\s+current"))
    click(page.locator(".entries li", has_text="#3"), "Edit")
    expect(page.locator("#origin")).to_contain_text("is not one small Python file")
    click(page, "Code")
    expect(page.get_by_label("bot.py")).to_have_value(file.read_text())


def test_a_failed_upload_never_loses_the_typed_text(page, url, arena, proxy, name, tmp_path):
    sign_in(page, url, token := arena.register(name()))
    code, problem = page.get_by_label("bot.py"), page.get_by_role("alert")
    code.fill("")
    click(page, "Submit")
    expect(problem).to_contain_text("empty")
    code.press_sequentially("if x:\ny\nz")
    code.press("Shift+Tab")
    expect(code).to_have_value(typed := "if x:\n    y\nz")

    for size, words in ((0, "empty"), (2**21, "may have 1 MB")):
        (file := tmp_path / "bot.zip").write_bytes(b"x" * size)
        page.locator(".upload input").first.set_input_files(file)
        click(page, "Upload")
        expect(page.locator("#uploads .problem")).to_contain_text(words)
    proxy.stop()
    click(page, "Submit")
    expect(problem).to_contain_text("did not get through")
    proxy.start()
    expect(code).to_have_value(typed)

    page.context.clear_cookies()
    page.reload()
    sign_in(page, url, token)
    page.goto(f"{url}/me?from=elsewhere")
    expect(code).to_have_value(typed)
    click(page, "Discard them")
    expect(code).to_have_value(EXAMPLE)
    forgive(page, "400|ERR_CONNECTION")


def test_a_match_shows_forfeits_by_cause_and_the_title_can_be_edited(
    page, url, arena, name, tmp_path
):
    think = "print('<i>plan</i>\\x1b')\nif turn.seat: time.sleep(0.4)\nreturn 5959"
    sign_in(page, url, host(arena, ada := name(), python_bot(tmp_path, think))[0])
    click(page, "Settings")
    page.get_by_label("Title").fill('"><i>Deep</i>')
    click(page, "Save")
    expect(page.get_by_text("Saved")).to_be_visible()
    click(page, "Its public page")
    expect(page.locator(".heading")).to_contain_text('"><i>Deep</i>')

    page.goto(f"{url}/me/games")
    page.get_by_label("Against").fill("nobody")
    page.get_by_label("Time for a move").select_option("100ms")
    click(page, "Start the match")
    expect(page.get_by_role("alert")).to_contain_text("nobody")
    page.get_by_label("Against").fill("house-random")
    click(page, "Start the match")
    page.wait_for_url(f"{url}/tournaments/*")
    match = arena.finish(page.url.rpartition("/")[2])
    assert (match.owner, match.unrated, match.games_done) == (ada, True, 10)
    log_of(arena, ada, next(game for game in arena.games(match.id)[::-1] if game.bots[0] == ada))
    page.goto(f"{url}/me/games")
    expect(page.locator(".cause .tag", has_text="5 illegal")).to_be_visible()
    expect(page.locator(".cause .tag", has_text="5 timeout")).to_be_visible()
    page.get_by_role("link", name="5 illegal").click()
    expect(page.get_by_role("link", name="Replay")).to_have_count(5)
    page.get_by_role("link", name="Replay").first.click()
    expect(page.locator(".log pre")).to_contain_text("<i>plan</i>\\x1b")
    forgive(page, "404")


def test_a_second_author_gets_none_of_the_firsts_code_reports_or_logs(
    site, proxy, arena, name, tmp_path
):
    code = python_bot(tmp_path, "print('top secret')")
    token, version = host(arena, ada := name(), code)
    [game, _] = arena.games(arena.finish(arena.create([ada, "house-random"])).id)
    log_of(arena, ada, game)
    first, second = Author(site, token), Author(site, arena.register(bob := name()))
    for path, words in (
        (f"/me?version={version}", "top secret"),
        (f"/me/games/{game.id}", "top secret"),
        ("/me/trials/1", "slowest move"),
        ("/me/status", "slowest move"),
    ):
        assert words in first.get(path).text
        assert words not in second.get(path).text
        assert second.get(f"{path}{'&' if '?' in path else '?'}bot={ada}").status == 403
    assert second.get(f"/me/versions/{version}/code.tar.gz").status == 404
    assert second.post("/me/use", version=version).status == 404
    assert second.submit(EXAMPLE, f"/me/submit?bot={ada}").status == 403
    assert (len(arena.submissions(ada)), arena.submissions(bob)) == (1, [])

    assert first.submit(EXAMPLE).headers["location"] == f"{BASE}/me"
    own = {"/me/versions", "/me/games/*", "/me/settings", "/me/versions/*/code.tar.gz"}
    assert own <= crawl(proxy, [f"{BASE}/me"], first.cookie, within=f"{BASE}/me")
