import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.rig.web import Web
from tests.web.untidy import untidy_arena

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        # The rule does what the owner of a name does in DNS rebinding.
        args = ["--disable-gpu", "--host-resolver-rules=MAP rebound.test 127.0.0.1"]
        yield playwright.chromium.launch(executable_path=program, args=args)


@pytest.fixture
def page(browser):
    """A tab whose console must stay empty, but for what the test takes from `page.errors`."""
    size = {"width": 1280, "height": 720}
    options = {"reduced_motion": "reduce", "ignore_https_errors": True}  # of the tests' own proxy
    with browser.new_context(viewport=size, **options) as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.errors = []
        page.on("console", lambda message: page.errors.append(message.text))
        page.on("pageerror", lambda error: page.errors.append(error.message))
        yield page
        assert page.errors == []


@pytest.fixture(scope="session")
def web(shared_arena):
    with Web(shared_arena) as web:
        yield web
    assert "Traceback" not in web.log_file.read_text()


@pytest.fixture(scope="session")
def untidy(tmp_path_factory):
    with untidy_arena(tmp_path_factory.mktemp("untidy")) as made:
        yield made


@pytest.fixture
def new_web(stack):
    """Starts pages for this test alone."""
    made = []

    def start(arena, *flags):
        made.append(stack.enter_context(Web(arena, *flags)))
        return made[-1]

    yield start
    for web in made:
        assert "Traceback" not in web.log_file.read_text()
