"""What the active server does: start games, store their results, and keep the books."""
