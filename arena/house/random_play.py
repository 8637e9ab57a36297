"""house-random: any legal action."""

import random

from fishbot import Action, Turn


def choose(turn: Turn) -> Action:
    return random.choice(turn.legal_actions)
