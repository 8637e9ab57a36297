from collections import Counter

from arena.competition.dispatch import Dispatcher
from arena.competition.formats.round_robin import RoundRobin
from arena.competition.pending_games import PendingGames


class Simulation:
    """A dispatcher with bots that only have slots."""

    def __init__(self, **capacities):
        self.capacities, self.running, self.dispatcher = capacities, [], Dispatcher()

    def free_slots(self, bot):
        if bot not in self.capacities:
            return None
        return self.capacities[bot] - sum(bot in game.bots for game in self.running)

    def add(self, bots, players=2, boards=1, seed=0, done=b""):
        stage = RoundRobin(len(bots), players, boards).opening()
        tables = stage.tables_by_entrant(len(bots))
        pending = PendingGames(list(bots), seed, stage, tables, done, self.free_slots)
        self.dispatcher.add(pending)
        return pending

    def fill(self):
        started = []
        while self.dispatcher.has_work:
            if game := self.dispatcher.step():
                assert all(self.free_slots(bot) > 0 for bot in game.bots)
                self.running.append(game)
                started.append(game)
        boards = Counter((b, g.pending.seed, g.board) for g in self.running for b in g.bots)
        assert set(boards.values()) <= {1}
        return started

    def end(self, game):
        self.running.remove(game)
        self.dispatcher.release(game)

    def play(self, choose=lambda running: running[0], most=10**6):
        started = self.fill()
        while len(started) < most and (game := self.running and choose(self.running)):
            self.end(game)
            started += self.fill()
        return started
