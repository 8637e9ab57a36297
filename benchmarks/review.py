"""Measures whether the review finds the one random move with which a strong player lost a game.

house-master plays itself on a fixed budget of work, so that a game always takes the same course.
The game is then played again, but one of the winner's actions is replaced by a random one. If that
side now loses, the random move has cost the game. The review has no part in that choice, so a
harmless move counts too if the game happened to go the other way after it.
"""

import argparse
import math
import random
import time
from collections.abc import Iterator, Sequence
from itertools import count, islice
from statistics import median
from unittest.mock import patch

from arena.house import master
from arena.review.game import review
from benchmarks.figure import Figure
from fishbot import Action, Ply, Position, Record, deal, positions

WORST = 3  # moves of the whole game, among which the random one must be
TRIES = 3  # random moves on each board, at most


def play_on(board: bytes, opening: Sequence[Action], work: int) -> Record:
    """Return the game in which house-master plays both seats after these first actions."""
    position, plies, given = Position.start(board, 2), list[Ply](), iter(opening)
    with patch.object(master, "SOLVING_MS", math.inf):  # so that no clock has a say
        while not position.is_over:
            if (action := next(given, None)) is None:
                action = master.think(position, lambda: math.inf, work)
            plies.append(Ply(position.seat, action))
            position = position.play(action)
    fish, floes = zip(*((player.fish, player.floes) for player in position.players), strict=True)
    return Record(board, tuple(plies), fish, floes, position.ranks())


def thrown_games(seed: int, work: int) -> Iterator[tuple[Record, int]]:
    """Yield games that a random move has lost, at most one for each board, with that move's ply."""
    chance = random.Random(seed)
    for number in count():
        won = play_on(board := deal(seed, number), (), work)
        if won.ranks[0] == won.ranks[1]:
            continue
        winner, history = won.ranks.index(1), list(positions(won))
        own = [index for index, ply in enumerate(won.plies) if ply.seat == winner]
        for index in chance.sample(own, TRIES):
            opening = [ply.action for ply in won.plies[:index] if ply.action is not None]
            game = play_on(board, [*opening, chance.choice(history[index].legal_actions)], work)
            if game.ranks[winner] == 2:
                yield game, index + 1
                break


def main() -> None:
    """Review the games, and print how often the random move was named and what a review cost."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=100, help="that a random move has lost")
    parser.add_argument("--work", type=int, default=10_000, help="forecasts for each player's move")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    named, first, times = 0, 0, []
    for game, ply in islice(thrown_games(options.seed, options.work), options.games):
        started = time.process_time()
        worst = [move.ply for move in review(game).key_moves[:WORST]]
        times.append(time.process_time() - started)
        named += ply in worst
        first += [ply] == worst[:1]
    share = named / options.games
    measured = f"{share:.0%} of {options.games} games, and the very worst in {first}"
    print(Figure(f"Random move among the {WORST} worst", measured, "80%", share >= 0.8))
    print(f"A review takes {median(times):.1f} s of one core (median), at most {max(times):.1f} s")


if __name__ == "__main__":
    main()
