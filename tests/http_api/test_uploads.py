"""Submitting code as a multipart form."""

import io
import json
import tarfile
import zipfile
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.web.api.multipart import FormFiles
from tests.rig import wait_for
from tests.rig.arena import Arena
from tests.rig.http_api import FORM, HttpClient, form

GOOD = b"def choose(turn):\n    return turn.legal_actions[0]\n"


@pytest.fixture(scope="module")
def hosting(tmp_path_factory):
    flags = "--web", "--runner", "--max-upload-mb=2", "--base-path=/fish"
    with Arena(tmp_path_factory.mktemp("hosting"), *flags) as arena:
        arena.url = f"http://127.0.0.1:{arena.http_port}/fish"
        wait_for(arena.runners)
        yield arena
    assert "Traceback" not in arena.log()


@pytest.fixture
def author(hosting, name):
    """A new bot's name, and a client with its token."""
    return (bot := name()), HttpClient(hosting.url, hosting.register(bot))


def begin(client, bot, length):
    """Send an upload's headers and none of its body, and return the connection."""
    connection = client.connect()
    connection.putrequest("POST", f"/fish/api/bots/{bot}/submissions")
    if client.token:
        connection.putheader("authorization", f"Bearer {client.token}")
    connection.putheader("content-type", FORM)
    connection.putheader("content-length", length)
    connection.endheaders()
    return closing(connection)


@pytest.mark.long
def test_waiting_gives_the_verdict(author):
    bot, client = author
    passed = client.submit(bot, [("mine.py", GOOD)], "?wait=1")
    assert (passed.status, passed.json["passed"]) == (200, True), passed.json
    assert passed.json["version"].startswith("sub-")
    assert "no-store" in passed.headers.get_all("cache-control")
    failed = client.submit(bot, [("bot.py", b"def choose(turn):\n    1 / 0\n")], "?wait=1").json
    assert failed["passed"] is False
    assert "ZeroDivisionError" in failed["report"]


def test_a_folder_gets_the_version_that_the_command_gives_it(hosting, author, cli, tmp_path):
    bot, client = author
    files = {
        "bot.py": GOOD.replace(b"\n", b"\r\n"),
        'données/a "b".bin': bytes(range(256)) * 1500,
        "deep/" * 30 + "empty": b"",
        ".git/config": b"clutter",
        "env/pyvenv.cfg": b"clutter",
        "env/lib.py": b"clutter",
    }
    for path, data in files.items():
        (file := tmp_path / "mine" / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
    done = cli("bot", "submit", bot, str(tmp_path / "mine"), "--json", on=hosting)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for path, data in files.items():
            archive.writestr(path, data)
    as_browser = [("mine/" + path.replace('"', "%22"), data) for path, data in files.items()]
    as_curl = [(path.replace('"', '\\"'), data) for path, data in reversed(files.items())]
    for upload in (as_browser, as_curl, [("mine.zip", packed.getvalue())]):
        answer = client.submit(bot, upload).json
        assert answer.get("version") == json.loads(done.stdout)["version"], answer


def test_a_repeated_request_id_submits_once(author):
    bot, client = author
    numbers = [client.submit(bot, [("bot.py", GOOD)], "?request_id=a").json["number"] for _ in "12"]
    assert numbers == [1, 1]


def test_rights_and_size_are_checked_before_the_body_is_read(hosting, author, name):
    bot, owner = author
    stranger, other = HttpClient(hosting.url), HttpClient(hosting.url, hosting.register(name()))
    for client, length, status in [(stranger, 99, 401), (other, 99, 403), (owner, 2**22, 413)]:
        with begin(client, bot, length) as connection:
            response = connection.getresponse()
            assert response.status == status
            refusal = json.load(response)
    assert refusal["message"] == "An upload may have 2 MB. Leave out what is not needed."


def test_a_body_of_unknown_length_is_cut_off_at_the_limit(author):
    bot, client = author
    chunks = iter([form([("bot.py", bytes(2**21 + 2**17))])])
    path = f"/api/bots/{bot}/submissions"
    assert client.request("POST", path, chunks, {"content-type": FORM}).status == 413


def test_a_bots_stalled_uploads_are_bounded_and_hold_up_nobody_else(hosting, author, name):
    bot, client = author
    with begin(client, bot, 999), begin(client, bot.upper(), 999):
        refusal = wait_for(lambda: (a := client.submit(bot, [])).status == 429 and a)
        assert "under way" in refusal.json["message"]
        other = HttpClient(hosting.url, hosting.register(second := name()))
        assert other.submit(second, [("bot.py", GOOD)]).status == 200
    wait_for(lambda: client.submit(bot, []).status == 400)


@pytest.mark.parametrize(
    ("content_type", "body", "says"),
    [
        ("text/plain", GOOD, "curl -F"),
        (FORM, form([]), "no file"),
        (FORM, form([("", b"")]), "no file"),
        (FORM, form([("bot.py", GOOD)]).replace(b'"file"', b'"code"'), "no file"),
        (FORM, form([("bot.py", GOOD)])[:-30], "stopped before its end"),
        (FORM, form([("bot.py", GOOD)]).replace(b"Content-D", b"(\0"), "cannot be read"),
        (FORM, form([("bot.py", b"")]), "is empty"),
        (FORM, form([("../bot.py", GOOD)]), "leads outside"),
        (FORM, form([("a" * 1001, GOOD)]), "too long"),
    ],
)
def test_a_bad_form_is_refused_with_its_cause(hosting, author, content_type, body, says):
    bot, client = author
    path = f"/api/bots/{bot}/submissions"
    refusal = client.request("POST", path, body, {"content-type": content_type})
    assert (refusal.status, refusal.json["code"]) == (400, "invalid_argument")
    assert says in refusal.json["message"]
    assert not hosting.submissions(bot)


@given(
    st.dictionaries(st.text("abé /", min_size=1).map("x/{}x".format), st.binary(), min_size=1),
    st.integers(1, 200),
)
def test_a_form_cut_anywhere_gives_the_same_files(files, step):
    body, read = form(list(files.items())), FormFiles(FORM, io.BytesIO())
    for start in range(0, len(body), step):
        read.write(body[start : start + step])
    packed = b"".join(read.pieces())
    assert read.finish() == ("bot.tar", len(packed))
    with tarfile.open(fileobj=io.BytesIO(packed)) as tar:
        assert {each.name: tar.extractfile(each).read() for each in tar} == files
