"""A bot is one function, `choose`, which the arena calls whenever it is the bot's turn."""

from fishbot import Action, Turn


def choose(turn: Turn) -> Action:
    """Go to the floe with the most fish."""
    floes = turn.position.floes  # the fish on each cell

    def worth(action: Action) -> float:
        # To look ahead, try turn.position.play(action).
        return floes[action.target]

    best = max(turn.legal_actions, key=worth)
    print(best, "is worth", worth(best))  # this goes to the game's log
    return best
