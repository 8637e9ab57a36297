"""A Fish Arena bot. Edit `choose`."""

import fishbot
from fishbot import Action, Turn


def choose(turn: Turn) -> Action:
    """Go to the floe with the most fish."""
    return max(turn.legal_actions, key=lambda action: turn.position.floes[action.target])


if __name__ == "__main__":
    fishbot.run(choose)
