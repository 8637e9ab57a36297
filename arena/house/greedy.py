"""house-greedy: goes to the most fish, and then to where the most fish are next door."""

from fishbot import Action, Turn, neighbours


def choose(turn: Turn) -> Action:
    position = turn.position

    def appeal(action: Action) -> tuple[int, int]:
        nearby = sum(position.floes[c] for c in neighbours(action.target) if position.is_free(c))
        return position.floes[action.target], nearby

    return max(turn.legal_actions, key=appeal)
