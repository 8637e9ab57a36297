"""Dealing faults and chores in a seeded order."""

from collections.abc import Mapping
from random import Random
from typing import TypeVar

T = TypeVar("T")


def deal(weights: Mapping[T, int], size: int, random: Random) -> list[T]:
    """Return `size` shuffled cards: one of each kind first, and the rest by the kinds' weights."""
    cards = [(n / weight, kind) for kind, weight in weights.items() for n in range(size)]
    deck = [kind for _, kind in sorted(cards, key=lambda card: card[0])[:size]]
    random.shuffle(deck)
    return deck
