"""All that the arena keeps in Redis, behind verbs of its own. `keys` describes the layout."""
