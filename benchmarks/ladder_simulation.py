"""A seeded ladder with the real matchmaker and fit, in which chance decides the games."""

from collections.abc import Iterator
from pathlib import Path
from random import Random
from statistics import median

from arena.competition.matchmaking import Contender, Matchmaker, needing_games
from arena.competition.rating_totals import RatingTotals
from arena.competition.sprt import score_at
from benchmarks.figure import Figure

BOTS, SPREAD, PRECISION = 200, 300, 30


class SimulatedLadder:
    """Two-player games between bots whose true Elo is known."""

    def __init__(self, seed: int) -> None:
        self.chance = Random(seed)
        self.contenders: dict[str, Contender] = {}
        self.tables = 0
        self._matchmaker, self._totals = Matchmaker(self.chance), RatingTotals(2)
        self._version: dict[str, int] = {}
        self._true: list[float] = []
        self._games: list[int] = []
        self._unfitted: list[tuple[int, int, int, int, int]] = []

    def submit(self, bot: str, true_elo: float | None = None) -> None:
        """Give a bot a new version, of that strength or else of a random one."""
        self._version[bot] = len(self._true)
        self._true.append(self.chance.gauss(1500, SPREAD) if true_elo is None else true_elo)
        self._games.append(0)
        self.contenders[bot] = Contender(bot, bot, 1500, 784, True, 0, True)

    def waiting(self) -> list[Contender]:
        """Return the bots that need games."""
        return needing_games(list(self.contenders.values()), PRECISION)

    def play(self, tables: int = 1) -> list[str]:
        """Play that many tables and then fit the ratings. Return whom each table was drawn for."""
        waiting, chosen = self.waiting(), []
        for _ in range(tables):
            chosen.append(own := self._matchmaker.next_up(waiting))
            others = [each for each in self.contenders.values() if each is not own]
            self._play_pair(own, *self._matchmaker.opponents(own, others, 1))
        self._fit()
        return [each.bot for each in chosen]

    def settle(self, bots: int = BOTS) -> "SimulatedLadder":
        """Add that many bots, play until the ladder rests, and return it."""
        for number in range(bots):
            self.submit(f"bot-{number}")
        self.play(0)
        while waiting := self.waiting():
            self.play(5 * len(waiting) + 50)
        return self

    def games_of_newcomers(self, count: int, error: float, at_random: bool = False) -> list[int]:
        """Return the games after which each of some new bots has an error within `error`.

        They play side by side to share the fits, but meet only the bots that were there before.
        """
        settled, games = list(self.contenders.values()), []
        for bot in (left := [f"newcomer-{number}" for number in range(count)]):
            self.submit(bot)
        while left:
            for own in map(self.contenders.__getitem__, left):
                near = self._matchmaker.opponents(own, settled, 1)
                self._play_pair(own, self.chance.choice(settled if at_random else near))
            self._fit()
            waiting = {each.bot for each in self.waiting() if each.error > error}
            games += [self.contenders.pop(bot).ladder_games for bot in left if bot not in waiting]
            left = [bot for bot in left if bot in waiting]
        return games

    def _play_pair(self, own: Contender, other: Contender) -> None:
        one, two = self._version[own.bot], self._version[other.bot]
        for _ in range(2):
            won = self.chance.random() < score_at(self._true[one] - self._true[two])
            self._unfitted.append((one, two, 2 - won, 1 + won, self.tables))
        self._games[one] += 2
        self._games[two] += 2
        self.tables += 1

    def _fit(self) -> None:
        games, self._unfitted = self._unfitted, []
        self._totals.add([g[:2] for g in games], [g[2:4] for g in games], [g[4] for g in games])
        fit = self._totals.fit()
        for bot in self.contenders:
            if played := self._games[version := self._version[bot]]:
                elo, error = float(fit.elo[version]), float(fit.error[version])
                self.contenders[bot] = Contender(bot, bot, elo, error, played < 30, played, False)


def newcomers(folder: Path, rounds: int) -> Iterator[Figure]:
    """Yield the games that a newcomer needs for ±75, with the matchmaker and against anyone."""
    counts: dict[bool, list[int]] = {False: [], True: []}
    for seed in range(rounds):
        ladder = SimulatedLadder(seed).settle()
        for at_random, found in counts.items():
            found += ladder.games_of_newcomers(100, 75, at_random)
    near, anyone = median(counts[False]), median(counts[True])
    measured = f"a median of {near:g} games; {anyone:g} against random opponents"
    yield Figure(f"A newcomer among {BOTS} reaches ±75", measured, "100", near <= 100)
