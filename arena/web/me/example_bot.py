"""The arena calls `choose` on each of the bot's turns."""

from fishbot import Action, Turn


def choose(turn: Turn) -> Action:
    """Go to the floe with the most fish."""
    fish = turn.position.floes

    def worth(action: Action) -> float:
        # To look ahead, try turn.position.play(action).
        return fish[action.target]

    best = max(turn.legal_actions, key=worth)
    # What the bot prints goes to the game's log.
    print(best, "is worth", worth(best))
    return best
