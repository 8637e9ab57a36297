"""A stock of real games, from which the trials draw their boards."""

from collections.abc import Sequence
from itertools import combinations
from random import Random

import numpy as np

from arena.competition.pairing import SEAT_ORDERS
from arena.rules.board import deal
from arena.rules.position import Position
from benchmarks.intervals.bots import Bot


class PlayedGames:
    """The games of every table of some bots, in every seat order, on each of many boards."""

    def __init__(self, bots: Sequence[Bot], players: int, boards: int, plays: int) -> None:
        self.bots, self.players, self.boards, self.plays = len(bots), players, boards, plays
        self.tables = list(combinations(range(len(bots)), players))
        self.seats = np.array(self.tables)[:, SEAT_ORDERS[players]]
        """The bots' numbers, by table, seat order and seat."""
        chance, games = Random(players), self.seats.reshape(-1, players).tolist()
        ranks = [
            _play([bots[number] for number in seats], board, chance)
            for board in (deal(players, number) for number in range(boards))
            for _ in range(plays)
            for seats in games
        ]
        self.ranks = np.reshape(ranks, (boards, plays, *self.seats.shape))
        """The ranks, by board, play, table, seat order and seat."""


def _play(bots: Sequence[Bot], board: bytes, chance: Random) -> tuple[int, ...]:
    position = Position.start(board, len(bots))
    while not position.is_over:
        position = position.play(bots[position.seat](position, position.legal_actions, chance))
    return position.ranks()
