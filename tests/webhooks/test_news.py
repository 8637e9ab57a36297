"""Which events are found, and how they are delivered, on a server whose time the test gives."""

import json
import logging
from datetime import timedelta

import pytest

from arena.accounts.caller import Caller
from arena.common.settings import Settings
from arena.store import keys, webhooks
from arena.v1.game_pb2 import TimeControl
from arena.webhooks.delivery import Delivery
from arena.webhooks.jobs import webhook_jobs
from arena.webhooks.news import STALL_SECONDS
from arena.webhooks.receiver import Receiver
from tests.rig import free_port
from tests.rig.webhook import MockReceiver
from tests.scheduler.in_process import ADMIN, in_process

PAIR = ("ada", "bob")


@pytest.fixture
def mock():
    with MockReceiver() as receiver:
        yield receiver


async def news(server):
    """Look for events, and take all that are stored."""
    await server.settle()
    await server.parts.news.look()
    found = []
    while body := await webhooks.oldest_event(server.db):
        await webhooks.remove_event(server.db, body)
        found.append(json.loads(body))
    return found


async def store_events(server, count):
    await server.join(ada=2, bob=1)
    await server.parts.news.look()
    for _ in range(count):
        await server.create(PAIR)
    await server.settle()
    await server.parts.news.look()


async def deliver(server, delivery, seconds):
    for _ in range(seconds):
        await delivery.post_next()
        server.now += timedelta(seconds=1)


@in_process
async def test_a_finished_tournament_is_news_once_even_across_a_restart(server):
    await server.join(ada=2, bob=1)
    assert await news(server) == []
    id = await server.create(PAIR, title="Final")
    await server.settle()
    await server.restart()
    [event] = await news(server)
    assert (event["type"], event["data"]["tournament"]) == ("tournament.finished", id)
    assert (
        event["text"] == "Tournament 1 (Final) has finished: 1. ada (2 points), 2. bob (0 points)."
    )
    await server.restart()
    assert await news(server) == []


@in_process
async def test_a_tournament_that_a_void_has_corrected_is_news_again(server):
    await server.join(ada=2, bob=1)
    await news(server)
    id = await server.create(PAIR)
    assert len(await news(server)) == 1
    await server.void((await server.games(id))[0])
    assert [event["type"] for event in await news(server)] == ["tournament.finished"]
    assert await news(server) == []


@in_process
async def test_matches_and_cancelled_tournaments_are_not_news(server):
    ada, _ = await server.join(ada=2, bob=1)
    await news(server)
    match = await server.create(
        PAIR, Caller("ada"), unrated=True, time_control=TimeControl(move_time_ms=5000)
    )
    assert (await server.tournament(match)).games_done == 2
    ada.think()
    await server.usecases.tournaments.cancel(ADMIN, await server.create(PAIR))
    ada.carry_on()
    assert await news(server) == []


@in_process
async def test_history_from_before_the_webhook_is_not_news(server):
    await server.join(ada=2, bob=1)
    await server.tournament(await server.create(PAIR, boards=15))
    await server.restart()
    assert await news(server) == await news(server) == []
    [without_a_webhook] = webhook_jobs(server.db, server.parts.news, Settings(), lambda: server.now)
    await without_a_webhook()
    for name in PAIR:
        server.connect(name)
    assert (await server.tournament(await server.create(PAIR))).games_done == 2
    await server.restart()
    assert await news(server) == await news(server) == []


@in_process
async def test_a_tournament_that_ends_before_the_first_look_is_news(server):
    await server.join(ada=2, bob=1)
    id = await server.create(PAIR)
    assert [event["data"]["tournament"] for event in await news(server) + await news(server)] == [
        id
    ]


@in_process
async def test_a_leader_is_news_once_it_is_no_longer_provisional(server):
    await server.join(ada=2, bob=1)
    await news(server)
    await server.create(PAIR)
    assert [event["type"] for event in await news(server)] == ["tournament.finished"]
    await server.create(PAIR, boards=20)
    _, event = await news(server)
    assert (event["type"], event["data"]["bot"]) == ("leader.changed", "ada")
    await server.restart()
    assert await news(server) == []


@in_process
async def test_a_stall_is_news_once_and_a_pause_is_none(server):
    await server.register(ada=2, bob=1)
    await news(server)
    stuck, paused = [await server.create(PAIR, patience_ms=10**9) for _ in range(2)]
    await server.usecases.tournaments.pause(paused)
    server.parts.tick(STALL_SECONDS - 1)
    assert await news(server) == []
    server.parts.tick(1)
    [event] = await news(server)
    assert (event["type"], event["data"]["tournament"]) == ("tournament.stalled", stuck)
    assert "15 minutes" in event["text"] and "ada, bob" in event["data"]["waiting_for"]
    await server.restart()
    server.parts.tick(STALL_SECONDS)
    assert await news(server) == []


@in_process
async def test_events_are_retried_in_order_with_growing_pauses(server, mock):
    await store_events(server, 2)
    mock.status, delivery = 503, Delivery(server.db, Receiver(mock.url, b"k"), lambda: server.now)
    await deliver(server, delivery, 14)
    assert len(mock.posts) == 3  # after 0, 2 and 6 seconds
    mock.status, mock.headers = 429, {"retry-after": "100"}
    await deliver(server, delivery, 100)
    mock.status = 200
    await deliver(server, delivery, 5)
    assert [event["data"]["tournament"] for event in mock.events] == [*"111112"]
    assert len({post.headers["webhook-id"] for post in mock.posts}) == 2


@in_process
async def test_an_event_that_is_refused_or_stale_makes_way(server, mock):
    await store_events(server, 2)
    mock.status, delivery = 400, Delivery(server.db, Receiver(mock.url, b"k"), lambda: server.now)
    await deliver(server, delivery, 64)
    assert [event["data"]["tournament"] for event in mock.events] == [*"111112"]
    server.now += timedelta(days=3)
    await deliver(server, delivery, 2)
    assert (len(mock.posts), await webhooks.oldest_event(server.db)) == (6, None)


@in_process
async def test_a_failure_follows_no_redirect_and_logs_no_url(server, mock, caplog):
    await store_events(server, 1)
    mock.status, mock.headers = 302, {"location": f"{mock.url}/elsewhere"}
    closed, not_tls = f"http://127.0.0.1:{free_port()}/secret-path", "https" + mock.url[4:]
    with caplog.at_level(logging.WARNING):
        for url in (mock.url, closed, not_tls):
            await Delivery(server.db, Receiver(url, b"k"), lambda: server.now).post_next()
    redirect, refused, tls = (record.why for record in caplog.records)
    assert (redirect, refused, len(mock.posts)) == ("HTTP 302", "Connection refused", 1)
    assert "secret-path" not in tls and "127.0.0.1" not in tls


@in_process
async def test_the_oldest_events_make_way_when_too_many_wait(server):
    many = [b"%d" % number for number in range(webhooks.MOST_EVENTS + 2)]
    assert await webhooks.save(server.db, webhooks.Known("", 0, []), many, 1.8e9, ()) == 2
    assert await server.db.read("ZRANGE", keys.WEBHOOK_EVENTS, 0, -1) == many[2:]
