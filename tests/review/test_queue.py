"""The queue of reviews. The games are forfeited at once, so that their reviews are quick."""

import asyncio
from dataclasses import replace

import pytest

from arena.common.errors import OverLimit
from arena.review import queue
from arena.review.game import review
from arena.review.messages import review_message, review_of
from arena.review.queue import ReviewQueue
from arena.rules import record
from arena.rules.board import deal
from arena.v1 import games_pb2 as pb
from tests.ladder.test_ladders import until
from tests.samples import lines


def game(number):
    return record.Record(deal(1, number), (record.Ply(0, None, "timeout"),), (0, 0), (0, 0), (2, 1))


def running(reviews, test):
    async def main():
        task = asyncio.create_task(reviews.run())
        await test()
        task.cancel()

    asyncio.run(main())


@pytest.fixture
def worked(monkeypatch):
    """The games in the order in which they are worked out, which takes no time here."""
    records = []

    async def work_out(played):
        records.append(played)
        return b""

    monkeypatch.setattr(queue, "_work_out", work_out)
    return records


def test_a_caller_who_asks_for_many_games_holds_one_place(worked, monkeypatch):
    monkeypatch.setattr(queue, "MOST_WAITING", 3)
    reviews = ReviewQueue()
    for number in range(50):
        assert reviews.ask(game(number), "greedy").state == pb.REVIEW_STATE_PENDING
    reviews.ask(game(49), "same")
    reviews.ask(game(100), "modest")
    with pytest.raises(OverLimit, match="3 callers are waiting"):
        reviews.ask(game(101), "late")
    running(reviews, lambda: until(lambda: game(100) in worked))
    assert worked == [game(49), game(100)]


def test_the_review_that_was_asked_for_longest_ago_makes_way(worked, monkeypatch):
    monkeypatch.setattr(queue, "KEPT", 2)
    reviews = ReviewQueue()

    async def test():
        for number in (0, 1, 0, 2, 0, 1):
            await until(lambda: reviews.ask(game(number)).HasField("review"))  # noqa: B023

    running(reviews, test)
    assert worked == [game(0), game(1), game(2), game(1)]


def test_a_failure_is_reported_stops_no_other_review_and_is_tried_again_later(monkeypatch):
    reviews, broken = ReviewQueue(), replace(game(0), board=b"\1")

    async def test():
        reviews.ask(broken, "one")
        await until(lambda: reviews.ask(game(1), "other").HasField("review"))
        assert review_of(reviews.ask(game(1)).review, game(1)) == review(game(1))
        assert reviews.ask(broken).state == pb.REVIEW_STATE_FAILED
        monkeypatch.setattr(queue, "_RETRY", 0)
        assert reviews.ask(broken).state == pb.REVIEW_STATE_PENDING

    running(reviews, test)


@pytest.mark.long
def test_a_message_holds_all_of_a_review():
    played = record.from_json(lines("games.jsonl")[0])
    found = review(played, budget=30)
    assert found.key_moves and found.claims
    assert review_of(review_message(found), played) == found
