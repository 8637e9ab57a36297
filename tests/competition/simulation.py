"""A harness that runs the dispatcher without a server or real games."""

from collections import Counter

from arena.competition.dispatch import Dispatcher
from arena.competition.formats.round_robin import RoundRobin
from arena.competition.pending_games import PendingGames


class Simulation:
    """A dispatcher with bots that have only a capacity. A bot without one is away."""

    def __init__(self, **capacities):
        self.capacities, self.running, self.dispatcher = capacities, [], Dispatcher()

    def free_slots(self, bot):
        """Return how many more games the bot can take, or None if it is away."""
        if bot not in self.capacities:
            return None
        return self.capacities[bot] - sum(bot in game.bots for game in self.running)

    def add(self, bots, players=2, boards=1, seed=0, done=b""):
        """Add a round robin of these bots, and return its pending games."""
        stage = RoundRobin(len(bots), players, boards).opening()
        tables = stage.tables_by_entrant(len(bots))
        pending = PendingGames(list(bots), seed, stage, tables, done, self.free_slots)
        self.dispatcher.add(pending)
        return pending

    def fill(self):
        """Start every game that can start, check slots and boards, and return those games."""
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
        """End a running game, which frees its bots' slots."""
        self.running.remove(game)
        self.dispatcher.release(game)

    def play(self, choose=lambda running: running[0], most=10**6):
        """End the games that `choose` picks, one at a time, and return all that started."""
        started = self.fill()
        while len(started) < most and (game := self.running and choose(self.running)):
            self.end(game)
            started += self.fill()
        return started
