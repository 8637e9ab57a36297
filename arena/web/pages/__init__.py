"""The page functions. Each asks the arena for its facts, and returns a template's values."""
