"""A game and its replay in Firefox, through Selenium, since Playwright needs a build of its own."""

import shutil

import pytest
from selenium.common import StaleElementReferenceException
from selenium.webdriver import ActionChains, Firefox, FirefoxOptions, FirefoxService, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

from arena.common.records import record_of
from arena.rules.record import positions
from arena.v1.games_pb2 import GetGameRequest
from tests.rig import free_port, wait_for

pytestmark = pytest.mark.long


@pytest.fixture
def firefox():
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not (program and (driver := shutil.which("geckodriver"))):
        pytest.skip("Firefox or geckodriver is not on PATH")
    options = FirefoxOptions()
    options.binary_location, options.enable_bidi = program, True
    options.add_argument("--headless")
    options.set_preference("ui.prefersReducedMotion", 1)
    # Loopback never goes through a proxy, so this stops only what Firefox would fetch for itself.
    proxy = {"type": 1, "socks": "127.0.0.1", "socks_port": free_port(), "failover_direct": False}
    for name, value in proxy.items():
        options.set_preference(f"network.proxy.{name}", value)
    errors = []
    with Firefox(options, FirefoxService(driver)) as firefox:
        firefox.set_window_size(1280, 900)
        firefox.script.add_javascript_error_handler(errors.append)
        yield firefox
    assert errors == []


def find(firefox, selector):
    return firefox.find_elements(By.CSS_SELECTOR, selector)


def until(firefox, condition):
    wait = WebDriverWait(firefox, 120, 0.05, [StaleElementReferenceException])
    return wait.until(lambda _: condition())


def press(firefox, *keys):
    ActionChains(firefox).send_keys(*keys).perform()


def catches(firefox):
    return [int(catch.text) for catch in find(firefox, ".catch")]


def next_choice(firefox):
    """Wait for a spot that can be picked and return it, or None once the replay has opened."""
    wanted = (".spots .target", ".spots .movable", ".replay")
    found = until(firefox, lambda: [each for name in wanted for each in find(firefox, name)[:1]])
    return found[0] if found[0].tag_name == "g" else None


def test_a_game_by_mouse_and_keyboard_survives_a_reload_and_ends_in_its_review(firefox, web, arena):
    wait_for(lambda: all(bot.online for bot in arena.bots() if bot.house))
    firefox.get(f"{web.url}/play")
    Select(find(firefox, "[name=bot1]")[0]).select_by_visible_text("house-greedy")
    find(firefox, "button.primary")[0].click()
    picks = 0
    while spot := next_choice(firefox):
        if (picks := picks + 1) % 3:
            ActionChains(firefox, duration=0).click(spot).perform()
        else:
            firefox.execute_script("arguments[0].focus()", spot)
            press(firefox, Keys.ENTER)
        if picks == 3:
            next_choice(firefox)
            firefox.refresh()
            assert until(firefox, lambda: len(find(firefox, ".table .penguin:not(.gone)")) == 6)

    id = firefox.current_url.partition("?")[0].rpartition("/")[2]
    game = arena.call("games", "GetGame", GetGameRequest(id=id)).game
    assert not any(result.explanation for result in game.results)
    history = list(positions(record_of(game)))
    until(firefox, lambda: find(firefox, ".lead .plot"))
    press(firefox, Keys.HOME, *[Keys.ARROW_RIGHT] * 12)
    assert catches(firefox) == [player.fish for player in history[12].players]
    sunk = ["sunk" in cell.get_attribute("class") for cell in find(firefox, ".cell")]
    assert sunk == [not fish for fish in history[12].floes]
    press(firefox, Keys.END)
    assert catches(firefox) == [result.fish for result in game.results]
