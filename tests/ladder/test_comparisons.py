"""What a comparison concludes from its stored games."""

from arena.results.comparisons import compare
from arena.v1 import ladder_pb2 as pb
from arena.v1.games_pb2 import Game

WIN, LOSS = (1, 2), (2, 1)


def pairs(*outcomes):
    """Each outcome is the new version's ranks with the old one's, in its two seats."""
    games = []
    for seed, (first, second) in enumerate(outcomes):
        for versions, ranks in ((["new", "old"], first), (["old", "new"], second[::-1])):
            results = [{"rank": rank} for rank in ranks]
            game = Game(ladder_seed=seed, versions=versions, results=results)
            game.compared_version = "new"
            games.append(game)
    return games


def test_it_stops_at_its_conclusion_and_ignores_later_games():
    found = compare(pairs(*[(WIN, WIN)] * 40, *[(LOSS, LOSS)] * 60))
    assert (found.conclusion, found.finished) == (pb.CONCLUSION_STRONGER, True)
    assert found.previous_version == "old" and found.games < 80 and found.elo > found.error > 0
    assert compare(pairs(*[(LOSS, LOSS)] * 40)).conclusion == pb.CONCLUSION_WEAKER
    assert compare(pairs(*[(WIN, LOSS)] * 40)).conclusion == pb.CONCLUSION_LEVEL


def test_it_ends_undecided_at_its_cap():
    noisy = [(WIN, WIN), (LOSS, LOSS)] * 7 + [(WIN, WIN)]
    found = compare(pairs(*noisy * 8))
    assert (found.conclusion, found.games, found.finished) == (pb.CONCLUSION_UNDECIDED, 200, True)


def test_a_board_counts_only_with_both_of_its_games():
    games = pairs(*[(WIN, WIN)] * 4)
    games[2].void_reason = ""
    found = compare(games[:-1])
    assert (found.games, found.finished) == (4, False)
