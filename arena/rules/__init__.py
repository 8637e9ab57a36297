"""The game itself: board, positions, notation and records. Standard library only."""
