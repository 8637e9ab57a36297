import pickle

from arena.review.game import review
from arena.rules import record
from tests.samples import lines

GAME = record.from_json(lines("games.jsonl")[0])


def test_a_review_evaluates_every_position_and_survives_pickling():
    found = review(GAME)
    assert len(found.evaluations) == len(GAME.plies) + 1
    assert found.evaluations[-1].proved
    assert not found.evaluations[0].proved
    assert pickle.loads(pickle.dumps(found)) == found
