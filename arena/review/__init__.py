"""The review of a finished game: who was ahead, and which moves decided it."""
