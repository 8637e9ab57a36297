"""house-territory: cuts opponents off, by keeping as much ice as it can nearer to itself."""

from fishbot import Action, Position, Turn, neighbours

RESERVE_MS = 20


def choose(turn: Turn) -> Action:
    position = turn.position
    # The richest floes first, so that it has a fair answer if time runs short.
    actions = sorted(turn.legal_actions, key=lambda action: -position.floes[action.target])
    best, best_lead = actions[0], float("-inf")
    for action in actions:
        if turn.time_left_ms < RESERVE_MS:
            break
        after = position.play(action)
        worth = prospects(after)
        lead = worth.pop(turn.seat) - sum(worth) / len(worth)
        if lead > best_lead:
            best, best_lead = action, lead
    return best


def prospects(position: Position) -> list[float]:
    """For each seat: the fish that it has, and most of those that it would reach first."""
    worth = [float(player.fish) for player in position.players]
    if position.is_over:
        return worth
    fronts = [set() if player.forfeited else set(player.penguins) for player in position.players]
    for seat, front in enumerate(fronts):
        worth[seat] += sum(position.floes[cell] for cell in front)
    unclaimed = set(filter(position.is_free, range(60)))
    while any(fronts):
        fronts = [
            {near for cell in front for near in neighbours(cell)} & unclaimed for front in fronts
        ]
        for seat, front in enumerate(fronts):
            alone = front.difference(*fronts[:seat], *fronts[seat + 1 :])
            worth[seat] += 0.6 * sum(position.floes[cell] for cell in alone)
        unclaimed.difference_update(*fronts)
    return worth
