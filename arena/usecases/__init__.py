"""Everything that a caller can ask of the arena, with the rules for it. No transport owns it."""
