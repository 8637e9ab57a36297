"""The game as a PettingZoo environment. `env` is the public name, and needs the extra `rl`."""

import secrets
import warnings
from typing import Any

import numpy as np

from arena.rules.drawing import draw
from arena.rules.notation import Action, as_number
from arena.rules.playouts import half_points
from arena.rules.position import PENGUINS, IllegalAction, Position
from fishbot.observation import ACTION_COUNT, Observation, observe, shape
from fishbot.self_play import deal

try:
    from gymnasium import spaces
    from pettingzoo import AECEnv
    from pettingzoo.utils.wrappers import OrderEnforcingWrapper
except ModuleNotFoundError as error:
    advice = "Install fish-arena with its extra `rl`, or run `pip install pettingzoo`."
    raise ModuleNotFoundError(f"{error}. {advice}", name=error.name) from None

__all__ = ["env"]


def env(players: int = 2, render_mode: str | None = None) -> AECEnv:
    """Return an AEC environment for 2 to 4 players. `render_mode` can be "ansi" or "human"."""
    return OrderEnforcingWrapper(Environment(players, render_mode))


class Environment(AECEnv):  # type: ignore[misc]
    """One table, whose agents `player_0` and so on are its seats. All end with the game."""

    metadata = {  # noqa: RUF012
        "name": "fish_arena_v0",
        "render_modes": ["ansi", "human"],
        "is_parallelizable": False,
    }
    position: Position
    """The game as it stands, from the first `reset` on."""

    def __init__(self, players: int, render_mode: str | None) -> None:
        super().__init__()
        if players not in PENGUINS:
            raise ValueError(f"players must be 2, 3 or 4, not {players!r:.20}.")
        if render_mode not in (None, "ansi", "human"):
            raise ValueError(f'render_mode must be "ansi" or "human", not {render_mode!r:.20}.')
        self.render_mode = render_mode
        self.possible_agents = agents = [f"player_{seat}" for seat in range(players)]
        self.observation_spaces = {agent: _observation_space(players) for agent in agents}
        self.action_spaces = {agent: spaces.Discrete(ACTION_COUNT) for agent in agents}
        self._seed, self._boards = secrets.randbits(63), 0

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """Return the space of the planes and the action mask."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """Return the space of the actions' numbers."""
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a game on the seed's first board, or without a seed on the last seed's next one.

        The option "position" is a position to start from instead.
        """
        agents = self.possible_agents
        if seed is not None:
            self._seed, self._boards = seed, 0
        if (position := (options or {}).get("position")) is None:
            position = Position.start(deal(self._seed, self._boards), len(agents))
            self._boards += 1
        elif not isinstance(position, Position) or len(position.players) != len(agents):
            raise ValueError(f'The option "position" must be a Position for {len(agents)} players.')
        self.agents = list(agents)
        self.truncations = dict.fromkeys(agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in agents}
        self._go_to(position)

    def step(self, action: Any) -> None:
        """Play the selected agent's action. An illegal one forfeits, as it does in an arena."""
        if self.position.is_over:
            self._was_dead_step(action)
            return
        number = as_number(action)
        try:
            position = self.position.play(number)
        except IllegalAction as objection:
            why = f"{self.agent_selection} forfeits, since the action mask forbids its action."
            warnings.warn(why, stacklevel=1)
            self.infos[self.agent_selection] = {"illegal": f"{Action(number)}: {objection}"}
            position = self.position.forfeit()
        self._go_to(position)

    def observe(self, agent: str) -> Observation:
        """Return what `fishbot.observe` gives for the agent's seat."""
        return observe(self.position, self.possible_agents.index(agent))

    def render(self) -> str | None:
        """Print the board in the mode "human", or else return it as text."""
        if self.render_mode != "human":
            return draw(self.position)
        print(draw(self.position))
        return None

    def close(self) -> None:
        """Do nothing, since the environment holds no resources."""

    def _go_to(self, position: Position) -> None:
        """Make this the position. Only a game's end has rewards: its points, scaled to -1 to 1."""
        self.position, self.agent_selection = position, self.possible_agents[position.seat]
        self.terminations = dict.fromkeys(self.agents, position.is_over)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        if position.is_over:
            for seat, agent in enumerate(self.agents):
                self.rewards[agent] = (
                    half_points(position.ranks(), seat) / (self.num_agents - 1) - 1
                )
        self._cumulative_rewards = dict(self.rewards)
        if self.render_mode == "human":
            self.render()


def _observation_space(players: int) -> spaces.Dict:
    return spaces.Dict(
        observation=spaces.Box(0, 1, shape(players), np.float32),
        action_mask=spaces.Box(0, 1, (ACTION_COUNT,), np.int8),
    )
